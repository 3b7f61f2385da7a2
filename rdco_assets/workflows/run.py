"""`rdco run`: makes due reseals, and then does the research. Every launcher of a run comes through here."""

from collections.abc import Callable, Collection

from rdco_assets.core.errors import RdcoError
from rdco_assets.holdout.ledger.headlines import headlines
from rdco_assets.strategy.worker.process import SECOND_WORKER, TRAIN_WORKER
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.data.train import check_symbols, load_train
from rdco_assets.workflows.holdout import job, open_queries
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.lineage.train_version import surfaces_version
from rdco_assets.workflows.research import ensembles, planning
from rdco_assets.workflows.research.early_checks import PendingGrid, checking_early
from rdco_assets.workflows.research.planning import Plan
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.state import AsOf, WorkspaceState, locked_state, pin_for
from rdco_assets.workflows.up_to_date import standing_warnings
from rdco_assets.workspace import Workspace

# TRAIN takes long enough to load with so many that a second worker can start meanwhile.
MANY_SYMBOLS = 100
UP_TO_DATE = "No new trials, and nothing is out of date: the last run's results stand."


def run(
    workspace: Workspace,
    jobs: Jobs,
    as_of: AsOf = None,
    only: Collection[str] = (),
    *,
    tell: Callable[[str], None] = lambda headline: None,
    show: Callable[[Plan], None] | None = None,
    confirm: Callable[[], None] | None = None,
) -> tuple[WorkspaceState, list[CheckOutcome]]:
    """Returns the state after the run, and the checks that failed.

    `tell` is given what has happened to the holdout, and `show` the cost. `confirm` may then raise to spend nothing.
    """
    with locked_state(workspace) as state:
        rows_before = len(state.history)
        is_plain = not only and pin_for(as_of, state.holdout.pin) == state.holdout.pin
        if is_plain and (warnings := standing_warnings(state)) is not None:
            state.record()
            if not workspace.warehouse.has_fresh_snapshot:
                workspace.warehouse.publish_snapshot()
            announce_events(workspace, state.history)
            for line in (*headlines(state.history.rows[rows_before:]).values(), UP_TO_DATE):
                tell(line)
            return state, warnings
        TRAIN_WORKER.prepare()
        if workspace.config.universes or len(workspace.config.listed_symbols) >= MANY_SYMBOLS:
            SECOND_WORKER.start()
        reseal(state, jobs, as_of, only)
        for headline in headlines(state.history.rows[rows_before:]).values():
            tell(headline)
        try:
            plan = planning.preview(state, train := load_train(state), only)
        except RdcoError:
            if show:
                raise
            return state, jobs.run_research(state, only, None)  # Its checks name the cause, and send the alert.
        if show:
            show(plan)
        if not (confirm and plan.new_trials):
            grids = [
                PendingGrid(b.strategy.source, b.trials, train.surfaces[b.trials[0].surface]) for b in plan.batches
            ]
            if grids:
                state.serve(train.feed)  # Before any strategy sees it, so that no kill leaves its dates free to seal.
            with checking_early(workspace.config, grids):
                surfaces_version(state, train.feed)
                return state, jobs.run_research(state, only, train)
    confirm()  # The lock is not held while a person thinks.
    with locked_state(workspace) as state:
        return state, jobs.run_research(state, only, None)


def run_ensemble(workspace: Workspace, jobs: Jobs, proposal: ensembles.Proposal) -> None:
    """Count its trial, then sweep it and judge everything at the new N. Any run finishes an interrupted one."""
    with locked_state(workspace, proposal.ledger_head) as state:
        ensembles.count(state, proposal)
        jobs.run_sweep(state)
        workspace.warehouse.publish_snapshot()


def reseal(state: WorkspaceState, jobs: Jobs, as_of: AsOf = None, only: Collection[str] = ()) -> None:
    """Sets the date and does the holdout's due work. A run with a typo, or out of order, is refused first."""
    state.require_epoch()
    check_symbols(state.workspace, state.holdout)
    load_listed(state.workspace).chosen(only)
    state.move_clock(as_of)
    limits = state.workspace.config.sweep
    open_queries.resume(state, (query for query in state.holdout.interrupted if not limits.would_repeat(query.fault)))
    job.launch_if_due(state, jobs)
