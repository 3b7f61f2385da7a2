"""The gates. One step writes all their tables, at one N, so that they cannot disagree."""

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import CONFIRMATIONS, DSR_GATE, GATE_RESULTS, PBO_GATE, SURVIVORS, SWEEP_RESULTS
from rdco_assets.workflows.research import judging


@dg.multi_asset(
    specs=[
        table_spec(DSR_GATE, "gates", [SWEEP_RESULTS]),
        table_spec(PBO_GATE, "gates", [SWEEP_RESULTS]),
        table_spec(CONFIRMATIONS, "gates", [DSR_GATE, PBO_GATE]),
        table_spec(GATE_RESULTS, "gates", [CONFIRMATIONS]),
        table_spec(SURVIVORS, "gates", [GATE_RESULTS]),
    ],
    can_subset=True,
)
def gates(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        judging.judge(state, workspace.train(state))
    orders = {
        DSR_GATE: "dsr DESC NULLS LAST",
        PBO_GATE: "surface, family",
        CONFIRMATIONS: "passed DESC, after_tax_sharpe DESC NULLS LAST",
        GATE_RESULTS: "rowid",
        SURVIVORS: "rowid",
    }
    yield from materialized(context, state.workspace, orders)
