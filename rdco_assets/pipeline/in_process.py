"""Runs the jobs in this process, on the workspace's own Dagster instance, so that they show in the UI."""

from uuid import uuid4

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.holdout.guard import partitions
from rdco_assets.pipeline import reporting
from rdco_assets.pipeline.checks import check_outcomes
from rdco_assets.pipeline.dead_runs import COMMAND_TAGS, close_dead_runs
from rdco_assets.pipeline.events import PARTITIONS_NAME
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.pipeline.instance import open_instance
from rdco_assets.pipeline.messages import show_stacks
from rdco_assets.pipeline.resources import HeldWorkspace
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.train import Train
from rdco_assets.workflows.state import WorkspaceState

# Dagster's own record of a run goes to the instance. The command prints the result.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# A job's page in the UI lists only the runs that name its code location, as `workspace.yaml` spells it.
_LOCATION = {".dagster/repository": "__repository__@rdco"}


def execute(
    name: str, state: WorkspaceState, *, train: Train | None = None, ops: object = None, block_id: str | None = None
) -> list[CheckOutcome]:
    """Run a job on the caller's state, under its lock. Returns the checks that failed without stopping it."""
    workspace, run_id, failure = state.workspace, str(uuid4()), None
    job = build_definitions(held=HeldWorkspace(state, train)).resolve_job_def(name)
    tags = COMMAND_TAGS | _LOCATION | ({"dagster/partition_set": f"{name}_partition_set"} if block_id else {})
    with open_instance(workspace) as instance:
        close_dead_runs(instance, COMMAND_TAGS)
        if block_id:
            instance.add_dynamic_partitions(PARTITIONS_NAME, partitions(state.holdout))
        try:
            config = {**_QUIET, "ops": ops} if ops else _QUIET
            job.execute_in_process(config, instance, partition_key=block_id, run_id=run_id, tags=tags)
        except dg.DagsterExecutionInterruptedError:  # What Dagster makes of Ctrl-C and SIGTERM.
            raise RdcoError(
                "It was interrupted. Run the command again: it goes on, and counts nothing twice."
            ) from None
        except Exception as error:
            failure = error
        finally:
            show_stacks()
        reporting.report(state, instance)
        outcomes = check_outcomes(instance, run_id)
        announcing.announce_checks(workspace, outcomes)
        announcing.announce_events(workspace, state.history)
        failed = [outcome for outcome in outcomes if not outcome.passed]
        if isinstance(failure, dg.DagsterError) and failed:
            raise RdcoError(f"The check {failed[-1].name} stopped the run. {failed[-1].description}") from failure
        if failure:
            raise failure
    return failed
