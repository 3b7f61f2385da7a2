"""The holdout's assets and its guarded job."""

import dagster as dg

from rdco_assets.holdout.guard import partitions
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.table_assets import Results, materialized, table_metadata, table_spec
from rdco_assets.storage.tables import HOLDOUT_BLOCKS, HOLDOUT_VERDICTS, LANDED_BARS, SURVIVORS
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.holdout import job, verdicts

PARTITIONS_NAME = "holdout_blocks"
block_partitions = dg.DynamicPartitionsDefinition(name=PARTITIONS_NAME)

# A spec with no function: "Materialize all" skips it, and nothing but `holdout_job` can write it.
holdout_blocks = table_spec(HOLDOUT_BLOCKS, "holdout", [LANDED_BARS]).replace_attributes(
    partitions_def=block_partitions
)


@dg.multi_asset(specs=[table_spec(HOLDOUT_VERDICTS, "holdout", [HOLDOUT_BLOCKS, SURVIVORS])])
def holdout_verdicts(context: dg.AssetExecutionContext, workspace: WorkspaceResource) -> Results:
    with workspace.locked() as state:
        verdicts.publish(state.workspace, state.holdout)
    yield from materialized(context, state.workspace, {HOLDOUT_VERDICTS: "rowid DESC"})


@dg.op(description="Seals, reseals and answers what the ledger and the calendar make due, and refuses anything else.")
def guarded_holdout(context: dg.OpExecutionContext, workspace: WorkspaceResource) -> None:
    tags = context.run.tags
    # Tags can be forged. They say which block is meant and who seems to ask, and they authorize nothing.
    how = "backfill" if "dagster/backfill" in tags else "sensor" if "dagster/sensor_name" in tags else "launch"
    with workspace.locked() as state:
        done = job.do_due_work(state, tags.get("dagster/partition"), f"dagster:{how}")
    announce_events(state.workspace, state.history)
    context.instance.add_dynamic_partitions(PARTITIONS_NAME, partitions(state.holdout))
    table = table_metadata(state.workspace, HOLDOUT_BLOCKS, "start DESC")
    for block_id, steps in done.items():
        block = state.holdout.all_blocks[block_id]
        figures = {"state": block.state, "bars": block.bars, "budget": block.budget, "spent": block.spent}
        held = {"symbols": ", ".join(block.symbols)} if block.symbols else {}
        context.log_event(
            dg.AssetMaterialization(
                HOLDOUT_BLOCKS.name,
                description="; ".join(steps),
                partition=block.id,
                metadata={**table, **figures, **held, "dates": f"{block.start} to {block.end}"},
            )
        )


@dg.job(
    partitions_def=block_partitions,
    description="The only writer of holdout_blocks. The sensor, a backfill and the command line get the same checks.",
)
def holdout_job() -> None:
    guarded_holdout()
