"""Measures the share of an index that has prices. Missing members mostly failed, which biases results upward."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from rdco_assets.data.universe import Roster


@dataclass(frozen=True)
class YearCoverage:
    """Means over a year's scored sessions."""

    year: int
    members: float
    unpriced: float

    @property
    def missing_share(self) -> float:
        return self.unpriced / self.members


@dataclass(frozen=True)
class MissingMember:
    """A member that has no bar on `sessions` of its days in the index, which lie from `first` to `last`."""

    ticker: str
    first: date
    last: date
    sessions: int


@dataclass(frozen=True)
class Coverage:
    """`missing` starts with the longest absence."""

    years: tuple[YearCoverage, ...]
    missing: tuple[MissingMember, ...]

    @classmethod
    def of(cls, roster: Roster, has_bar: NDArray[np.bool_], start: int) -> "Coverage":
        dates, listed, unpriced = roster.dates[start:], roster.listed[start:], roster.unpriced(has_bar)[start:]
        years = dates.astype("datetime64[Y]").astype(np.int64) + 1970
        members, absent = listed.sum(axis=1), unpriced.sum(axis=1)
        by_year = [
            YearCoverage(year, float(members[days].mean()), float(absent[days].mean()))
            for year in np.unique(years[members > 0]).tolist()
            for days in [(years == year) & (members > 0)]
        ]
        missing = [
            MissingMember(ticker, days[0].item(), days[-1].item(), len(days))
            for column, ticker in enumerate(roster.tickers)
            if len(days := dates[unpriced[:, column]])
        ]
        return cls(tuple(by_year), tuple(sorted(missing, key=lambda member: -member.sessions)))

    @property
    def statement(self) -> str:
        if not self.missing:
            return "Every member has prices on every scored date."
        worst, last = max(self.years, key=lambda year: year.missing_share), self.years[-1]
        shares = f"{worst.missing_share:.1%} of its members have no prices in {worst.year}"
        if worst != last:
            shares += f", and {last.missing_share:.1%} in {last.year}"
        return (
            f"{shares}; {len(self.missing):,} lack some or all. Those are mostly companies that failed or were "
            "bought, so survivorship remains."
        )
