"""The research assets: trials are priced, counted, computed and then judged. The leakage audit runs beside them."""

import logging

import dagster as dg

from rdco_assets.core.errors import RefusedError
from rdco_assets.pipeline.messages import NEW_TRIALS, label_run
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.specs import asset_spec
from rdco_assets.pipeline.steps import Figures, Results, step
from rdco_assets.workflows.data.asset_checks import wall
from rdco_assets.workflows.lineage import pricing
from rdco_assets.workflows.lineage.dependencies import GATES
from rdco_assets.workflows.lineage.provenance import outdated
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets.workflows.research.leakage_audit import publish as publish_audit
from rdco_assets.workflows.state import WorkspaceState


class TrialsConfig(dg.Config):
    """`only` names the strategies that may add trials; empty means all that are listed."""

    only: list[str] = []


@dg.multi_asset(
    specs=[asset_spec("sweep_plan", "discovery", "What the next run would cost in trials. Pricing it spends nothing.")]
)
def sweep_plan(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    def work(state: WorkspaceState) -> None:
        pricing.price(state, workspace.train)

    yield from step(context, workspace, work)


@dg.multi_asset(specs=[asset_spec("trials", "discovery")])
def trials(context: dg.AssetExecutionContext, config: TrialsConfig, workspace: WorkspaceResource) -> Results:
    behind = set[str]()

    def announce(plan: planning.Plan) -> None:
        say = context.log.warning if plan.new_trials else context.log.info
        say(planning.cost_text(plan.n_before, plan.new_trials))
        label_run(context.instance, context.run, NEW_TRIALS, f"{plan.new_trials:,}" if plan.new_trials else None)

    def work(state: WorkspaceState) -> Figures:
        if breaches := wall(state):  # The check itself blocks only the run that it is in.
            raise RefusedError(f"No trial is counted while the wall is breached. {breaches[0]}")
        whole = pricing.price(state, workspace.train) if config.only else None
        plan = planning.register(state, workspace.train(state), config.only, announce)
        if whole and (whole.refusal or whole.new_trials > plan.new_trials):
            behind.add("sweep_plan")
        if whole:
            behind.add("trials")  # `plan_notes` lacks the other strategies.
        return {"new_trials": plan.new_trials}

    yield from step(context, workspace, work, behind)


@dg.multi_asset(specs=[asset_spec("sweep_results", "discovery")])
def sweep_results(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    def tell(progress: str) -> None:
        context.log.info(progress)
        logging.getLogger("rdco").info(progress)

    def work(state: WorkspaceState) -> Figures:
        return {"trials_computed": sweeping.sweep(state.workspace, state.book, workspace.train(state), tell)}

    yield from step(context, workspace, work)


@dg.multi_asset(specs=[asset_spec("leakage_audit", "audit")])
def leakage_audit(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    def work(state: WorkspaceState) -> None:
        if any(outdated(state, ["leakage_audit"])):
            publish_audit(state, workspace.train(state))

    yield from step(context, workspace, work)


@dg.multi_asset(specs=[asset_spec(name, "gates") for name in GATES])
def gates(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """One step writes all the gates' tables, at one N, so that they cannot disagree."""
    yield from step(context, workspace, lambda state: judging.judge(state, workspace.train(state)))
