"""The leakage audit."""

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import BARS, LEAKAGE_AUDIT
from rdco_assets.workflows.research import leakage_audit as auditing


@dg.multi_asset(specs=[table_spec(LEAKAGE_AUDIT, "audit", [BARS])])
def leakage_audit(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    opened = workspace.open()
    auditing.publish(opened)
    yield from materialized(context, opened, {LEAKAGE_AUDIT: "rowid"})
