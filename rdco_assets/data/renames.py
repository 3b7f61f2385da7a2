"""Which tickers belong to one company, and which companies stopped trading."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

# Bars that resume this long after a recorded delisting are another company's, or the same one's after a bankruptcy.
RELISTING_GAP = timedelta(days=30)

# A ticker, and the day of the change if it is known.
Link = tuple[str, date | None]


@dataclass(frozen=True, eq=False)
class Renames:
    forward: Mapping[str, Sequence[Link]] = field(default_factory=dict)
    backward: Mapping[str, Sequence[Link]] = field(default_factory=dict)
    delistings: Mapping[str, Sequence[date | None]] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Renames":
        """From rows in `RENAMES_SCHEMA`."""
        forward, backward, delistings = defaultdict(list), defaultdict(list), defaultdict(list)
        for day, old, new in rows.iter_rows():
            if new is None:
                delistings[old].append(day)
            elif new != old:
                forward[old].append((new, day))
                backward[new].append((old, day))
        return cls(dict(forward), dict(backward), dict(delistings))

    def successors(self, ticker: str) -> list[Link]:
        """Its later tickers, nearest first, each with the day on which `ticker` itself was given up."""
        return _follow_links(ticker, self.forward, later=True)

    def predecessors(self, ticker: str) -> list[Link]:
        """Its earlier tickers, nearest first, each with the day on which that one was given up."""
        return _follow_links(ticker, self.backward, later=False)

    def newest(self, ticker: str) -> str:
        """The ticker under which a vendor has its history today. One that came back, as FISV did, is its own."""
        return next((later for later, _ in self.successors(ticker) if later not in self.forward), ticker)

    def company(self, ticker: str) -> str:
        """One name for all the tickers that a company has had."""
        return min(name for name, _ in [(ticker, None), *self.successors(ticker), *self.predecessors(ticker)])

    def is_delisted(self, ticker: str, first: date, last: date) -> bool:
        """Whether a delisting under any of its later tickers is recorded for these dates, or for no date."""
        names = [ticker, *(later for later, _ in self.successors(ticker))]
        return any(day is None or first <= day <= last for name in names for day in self.delistings.get(name, ()))

    def first_listing(self, symbol: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Drops the bars that follow a long gap at a recorded delisting, so that no return spans the gap."""
        following = pl.col("date").shift(-1)
        for day in filter(None, self.delistings.get(symbol, ())):
            ends = rows.filter(following - pl.col("date") > RELISTING_GAP, following > day)["date"]
            if len(ends) and ends[0] <= day + RELISTING_GAP:
                rows = rows.filter(pl.col("date") <= ends[0])
        return rows


def _follow_links(ticker: str, links: Mapping[str, Sequence[Link]], *, later: bool) -> list[Link]:
    """Follows chains, but neither a cycle nor a link that is out of order in time: that ticker was reused."""
    found: dict[str, date | None] = {}
    steps: list[tuple[str, date | None]] = [(ticker, None)]
    for name, reached in steps:
        for other, day in links.get(name, ()):
            out_of_order = day and reached and (day < reached if later else day > reached)
            if other != ticker and other not in found and not out_of_order:
                found[other] = found[name] if later and name != ticker else day
                steps.append((other, day or reached))
    return list(found.items())
