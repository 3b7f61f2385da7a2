"""What an import's downloads make of one stored series, before anything is committed."""

from dataclasses import dataclass, field, replace

from rdco_assets.data.join import join
from rdco_assets.data.series import RESEARCH_ONLY_SOURCE, Series
from rdco_assets.holdout.cross_checks import CrossCheck


@dataclass
class Merge:
    """One series, as an import's files are joined to it in turn."""

    series: Series
    source: str
    added: int = 0
    disagreements: int = 0
    rewritten: bool = False
    checks: list[CrossCheck] = field(default_factory=list)

    def take(self, incoming: Series, revise: bool, same_download: bool, *, binding: bool) -> None:
        stored, joined = self.series, join(self.series, incoming, revise=revise, same_download=same_download)
        revised = revise and joined.revised > 0
        self.series = replace(stored, rows=joined.rows)
        self.source, self.added = incoming.source, self.added + joined.added
        self.disagreements, self.rewritten = self.disagreements + joined.revised, self.rewritten or revised
        if revised:
            self.series = replace(self.series, basis=incoming.basis, source=incoming.source)
        elif joined.added and incoming.basis == "unknown":
            self.series = replace(self.series, basis="unknown")
        if comparison := joined.comparison:
            found = (comparison.dates, [] if revise else comparison.far_apart)
            self.checks.append(CrossCheck(stored.symbol, incoming.source, stored.source, *found, binding))
            if revise or not comparison.contradicts():
                self._take_quote(stored, incoming, revised)

    def _take_quote(self, stored: Series, incoming: Series, revised: bool) -> None:
        """Note who quoted the newest bar: whoever brought it, or a source fit for trading that has it too."""
        (day, close), (last_day, kept) = (s.rows.select("date", "close").row(-1) for s in (incoming, self.series))
        confirms = stored.newest_source == RESEARCH_ONLY_SOURCE != incoming.source
        if day == last_day and close > 0 and kept > 0 and (revised or confirms or day > stored.rows["date"][-1]):
            self.series = replace(self.series, newest_source=incoming.source, quote_scale=close / kept)
            self.rewritten = True
