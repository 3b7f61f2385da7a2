"""The body of `holdout_job`: the only workflow that seals, appends or answers."""

from dataclasses import dataclass

from rdco_assets.holdout import guard
from rdco_assets.holdout.feeds.access_log import Access, log_refused
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.holdout import verdicts
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class DueWork:
    """The blocks that a run may name, the one that has work due, and a key that changes when the work does."""

    partitions: list[str]
    due_block: str | None
    key: str


@dataclass(frozen=True)
class BlockUpdate:
    """The steps that were taken on one block, and how it stands after them."""

    block: Block
    steps: list[str]


def due_work(workspace: Workspace) -> DueWork:
    state = WorkspaceState.of(workspace)
    task = state.task
    return DueWork(guard.partitions(state.holdout), task.block_id if task else None, state.history.head)


def do_due_work(workspace: Workspace, block_id: str | None, launcher: str) -> list[BlockUpdate]:
    """Do all that the ledger and the calendar make due, in order. The run's own claims authorize nothing."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        guard.authorize(workspace.stores, state.holdout, state.sessions, state.task, block_id, launcher)
        state = state.record()
        steps: dict[str, list[str]] = {}
        while task := state.task:
            task.perform()
            steps.setdefault(task.block_id, []).append(task.description)
            state = WorkspaceState.of(workspace)
        verdicts.publish(workspace)
    announce_events(workspace)
    return [BlockUpdate(state.holdout.all_blocks[key], taken) for key, taken in steps.items()]


def log_stray_materialization(workspace: Workspace, partition: str | None) -> None:
    """Dagster lets anyone report that an asset was materialized. It changes no block, but it is worth knowing."""
    attempt = Access(None, "dagster", "launch", f"direct materialization of holdout_blocks for {partition!r}")
    log_refused(workspace.warehouse, attempt, "Only holdout_job writes holdout_blocks. No block was changed.")
