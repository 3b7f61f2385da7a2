"""The research assets: trials are counted, then computed, then judged. The leakage audit runs beside them."""

import logging

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import (
    BARS,
    CONFIRMATIONS,
    DSR_GATE,
    FEATURES,
    GATE_RESULTS,
    LEAKAGE_AUDIT,
    PBO_GATE,
    SURVIVORS,
    SWEEP_RESULTS,
    TRIALS,
)
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.research.leakage_audit import publish as publish_audit


class TrialsConfig(dg.Config):
    """`only` names the strategies that may add trials; empty means all that are listed."""

    only: list[str] = []


@dg.multi_asset(specs=[table_spec(TRIALS, "discovery", [FEATURES])])
def trials(context: dg.AssetExecutionContext, config: TrialsConfig, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        plan = planning.register(state, workspace.train(state), config.only)
    yield from materialized(
        context, state.workspace, {TRIALS: "rowid DESC"}, new_trials=plan.new_trials, lifetime_n=state.book.n
    )


@dg.multi_asset(specs=[table_spec(SWEEP_RESULTS, "discovery", [TRIALS])])
def sweep_results(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    def tell(progress: str) -> None:
        context.log.info(progress)
        logging.getLogger("rdco").info(progress)

    with workspace.locked() as state:
        computed = sweeping.sweep(state.workspace, state.book, workspace.train(state), tell)
    yield from materialized(context, state.workspace, {SWEEP_RESULTS: "ir DESC NULLS LAST"}, trials_computed=computed)


@dg.multi_asset(specs=[table_spec(LEAKAGE_AUDIT, "audit", [BARS])])
def leakage_audit(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        publish_audit(state, workspace.train(state))
    yield from materialized(context, state.workspace, {LEAKAGE_AUDIT: "rowid"})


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
    # One step writes all the gates' tables, at one N, so that they cannot disagree.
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
