"""The evening's fetch and the daily round. Neither can spend a trial."""

from collections.abc import Callable

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.data import LandingConfig, fetch_job, landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.trading import daily_job
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.trading import round_schedule

Tick = dg.RunRequest | dg.SkipReason


def run_or_skip(reason_to_skip: Callable[[], str | None], config: dg.RunConfig | None = None) -> Tick:
    try:
        reason = reason_to_skip()
    except RdcoError as error:
        reason = str(error)
    return dg.SkipReason(reason) if reason else dg.RunRequest(run_config=config)


@dg.schedule(
    job=fetch_job,
    cron_schedule="15 22 * * 1-5",  # Cboe's VIX is the last to come, by about 21:35.
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Fetches on the evening of each trading day, once `rdco fetch` has been run or `fetch.schedule` is on.",
)
def fetch_schedule(context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource) -> Tick:
    return run_or_skip(lambda: fetching.reason_to_skip(workspace.open(), context.scheduled_execution_time.date()))


@dg.schedule(
    job=daily_job,
    cron_schedule="0,30 * * * *",
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Tries each trading day's round from 20:30 in New York, until it has had its data or the market opens.",
)
def daily_schedule(context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource) -> Tick:
    config = dg.RunConfig(ops={landed_bars.op.name: LandingConfig(live=True, if_due=True)})
    return run_or_skip(
        lambda: round_schedule.reason_to_skip(workspace.open(), context.scheduled_execution_time), config
    )
