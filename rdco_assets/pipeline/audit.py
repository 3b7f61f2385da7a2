"""The leakage audit."""

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import BARS, LEAKAGE_AUDIT
from rdco_assets.workflows.research.leakage_audit import publish


@dg.multi_asset(specs=[table_spec(LEAKAGE_AUDIT, "audit", [BARS])])
def leakage_audit(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        publish(state, workspace.train(state))
    yield from materialized(context, state.workspace, {LEAKAGE_AUDIT: "rowid"})
