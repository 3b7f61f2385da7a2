"""The evening's fetch. It lands data and nothing else, so it cannot spend a trial."""

import dagster as dg

from rdco_assets.pipeline.data import LandingConfig, landed_bars
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import run_or_skip
from rdco_assets.workflows.data import fetching

fetch_job = dg.define_asset_job(
    "fetch_job",
    dg.AssetSelection.assets(landed_bars),
    config=dg.RunConfig(ops={landed_bars.op.name: LandingConfig(fetch=True)}),
    description="Brings the configured sources up to date, as `rdco fetch` does.",
)


@dg.schedule(
    job=fetch_job,
    cron_schedule="15 20 * * 1-5",  # The slowest sources of bars are final at 20:00.
    execution_timezone="America/New_York",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Fetches on the evening of each trading day, once `rdco fetch` has been run or `fetch.schedule` is on.",
)
def fetch_schedule(
    context: dg.ScheduleEvaluationContext, workspace: WorkspaceResource
) -> dg.RunRequest | dg.SkipReason:
    return run_or_skip(context, workspace, fetching.reason_to_skip)
