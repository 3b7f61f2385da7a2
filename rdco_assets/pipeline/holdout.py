"""The holdout's assets and its guarded job."""

import dagster as dg

from rdco_assets.holdout.guard import partitions
from rdco_assets.pipeline import events
from rdco_assets.pipeline.dead_runs import COMMAND_TAGS
from rdco_assets.pipeline.messages import RESULT, label_run, plain_refusals
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.specs import asset_spec
from rdco_assets.pipeline.steps import Results, step
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.holdout import job, verdicts
from rdco_assets.workflows.lineage.dependencies import ALWAYS_CURRENT
from rdco_assets.workflows.views.asset_states import asset_states
from rdco_assets.workspace import Workspace

block_partitions = dg.DynamicPartitionsDefinition(name=events.PARTITIONS_NAME)

# A spec with no function: "Materialize all" skips it, and nothing but `holdout_job` can write it.
holdout_blocks = asset_spec("holdout_blocks", "data").replace_attributes(partitions_def=block_partitions)


@dg.multi_asset(specs=[asset_spec("holdout_verdicts", "holdout")])
def holdout_verdicts(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    yield from step(context, workspace, lambda state: verdicts.publish(state.workspace, state.holdout))


@dg.op(description="Seals, reseals and answers what the ledger and the calendar make due, and refuses anything else.")
def guarded_holdout(context: dg.OpExecutionContext, workspace: WorkspaceResource) -> None:
    instance, run, tags = context.instance, context.run, context.run.tags
    # Tags can be forged. They say which block is meant and who seems to ask, and they authorize nothing.
    how = "backfill" if "dagster/backfill" in tags else "sensor" if "dagster/sensor_name" in tags else "launch"
    with plain_refusals(instance, run), workspace.locked() as state:
        forged = _false_tag(instance, state.workspace, run)
        result = job.do_due_work(state, tags.get("dagster/partition"), f"dagster:{how}", forged)
        context.log.info(result)
        label_run(instance, run, RESULT, result)
        instance.add_dynamic_partitions(events.PARTITIONS_NAME, partitions(state.holdout))
        events.report_changes(instance, state, asset_states(state, ["holdout_blocks"]), context.log_event)
        if workspace.reports_each_step:
            events.report_changes(instance, state, asset_states(state, ALWAYS_CURRENT))
    announce_events(state.workspace, state.history)


@dg.job(
    partitions_def=block_partitions,
    description="The only writer of holdout_blocks. The sensor, a backfill and the command line get the same checks.",
)
def holdout_job() -> None:
    guarded_holdout()


def sensor_tags(workspace: Workspace) -> dict[str, str]:
    """They tell the sensor's runs from those that only name it."""
    return {events.SIGNATURE_TAG: workspace.stores.sign("holdout_sensor")}


def _false_tag(instance: dg.DagsterInstance, workspace: Workspace, run: dg.DagsterRun) -> str | None:
    """One that names a launcher which did not launch the run, or that poses as rdco's."""
    tags = run.tags
    if "dagster/backfill" in tags and instance.get_backfill(tags["dagster/backfill"]) is None:
        return "dagster/backfill"
    if "dagster/sensor_name" in tags and not sensor_tags(workspace).items() <= tags.items():
        return "dagster/sensor_name"
    claims = {key for key in tags if key == "dagster/schedule_name" or key.startswith("rdco/")}
    return min(claims - {*COMMAND_TAGS, RESULT, events.SIGNATURE_TAG}, default=None)
