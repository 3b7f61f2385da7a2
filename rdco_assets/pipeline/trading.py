"""Paper trading, from the owner's decisions to drift, with the daily job and its schedule."""

import dagster as dg

from rdco_assets.pipeline.data import landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage import trading_tables as tables
from rdco_assets.storage.tables import HOLDOUT_VERDICTS, LANDED_BARS
from rdco_assets.workflows.trading import alerts, daily, round_schedule

NEWEST = "date DESC, rowid"


@dg.multi_asset(specs=[table_spec(tables.DEPLOYMENTS, "trading", [HOLDOUT_VERDICTS])])
def deployments(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.publish_deployments(state)
    yield from materialized(context, state.workspace, {tables.DEPLOYMENTS: "ledger_row DESC"})


@dg.multi_asset(specs=[table_spec(tables.LIVE_SIGNALS, "trading", [LANDED_BARS, tables.DEPLOYMENTS])])
def live_signals(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.signals])
    yield from materialized(context, state.workspace, {tables.LIVE_SIGNALS: NEWEST})


@dg.multi_asset(
    specs=[
        table_spec(tables.BROKER_STATE, "trading", [LANDED_BARS]),
        table_spec(tables.FILLS, "monitoring", [tables.BROKER_STATE]),
        table_spec(tables.ATTRIBUTION, "monitoring", [tables.FILLS]),
    ],
    can_subset=True,
)
def settlement(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """One step writes all three with the book, so that no fill is counted twice or left out."""
    with workspace.locked() as state:
        daily.run_steps(state, [daily.settlement])
    yield from materialized(
        context, state.workspace, dict.fromkeys((tables.BROKER_STATE, tables.FILLS, tables.ATTRIBUTION), NEWEST)
    )


@dg.multi_asset(specs=[table_spec(tables.TARGET_POSITIONS, "trading", [tables.LIVE_SIGNALS, tables.BROKER_STATE])])
def target_positions(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.plan])
    yield from materialized(context, state.workspace, {tables.TARGET_POSITIONS: NEWEST})


@dg.multi_asset(specs=[table_spec(tables.ORDERS, "trading", [tables.TARGET_POSITIONS])])
def orders(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.orders(state)
        accounts = daily.close_day(state)
        round_schedule.end_try(state.workspace, accounts)
    alerts.announce(state.workspace, accounts)
    yield from materialized(context, state.workspace, {tables.ORDERS: NEWEST})


@dg.multi_asset(specs=[table_spec(tables.DRIFT, "monitoring", [tables.ATTRIBUTION, tables.LIVE_SIGNALS])])
def drift(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.drift])
        accounts = daily.close_day(state)
    alerts.announce(state.workspace, accounts)
    yield from materialized(context, state.workspace, {tables.DRIFT: NEWEST})


DAILY_ASSETS = [live_signals, settlement, target_positions, orders, drift]

daily_job = dg.define_asset_job(
    "daily_job",
    dg.AssetSelection.assets(landed_bars, deployments, *DAILY_ASSETS),
    description="Settles, reconciles, plans and places paper orders. `rdco daily` launches it. It spends no trial.",
)
