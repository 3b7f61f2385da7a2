"""Counting trials, then computing them."""

import logging

import dagster as dg

from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import FEATURES, SWEEP_RESULTS, TRIALS
from rdco_assets.workflows.research import planning, sweeping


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
