"""rdco from a notebook. Each function does what its command does, and trials count just the same.

`workspace` defaults to `RDCO_WORKSPACE`, else the current folder. A refusal raises `RdcoError`.
"""

import warnings
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import polars as pl

from rdco_assets.core.errors import RdcoError, RefusedError
from rdco_assets.core.market import Market
from rdco_assets.pipeline import launch
from rdco_assets.workflows.admin import ledger_upkeep
from rdco_assets.workflows.holdout import submission
from rdco_assets.workflows.research import draft_check, drafting, ensembles, planning
from rdco_assets.workflows.run import run as run_workflow
from rdco_assets.workflows.views import notebook
from rdco_assets.workflows.views.report import write_report
from rdco_assets.workspace import Workspace

if TYPE_CHECKING:
    from vectorbt import Portfolio

__all__ = [
    "RdcoError",
    "add",
    "check",
    "cost",
    "declare",
    "ensemble",
    "explain",
    "market",
    "portfolio",
    "report",
    "run",
    "snapshot",
    "submit",
]

Folder = Path | str | None


def market(surface: str | None = None, *, end: date | str | None = None, workspace: Folder = None) -> Market:
    """A surface's TRAIN. An `end` past the wall raises `HoldoutAccessError`."""
    return notebook.train_market(Workspace.open(workspace), surface, end)


def check(strategy: type | Path | str, *, symbols: Sequence[str] = ()) -> None:
    """Raise if a class or a file breaks the contract or looks ahead, on synthetic bars. It costs no trials."""
    for warning in draft_check.check_draft(
        strategy if isinstance(strategy, type) else Path(strategy), symbols
    ).warnings:
        warnings.warn(warning, stacklevel=2)


def add(strategy: type | Path | str, surface: str | None = None, *, workspace: Folder = None) -> Path:
    """List a class or a file on a surface, so that the next run sweeps it. Returns its file in `strategies/`."""
    return drafting.add_strategy(Workspace.open(workspace), strategy, surface).path


def cost(only: str | Sequence[str] = (), *, workspace: Folder = None) -> pl.DataFrame:
    """The trials that `run` would add, and the IR needed to pass before and after. It changes nothing.

    What the table leaves out, a broken strategy or a reseal that is due, is a warning.
    """
    plan = planning.dry_run(Workspace.open(workspace), _names(only))
    for note in (note for note in plan.notes if note.is_fault):
        warnings.warn(f"{note.subject}: {note.detail}", stacklevel=2)
    return notebook.cost_table(plan)


def run(only: str | Sequence[str] = (), *, as_of: date | str | None = None, workspace: Folder = None) -> pl.DataFrame:
    """Make due reseals, sweep what is new and judge everything. Returns the current `gate_results`, best first.

    Only the strategies named in `only`, if any, add trials. A failed check, such as a broken strategy, is a warning.
    """
    state, failed_checks = run_workflow(Workspace.open(workspace), launch, notebook.as_of_date(as_of), _names(only))
    for outcome in failed_checks:
        warnings.warn(outcome.description, stacklevel=2)
    return notebook.current_results(state.workspace)


def ensemble(trial_ids: Sequence[str] = (), surface: str | None = None, *, workspace: Folder = None) -> str:
    """Average these survivors, else the best of each horizon, as one more trial. Returns its id."""
    opened = Workspace.open(workspace)
    proposal = ensembles.propose(opened, _names(trial_ids), surface)
    ensembles.carry_out(opened, proposal)
    return proposal.trial.id


def explain(trial_id: str, *, workspace: Folder = None) -> pl.DataFrame:
    """Each stage's figure and threshold for one trial, at today's N."""
    return notebook.findings_table(Workspace.open(workspace), trial_id)


def portfolio(trial_id: str, *, workspace: Folder = None) -> "Portfolio":
    """A trial's TRAIN backtest as a `vectorbt.Portfolio`, for its trades, stats and plots. It adds nothing to N."""
    return notebook.trial_portfolio(Workspace.open(workspace), trial_id)


def submit(
    trial_id: str, *, yes: bool = False, adaptive: bool = False, block: str | None = None, workspace: Folder = None
) -> str:
    """Spend one holdout query on a survivor: `PASS`, `FAIL` or `QUEUED`. Asking again returns the stored answer.

    `block` names a symbol block to ask in place of the date block.
    """

    opened = Workspace.open(workspace)
    proposal = submission.propose(opened, trial_id, adaptive=adaptive, block=block)
    if isinstance(proposal, submission.Proposal) and not yes:
        raise RefusedError(
            f"This spends a query on {proposal.submission.candidate.label}, and a FAIL is permanent, for it and for "
            "its neighbours. Pass yes=True to go ahead."
        )
    return submission.submit(opened, launch, proposal).verdict


def declare(count: int, note: str, *, workspace: Folder = None) -> int:
    """Add rules that you tried by hand to N, for good. Returns the new N."""
    return ledger_upkeep.declare(Workspace.open(workspace), count, note)


def snapshot(*, workspace: Folder = None) -> duckdb.DuckDBPyConnection:
    """A read-only connection to a copy of the tables as they are now. It blocks no run, and no run changes it."""
    return Workspace.open(workspace).warehouse.open_snapshot()


def report(output: Path | str | None = None, *, workspace: Folder = None) -> Path:
    """Write the HTML report, by default to `report.html` in the workspace."""
    return write_report(Workspace.open(workspace), Path(output) if output else None)


def _names(only: str | Sequence[str]) -> list[str]:
    return [only] if isinstance(only, str) else list(only)
