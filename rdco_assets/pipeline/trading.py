"""Paper trading, from the owner's decisions to drift, with the daily job and its schedule."""

import dagster as dg

from rdco_assets.pipeline.data import LandingConfig, landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import run_or_skip
from rdco_assets.pipeline.table_assets import Results, materialized, table_spec
from rdco_assets.storage.tables import HOLDOUT_VERDICTS, LANDED_BARS
from rdco_assets.storage.trading_tables import (
    ATTRIBUTION,
    BROKER_STATE,
    DEPLOYMENTS,
    DRIFT,
    FILLS,
    LIVE_SIGNALS,
    ORDERS,
    TARGET_POSITIONS,
)
from rdco_assets.workflows.trading import daily

NEWEST = "date DESC, rowid"


@dg.multi_asset(specs=[table_spec(DEPLOYMENTS, "trading", [HOLDOUT_VERDICTS])])
def deployments(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.publish_deployments(state)
    yield from materialized(context, state.workspace, {DEPLOYMENTS: "ledger_row DESC"})


@dg.multi_asset(specs=[table_spec(LIVE_SIGNALS, "trading", [LANDED_BARS, DEPLOYMENTS])])
def live_signals(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.signals])
    yield from materialized(context, state.workspace, {LIVE_SIGNALS: NEWEST})


@dg.multi_asset(
    specs=[
        table_spec(BROKER_STATE, "trading", [LANDED_BARS]),
        table_spec(FILLS, "monitoring", [BROKER_STATE]),
        table_spec(ATTRIBUTION, "monitoring", [FILLS]),
    ],
    can_subset=True,
)
def settlement(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    """One step writes all three with the book, so that no fill is counted twice or left out."""
    with workspace.locked() as state:
        daily.run_steps(state, [daily.settlement])
    yield from materialized(context, state.workspace, dict.fromkeys((BROKER_STATE, FILLS, ATTRIBUTION), NEWEST))


@dg.multi_asset(specs=[table_spec(TARGET_POSITIONS, "trading", [LIVE_SIGNALS, BROKER_STATE])])
def target_positions(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.plan])
    yield from materialized(context, state.workspace, {TARGET_POSITIONS: NEWEST})


@dg.multi_asset(specs=[table_spec(ORDERS, "trading", [TARGET_POSITIONS])])
def orders(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.place_orders(state)
        daily.close_day(state)
    yield from materialized(context, state.workspace, {ORDERS: NEWEST})


@dg.multi_asset(specs=[table_spec(DRIFT, "monitoring", [ATTRIBUTION, LIVE_SIGNALS])])
def drift(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        daily.run_steps(state, [daily.drift])
        daily.close_day(state)
    yield from materialized(context, state.workspace, {DRIFT: NEWEST})


DAILY_ASSETS = [live_signals, settlement, target_positions, orders, drift]

daily_job = dg.define_asset_job(
    "daily_job",
    dg.AssetSelection.assets(landed_bars, deployments, *DAILY_ASSETS),
    description="Settles, reconciles, plans and places paper orders. `rdco daily` launches it. It spends no trial.",
)


@dg.schedule(
    job=daily_job,
    cron_schedule="30 20 * * 1-5",  # After the evening's fetch, and on a half day too: its bars are final no sooner.
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs the daily job on the evening of each trading day, once something is deployed or held.",
)
def daily_schedule(
    context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource
) -> dg.RunRequest | dg.SkipReason:
    config = dg.RunConfig(ops={landed_bars.op.name: LandingConfig(live=True)})
    return run_or_skip(context, workspace, daily.reason_to_skip, config)
