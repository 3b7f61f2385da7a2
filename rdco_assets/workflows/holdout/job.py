"""The body of `holdout_job`: the only workflow that seals, appends or answers."""

from rdco_assets.holdout import guard
from rdco_assets.holdout.feeds.access_log import Access, log_refused
from rdco_assets.workflows.holdout import verdicts
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


def due_block(state: WorkspaceState) -> str | None:
    """The block that has work due."""
    return task.block_id if (task := guard.next_task(state.holdout, state.sessions)) else None


def launch_if_due(state: WorkspaceState, jobs: Jobs) -> None:
    if block_id := due_block(state):
        jobs.run_holdout(state, block_id)


def do_due_work(state: WorkspaceState, block_id: str | None, launcher: str, false_tag: str | None = None) -> str:
    """Do all that the ledger and the calendar make due, in order, and say what was done.

    The run's own claims authorize nothing.
    """
    workspace, steps = state.workspace, []
    guard.authorize(workspace.stores, state.holdout, state.sessions, block_id, launcher, false_tag)
    if due_block(state) is None:
        return guard.nothing_due(state.holdout, state.sessions)
    state.record()
    while task := guard.next_task(state.holdout, state.sessions, workspace.config.sweep):
        task.perform(workspace.stores, state.ledger, workspace.config.access)
        steps.append(f"{task.block_id}: {task.description}.")
    verdicts.publish(workspace, state.holdout)
    return " ".join(steps)


def log_stray_materialization(workspace: Workspace, partition: str | None) -> None:
    """Dagster lets anyone report that an asset was materialized. It changes no block, but it is worth knowing."""
    attempt = Access(None, "dagster", "launch", f"direct materialization of holdout_blocks for {partition!r}")
    log_refused(workspace.warehouse, attempt, "Only holdout_job writes holdout_blocks. No block was changed.")
