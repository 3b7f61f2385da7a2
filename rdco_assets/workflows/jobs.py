"""How a workflow has a job run, without knowing of Dagster. `pipeline/launch.py` implements it."""

from collections.abc import Collection
from typing import Protocol

from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.train import Train
from rdco_assets.workflows.state import WorkspaceState


class Jobs(Protocol):
    """The caller holds the lock, and a job's steps share its state. Checks that failed are returned."""

    def run_holdout(self, state: WorkspaceState, block_id: str) -> object: ...

    def run_research(self, state: WorkspaceState, only: Collection[str], train: Train | None) -> list[CheckOutcome]: ...

    def run_sweep(self, state: WorkspaceState) -> object: ...

    def run_judging(self, state: WorkspaceState) -> object: ...

    def run_daily(self, state: WorkspaceState) -> list[CheckOutcome]: ...
