"""The `Jobs` that a command or a notebook gives a workflow. Dagster is imported only once a job has to run."""

from collections.abc import Collection
from typing import Any

from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.train import Train
from rdco_assets.workflows.state import WorkspaceState


def run_holdout(state: WorkspaceState, block_id: str) -> list[CheckOutcome]:
    return _run("holdout_job", state, block_id=block_id)


def run_research(state: WorkspaceState, only: Collection[str], train: Train | None) -> list[CheckOutcome]:
    return _run("research_job", state, train=train, ops={"trials": {"config": {"only": list(only)}}})


def run_sweep(state: WorkspaceState) -> list[CheckOutcome]:
    return _run("sweep_job", state)


def run_judging(state: WorkspaceState) -> list[CheckOutcome]:
    return _run("judging_job", state)


def run_daily(state: WorkspaceState) -> list[CheckOutcome]:
    return _run("daily_job", state)


def _run(name: str, state: WorkspaceState, **options: Any) -> list[CheckOutcome]:
    from rdco_assets.pipeline.in_process import execute

    return execute(name, state, **options)
