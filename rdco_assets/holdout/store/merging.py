"""Joins an import's downloads to one stored series, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from rdco_assets.data.join import Joined, join
from rdco_assets.data.series import RESEARCH_ONLY_SOURCE, Basis, Series
from rdco_assets.holdout.store.cross_checks import CrossCheck

SAME_SPLIT = timedelta(days=7)


@dataclass
class Merge:
    """One series, as an import's files are joined to it in turn."""

    series: Series
    source: str
    added: int = 0
    disagreements: int = 0
    rewritten: bool = False
    checks: list[CrossCheck] = field(default_factory=list)
    unjoined: list[str] = field(default_factory=list)

    def take_all(self, downloads: Sequence[Series], revise: bool, same_download: bool, *, binding: bool) -> None:
        """In their order, except that one waits for another that bridges the gap to it."""
        stored, waiting = self.series, list(downloads)
        while waiting:
            dates = self.series.rows["date"].implode()
            place = next((place for place, series in enumerate(waiting) if series.rows["date"].is_in(dates).any()), 0)
            self._take(waiting.pop(place if stored.kind == "bars" else 0), revise, same_download, binding)
        # Files that revise one another can end where they began, and the stored rows must then stay bit for bit.
        if (
            revise
            and len(downloads) > 1
            and self.disagreements
            and not self.added
            and not join(stored, self.series).revised
        ):
            self.series, self.rewritten, self.disagreements = stored, False, 0

    def _take(self, incoming: Series, revise: bool, same_download: bool, binding: bool) -> None:
        stored, joined = self.series, join(self.series, incoming, revise=revise, same_download=same_download)
        revised = revise and joined.revised > 0
        self.series = replace(stored, rows=joined.rows)
        self.source, self.added = incoming.source, self.added + joined.added
        self.disagreements, self.rewritten = self.disagreements + joined.revised, self.rewritten or revised
        if revised:
            self.series = replace(self.series, source=incoming.source)
        self.series = replace(self.series, basis=_basis(stored, incoming, joined, revised))
        self.rewritten |= self.series.basis != stored.basis
        if comparison := joined.comparison:
            found = (comparison.dates, [] if revise else comparison.far_apart)
            self.checks.append(CrossCheck(stored.symbol, incoming.source, stored.source, *found, binding))
            if joined.refused:
                self.unjoined.append(incoming.source)
            else:
                self._take_quote(stored, incoming, revised)
                self._take_splits(incoming, revised)

    def _take_splits(self, incoming: Series, revised: bool) -> None:
        """Sources may date one split a day or two apart, and it is still one."""
        kept, offered = (incoming.splits, self.series.splits) if revised else (self.series.splits, incoming.splits)
        splits = {**kept, **{day: r for day, r in offered.items() if all(abs(day - d) > SAME_SPLIT for d in kept)}}
        self.rewritten |= splits != self.series.splits
        self.series = replace(self.series, splits=splits)

    def _take_quote(self, stored: Series, incoming: Series, revised: bool) -> None:
        """Note who quoted the newest bar: whoever brought it, or a source fit for trading that has it too."""
        (day, close), (last_day, kept) = (s.rows.select("date", "close").row(-1) for s in (incoming, self.series))
        confirms = stored.newest_source == RESEARCH_ONLY_SOURCE != incoming.source
        if day == last_day and close > 0 and kept > 0 and (revised or confirms or day > stored.rows["date"][-1]):
            self.series = replace(self.series, newest_source=incoming.source, quote_scale=close / kept)
            self.rewritten = True


def _basis(stored: Series, incoming: Series, joined: Joined, revised: bool) -> Basis:
    """Any unknown part makes the whole unknown, until a download of known basis accounts for all its dates."""
    if incoming.basis == "unknown":
        return "unknown" if revised or joined.added else stored.basis
    if stored.basis != "unknown":
        return incoming.basis if revised else stored.basis
    old, new = stored.rows["date"], incoming.rows["date"]
    if new.is_empty() or new[0] > old[0] or new[-1] < old[-1] or (joined.revised and not revised):
        return "unknown"
    # Returns that agree with a download's dividends, without listing any, have them in their prices.
    return "total" if incoming.rows["dividend"].sum() and not joined.rows["dividend"].sum() else incoming.basis
