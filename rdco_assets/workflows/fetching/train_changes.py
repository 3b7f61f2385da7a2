"""Keeps a fetch from changing a TRAIN that has been swept without the user's knowing."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from rdco_assets.core.words import listed
from rdco_assets.data.series import Series
from rdco_assets.holdout.landing import landed_dates
from rdco_assets.workflows.situation import Situation
from rdco_assets.workspace import Workspace

NEW_TRIALS = "The next `rdco run` counts each cell whose data has changed as a new trial."


def swept_through(workspace: Workspace) -> date | None:
    """The TRAIN end, if there are trials."""
    situation = Situation.of(workspace)
    return situation.holdout.train_end if situation.book.trials else None


class TrainWatch:
    """Notes the series that gain dates inside a swept TRAIN."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._grown: list[str] = []

    @contextmanager
    def landing(self, batch: Sequence[Series]) -> Iterator[None]:
        with self._workspace.lock():
            end = swept_through(self._workspace) or date.min
            symbols = [series.symbol for series in batch if series.rows["date"][0] <= end]
            before = self._counts(symbols, end)
            yield
            self._grown += [s for s, count in self._counts(symbols, end).items() if count != before.get(s, 0)]

    def notes(self) -> list[str]:
        return [f"{listed(self._grown)} gained dates inside TRAIN. {NEW_TRIALS}"] if self._grown else []

    def _counts(self, symbols: Sequence[str], end: date) -> dict[str, int]:
        dates = landed_dates(self._workspace.stores, symbols) if symbols else {}
        return {symbol: bisect_right(days, end) for symbol, days in dates.items()}
