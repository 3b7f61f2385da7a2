"""Closes runs whose process was killed. Dagster would count them as running, and never start a queued one."""

from collections.abc import Mapping

import dagster as dg

# On the runs of a command, which holds the workspace's lock from their start to their end.
COMMAND_TAGS = {"rdco/launcher": "command"}

_UNFINISHED = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def close_dead_runs(instance: dg.DagsterInstance, tags: Mapping[str, str]) -> None:
    """Fail the unfinished runs with these tags. The caller holds the workspace's lock, so none of them is at work."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=tags)):
        instance.report_run_failed(run, "Its process ended before it did. The next run completes its work.")
