"""Keeps a fetch from changing a TRAIN that has been swept without the user's knowing."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

from rdco_assets.core.words import listed
from rdco_assets.data.series import Series
from rdco_assets.holdout.landing import landed_dates
from rdco_assets.workflows.fetching.plan import Errand
from rdco_assets.workflows.ingest import Import, import_series
from rdco_assets.workflows.situation import Situation

NEW_TRIALS = "The next `rdco run` counts each cell whose data has changed as a new trial."


def swept_through(errand: Errand) -> date | None:
    """The TRAIN end, if there are trials."""
    if not errand.is_sealed:
        return None
    situation = Situation.of(errand.workspace)
    return situation.holdout.train_end if situation.book.trials else None


class TrainWatch:
    """Lands series, and notes those that change once there are trials."""

    def __init__(self, errand: Errand) -> None:
        self._errand, self._workspace = errand, errand.workspace
        self._grown: list[str] = []
        self._revised: list[str] = []

    def land(self, batch: Sequence[Series]) -> Import:
        revise = self._errand.revise
        with self._workspace.lock():
            end = swept_through(self._errand) or date.min
            reaching = [series.symbol for series in batch if series.rows["date"][0] <= end]
            before = self._counts(reaching, end)
            done = import_series(self._workspace, batch, revise=revise)
            self._grown += [s for s, count in self._counts(reaching, end).items() if count != before.get(s, 0)]
        if revise:
            self._revised += [x.landed.symbol for x in done.landings if x.disagreements and x.landed.symbol in reaching]
        return done

    def notes(self) -> list[str]:
        changes = {"gained dates inside TRAIN": self._grown, "had revisions, maybe inside TRAIN": self._revised}
        return [f"{listed(symbols)} {change}. {NEW_TRIALS}" for change, symbols in changes.items() if symbols]

    def _counts(self, symbols: Sequence[str], end: date) -> dict[str, int]:
        dates = landed_dates(self._workspace.stores, symbols) if symbols else {}
        return {symbol: bisect_right(days, end) for symbol, days in dates.items()}
