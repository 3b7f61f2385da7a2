"""Runs the jobs in this process, on the workspace's own Dagster instance, so that they show in the UI."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

import dagster as dg

from rdco_assets.core.errors import RdcoError, RefusedError, StorageError
from rdco_assets.holdout.guard import partitions
from rdco_assets.pipeline.checks import check_outcomes
from rdco_assets.pipeline.dead_runs import COMMAND_TAGS, close_dead_runs
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.pipeline.holdout import PARTITIONS_NAME
from rdco_assets.pipeline.resources import HeldWorkspace
from rdco_assets.storage.files import write_whole
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.train import Train
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# Dagster's own record of a run goes to the instance. The command prints the result.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# A job's page in the UI lists only the runs that name its code location, as `workspace.yaml` spells it.
_LOCATION = {".dagster/repository": "__repository__@rdco"}


def prepare_home(workspace: Workspace) -> None:
    """Give the instance's folder the workspace's `dagster.yaml`, which Dagster reads from there."""
    workspace.dagster_home.mkdir(parents=True, exist_ok=True)
    source, copy = workspace.root / "dagster.yaml", workspace.dagster_home / "dagster.yaml"
    settings = source.read_bytes() if source.exists() else b"telemetry:\n  enabled: false\n"
    if not copy.exists() or copy.read_bytes() != settings:
        write_whole(copy, settings)


def close_earlier_runs(workspace: Workspace) -> None:
    """Before a daemon starts, close what a killed one left running, unless something is at work now."""
    with suppress(RefusedError), workspace.lock(wait=False), _instance(workspace) as instance:
        close_dead_runs(instance, {})


@contextmanager
def _instance(workspace: Workspace) -> Iterator[dg.DagsterInstance]:
    prepare_home(workspace)
    try:
        instance = dg.DagsterInstance.from_config(str(workspace.dagster_home))
    except Exception as error:  # Dagster, YAML and SQLite each have errors of their own.
        raise RefusedError(
            f"Dagster cannot start: {' '.join(str(error).split())[:200]} Mend dagster.yaml, or delete "
            f"{workspace.dagster_home}, which holds only the history of runs."
        ) from error
    with instance:
        try:
            close_dead_runs(instance, COMMAND_TAGS)
            yield instance
        except Exception as error:
            if not isinstance(cause := getattr(error, "orig", error), sqlite3.Error):  # SQLAlchemy wraps it.
                raise
            raise StorageError(
                f"Dagster could not record the run ({cause}). Free some disk space, or delete "
                f"{workspace.dagster_home}, which holds only the history of runs."
            ) from error


def execute(
    name: str, state: WorkspaceState, *, train: Train | None = None, ops: object = None, block_id: str | None = None
) -> list[CheckOutcome]:
    """Run a job on the caller's state, under its lock. Returns the checks that failed without stopping it."""
    workspace, run_id, failure = state.workspace, str(uuid4()), None
    job = build_definitions(held=HeldWorkspace(state, train)).resolve_job_def(name)
    tags = COMMAND_TAGS | _LOCATION | ({"dagster/partition_set": f"{name}_partition_set"} if block_id else {})
    with _instance(workspace) as instance:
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
        outcomes = check_outcomes(instance, run_id)
        announcing.announce_checks(workspace, outcomes)
        announcing.announce_events(workspace, state.history)
        failed = [outcome for outcome in outcomes if not outcome.passed]
        if isinstance(failure, dg.DagsterError) and failed:
            raise RdcoError(f"The check {failed[-1].name} stopped the run. {failed[-1].description}") from failure
        if failure:
            raise failure
    return failed
