"""The evening's fetch and the daily round. Neither can spend a trial."""

from collections.abc import Callable
from datetime import date

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.data import LandingConfig, fetch_job, landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.trading import daily_job
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.trading import daily
from rdco_assets.workspace import Workspace

Tick = dg.RunRequest | dg.SkipReason


def run_or_skip(
    context: dg.ScheduleEvaluationContext,
    workspace: WorkspaceResource,
    reason_to_skip: Callable[[Workspace, date], str | None],
    config: dg.RunConfig | None = None,
) -> Tick:
    """One run for the tick's day, unless the workspace has a reason to skip it."""
    day = context.scheduled_execution_time.date()
    try:
        reason = reason_to_skip(workspace.open(), day)
    except RdcoError as error:
        reason = str(error)
    return dg.SkipReason(reason) if reason else dg.RunRequest(run_key=str(day), run_config=config)


@dg.schedule(
    job=fetch_job,
    cron_schedule="15 20 * * 1-5",  # The slowest sources of bars are final at 20:00.
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Fetches on the evening of each trading day, once `rdco fetch` has been run or `fetch.schedule` is on.",
)
def fetch_schedule(context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource) -> Tick:
    return run_or_skip(context, workspace, fetching.reason_to_skip)


@dg.schedule(
    job=daily_job,
    cron_schedule="30 20 * * 1-5",  # After the evening's fetch, and on a half day too: its bars are final no sooner.
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Runs the daily job on the evening of each trading day, once something is deployed or held.",
)
def daily_schedule(context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource) -> Tick:
    config = dg.RunConfig(ops={landed_bars.op.name: LandingConfig(live=True)})
    return run_or_skip(context, workspace, daily.reason_to_skip, config)
