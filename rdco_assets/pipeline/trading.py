"""Paper trading, from the owner's decisions to drift, with the daily job."""

import dagster as dg

from rdco_assets.execution.account import Account
from rdco_assets.pipeline.data import landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.specs import asset_spec
from rdco_assets.pipeline.steps import Results, step
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import alerts, daily, round_schedule


@dg.multi_asset(specs=[asset_spec("deployments", "trading")])
def deployments(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    yield from step(context, workspace, daily.publish_deployments)


@dg.multi_asset(
    specs=[asset_spec("live_feed", "trading", "The bars through the pipeline date, in the vault, of what is traded.")]
)
def live_feed(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """It writes nothing, and reads no price. Each step of the round does that for itself, and is logged."""
    yield from step(context, workspace, lambda state: None)


@dg.multi_asset(specs=[asset_spec("live_signals", "trading")])
def live_signals(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    yield from step(context, workspace, lambda state: daily.run_steps(state, [daily.signals]))


@dg.multi_asset(
    specs=[
        asset_spec("broker_state", "trading"),
        asset_spec("fills", "monitoring"),
        asset_spec("attribution", "monitoring"),
    ]
)
def settlement(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """One step writes all three with the book, so that no fill is counted twice or left out."""
    yield from step(context, workspace, lambda state: daily.run_steps(state, [daily.settlement]))


@dg.multi_asset(specs=[asset_spec("target_positions", "trading")])
def target_positions(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    yield from step(context, workspace, lambda state: daily.run_steps(state, [daily.plan]))


@dg.multi_asset(specs=[asset_spec("orders", "trading")])
def orders(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    accounts: list[Account] = []

    def work(state: WorkspaceState) -> None:
        daily.orders(state)
        accounts.extend(daily.close_day(state))
        round_schedule.end_try(state.workspace, accounts)

    yield from step(context, workspace, work)
    alerts.announce(workspace.open(), accounts)


@dg.multi_asset(specs=[asset_spec("drift", "monitoring")])
def drift(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    accounts: list[Account] = []

    def work(state: WorkspaceState) -> None:
        daily.run_steps(state, [daily.drift])
        accounts.extend(daily.close_day(state))

    yield from step(context, workspace, work)
    alerts.announce(workspace.open(), accounts)


DAILY_ASSETS = [live_feed, live_signals, settlement, target_positions, orders, drift]

daily_job = dg.define_asset_job(
    "daily_job",
    dg.AssetSelection.assets(landed_bars, deployments, *DAILY_ASSETS),
    description="Settles, reconciles, plans and places paper orders. `rdco daily` launches it. It spends no trial.",
)
