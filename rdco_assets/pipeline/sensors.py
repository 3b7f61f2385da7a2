"""The sensors. None of them can spend a trial."""

import time

import dagster as dg

from rdco_assets.core.errors import IntegrityError, RdcoError
from rdco_assets.holdout.guard import partitions
from rdco_assets.pipeline.checks import check_outcomes
from rdco_assets.pipeline.dead_runs import COMMAND_TAGS, close_dead_runs
from rdco_assets.pipeline.events import PARTITIONS_NAME, is_signed, report_changes
from rdco_assets.pipeline.holdout import block_partitions, holdout_job, sensor_tags
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.storage.tables import HOLDOUT_BLOCKS
from rdco_assets.strategy.worker.process import TRAIN_WORKER
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.holdout import job
from rdco_assets.workflows.lineage.pricing import price
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.asset_states import asset_states
from rdco_assets.workspace import Workspace

RUNNING = dg.DefaultSensorStatus.RUNNING
# Work that is still due after a run is launched again, but no more often than this.
RETRY_SECONDS = 3600
# Assets are compared this often even if no file has changed, since the date may have.
RECHECK_SECONDS = 300


@dg.sensor(
    job=holdout_job,
    minimum_interval_seconds=15,
    default_status=RUNNING,
    description="Launches holdout_job when a seal, a reseal or an answer is due, and keeps its partitions current.",
)
def holdout_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SensorResult:
    try:
        opened = workspace.open()
        with opened.lock(wait=False):  # A command that holds the lock does its own holdout work.
            close_dead_runs(context.instance, COMMAND_TAGS)
            state = WorkspaceState.read(opened)
            due_block = job.due_block(state)
    except RdcoError as error:
        if isinstance(error, IntegrityError):
            announcing.announce_damage(workspace.open(), error)
        return dg.SensorResult(skip_reason=str(error))
    known = context.instance.get_dynamic_partitions(PARTITIONS_NAME)
    new = [block for block in partitions(state.holdout) if block not in known]
    requests = [block_partitions.build_add_request(new)] if new else []
    if due_block is None:
        return dg.SensorResult(skip_reason="Nothing is due.", dynamic_partitions_requests=requests)
    key = f"{state.history.head}:{int(time.time() // RETRY_SECONDS)}"
    run = dg.RunRequest(run_key=key, partition_key=due_block, tags=sensor_tags(opened))
    return dg.SensorResult(run_requests=[run], dynamic_partitions_requests=requests)


@dg.sensor(
    minimum_interval_seconds=15,
    default_status=RUNNING,
    description="Puts any materialization of holdout_blocks that is not rdco's own in the access log.",
)
def stray_materialization_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> None:
    since = dg.AssetRecordsFilter(dg.AssetKey(HOLDOUT_BLOCKS.name), after_storage_id=int(context.cursor or 0))
    for record in context.instance.fetch_materializations(since, limit=100, ascending=True).records:
        run = context.instance.get_run_by_id(record.run_id) if record.run_id else None
        tags = record.asset_materialization.tags if record.asset_materialization else None
        if not ((run and run.job_name == holdout_job.name) or is_signed(workspace.open(), tags or {})):
            job.log_stray_materialization(workspace.open(), record.partition_key)
        context.update_cursor(str(record.storage_id))


@dg.sensor(
    minimum_interval_seconds=5,
    default_status=RUNNING,
    description="Reports edits to rdco.toml and the strategies, and prices the next sweep. It launches no run.",
)
def changes_sensor(context: dg.SensorEvaluationContext, workspace: WorkspaceResource) -> dg.SkipReason:
    try:
        opened = workspace.open()
        seen = f"{opened.fingerprint()}:{int(time.time() // RECHECK_SECONDS)}"
        if seen == context.cursor:
            return dg.SkipReason("Nothing has changed.")
        if opened.is_in_use():
            return dg.SkipReason("A run or a command is at work.")
        _report_changes(context.instance, opened)
        price(WorkspaceState.read(opened))  # It can take seconds, so what is out of date is shown first.
        TRAIN_WORKER.stop()
        _report_changes(context.instance, opened)
    except RdcoError as error:
        return dg.SkipReason(str(error))
    context.update_cursor(seen)
    return dg.SkipReason("Every change is reported.")


def _report_changes(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    with workspace.warehouse.lock("reporting"):
        report_changes(instance, state := WorkspaceState.read(workspace), asset_states(state))


def _alert_sensor(name: str, status: dg.DagsterRunStatus) -> dg.SensorDefinition:
    @dg.run_status_sensor(
        name=name,
        run_status=status,
        minimum_interval_seconds=15,
        default_status=RUNNING,
        description="Sends an alert for each asset check that failed in the run, and each holdout event not yet sent.",
    )
    def sensor(context: dg.RunStatusSensorContext, workspace: WorkspaceResource) -> None:
        opened = workspace.open()
        announcing.announce_checks(opened, check_outcomes(context.instance, context.dagster_run.run_id))
        announcing.announce_events(opened)

    return sensor


SENSORS = [
    holdout_sensor,
    changes_sensor,
    stray_materialization_sensor,
    _alert_sensor("alerts_after_success", dg.DagsterRunStatus.SUCCESS),
    _alert_sensor("alerts_after_failure", dg.DagsterRunStatus.FAILURE),
]
