"""Tells the user when an import or a fetch changes a TRAIN that has been swept."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from datetime import date

from rdco_assets.core.words import listed
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.store.landing import landed_dates
from rdco_assets.workspace import Workspace

NEW_TRIALS = "The next `rdco run` counts each cell whose data has changed as a new trial."


def swept_through(history: History) -> date | None:
    """The TRAIN end, if there are trials."""
    return history.holdout.train_end if history.book.trials else None


def train_rows(workspace: Workspace, symbols: Collection[str], end: date) -> dict[str, int]:
    dates = landed_dates(workspace.stores, symbols) if symbols else {}
    return {symbol: bisect_right(days, end) for symbol, days in dates.items()}


def change_notes(grown: Iterable[str], revised: Iterable[str]) -> list[str]:
    changes = {"gained dates inside TRAIN": list(grown), "had revisions, maybe inside TRAIN": list(revised)}
    return [f"{listed(symbols)} {change}. {NEW_TRIALS}" for change, symbols in changes.items() if symbols]
