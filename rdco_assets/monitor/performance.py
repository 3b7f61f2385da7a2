"""An account's equity and return, session by session. Adoptions, deposits and other transfers are no return."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from rdco_assets.data.calendar import sessions
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, compounded, roll_up, total_row
from rdco_assets.sizing.book import Book


@dataclass(frozen=True)
class Close:
    """`transfer` is the dollars that came in or left after this close, and `equity` includes them."""

    day: date
    equity: float
    pnl: float
    transfer: float

    @property
    def session_return(self) -> float:
        opening = self.equity - self.transfer - self.pnl
        return self.pnl / opening if opening > 0 else 0.0


@dataclass(frozen=True, eq=False)
class Performance:
    """`closes` start with the one at which the account opened, which has no profit."""

    closes: Sequence[Close]
    rows: Sequence[Attribution]
    total: Attribution

    @classmethod
    def of(cls, profits: Sequence[Profit], fills: Sequence[Fill], book: Book) -> "Performance":
        closes, rows = equity_curve(profits, book), roll_up(profits, fills, book)
        return cls(closes, rows, total_row(rows, compounded([close.session_return for close in closes[1:]])))

    def row(self, mandate: str) -> Attribution | None:
        return next((row for row in self.rows if row.mandate == mandate), None)


@dataclass(frozen=True)
class BenchmarkReturns:
    """The benchmark's total return over the account's last session, over all of its sessions, and over a mandate's."""

    day: float | None
    total: float | None
    by_mandate: Mapping[str, float | None]

    @classmethod
    def over(cls, profits: Iterable[Profit], returns: Mapping[date, float]) -> "BenchmarkReturns":
        days = defaultdict(set)
        for profit in profits:
            days[profit.mandate].add(profit.day)
        every = sorted(set().union(*days.values()))

        def during(own: Iterable[date]) -> float | None:
            return compounded([returns.get(day, 0.0) for day in sorted(own)])

        return cls(during(every[-1:]), during(every), {mandate: during(own) for mandate, own in days.items()})


def equity_curve(profits: Iterable[Profit], book: Book) -> list[Close]:
    """A transfer is whatever part of a change in equity no session's profit explains."""
    by_day = defaultdict(list)
    for profit in profits:
        by_day[profit.day].append(profit)
    days = sorted(by_day)
    if not days:
        return [Close(book.settled_on, book.equity, 0.0, 0.0)]
    pnls = [math.fsum(profit.pnl for profit in by_day[day]) for day in days]
    values = [math.fsum(profit.value for profit in by_day[day]) for day in days]
    openings = [*(value - pnl for value, pnl in zip(values, pnls, strict=True)), book.equity]
    opened_on = sessions(days[0] - timedelta(days=30), days[0] - timedelta(days=1))[-1]
    return [
        Close(opened_on, openings[0], 0.0, 0.0),
        *(
            Close(day, after, pnl, after - value if abs(after - value) >= 0.005 else 0.0)
            for day, pnl, value, after in zip(days, pnls, values, openings[1:], strict=True)
        ),
    ]
