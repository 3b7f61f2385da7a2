"""Keeps an import or a fetch from changing a TRAIN that has been swept without the user's knowing."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from datetime import date

from rdco_assets.core.words import listed
from rdco_assets.holdout.store.landing import landed_dates
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

NEW_TRIALS = "The next `rdco run` counts each cell whose data has changed as a new trial."


def swept_through(workspace: Workspace) -> date | None:
    """The TRAIN end, if there are trials."""
    state = WorkspaceState.of(workspace)
    return state.holdout.train_end if state.book.trials else None


def train_rows(workspace: Workspace, symbols: Collection[str], end: date) -> dict[str, int]:
    dates = landed_dates(workspace.stores, symbols) if symbols else {}
    return {symbol: bisect_right(days, end) for symbol, days in dates.items()}


def change_notes(grown: Iterable[str], revised: Iterable[str]) -> list[str]:
    changes = {"gained dates inside TRAIN": list(grown), "had revisions, maybe inside TRAIN": list(revised)}
    return [f"{listed(symbols)} {change}. {NEW_TRIALS}" for change, symbols in changes.items() if symbols]
