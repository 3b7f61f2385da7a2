"""How a run speaks to the person who reads its page: labels in the list of runs, and refusals of one sentence."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from rdco_assets.core.errors import RdcoError
from rdco_assets.pipeline.dead_runs import COMMAND_TAGS

NEW_TRIALS, FAILED_CHECKS, RESULT = "rdco/new_trials", "rdco/failed_checks", "rdco/result"


def label_run(instance: dg.DagsterInstance, run: dg.DagsterRun, label: str, text: str | None) -> None:
    """With no text it only corrects a label that a re-execution took over from its parent."""
    if text or label in run.tags:
        instance.add_run_tags(run.run_id, {label: text or "none"})


@contextmanager
def plain_refusals(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Iterator[None]:
    """Around a step. An error that is meant for the user fails it with the message alone, and keeps its class."""
    show_stacks()
    try:
        yield
    except RdcoError as error:
        label_run(instance, run, RESULT, str(error))
        both = type(type(error).__name__, (type(error), dg.Failure), {"__module__": "rdco"})
        failure: Exception = Exception.__new__(both)
        vars(failure).update(vars(dg.Failure(as_markdown(str(error)), allow_retries=False)), **vars(error))
        failure.args = error.args
        hide_stacks(run)
        raise failure from None


def hide_stacks(run: dg.DagsterRun) -> None:
    """Until the next step. Dagster has no setting for it, but heeds Python's, which is the whole process's.

    So it is set only in a run that has a process to itself, or in a command's, which puts it back.
    """
    if run.job_code_origin or COMMAND_TAGS.items() <= run.tags.items():
        sys.tracebacklimit = 0


def show_stacks() -> None:
    vars(sys).pop("tracebacklimit", None)


def as_markdown(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"([\\`*_\[\]<>|#~&!])", r"\\\1", " ".join(text.split()))
