"""Rolls each session's profits up by mandate."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date

from rdco_assets.execution.settlement import Profit


@dataclass(frozen=True)
class Attribution:
    """Dollars, in whole cents. `pnl` = `realised` + `unrealised` + `income` - `fees`.

    `unrealised` is the change in open profit, counted from the day of adoption for adopted shares. `value`
    is at the account's last close, so the rows' values add up to its equity.

    A strategy has `capital`, as it stands now, and `return_on_capital`: each session's profit over the capital before
    it, compounded, so that a change of capital is no return.
    """

    mandate: str
    first_day: date
    last_day: date
    pnl: float
    realised: float
    unrealised: float
    income: float
    fees: float
    value: float
    capital: float | None = None
    return_on_capital: float | None = None


def roll_up(profits: Iterable[Profit], capitals: Mapping[str, float] | None = None) -> list[Attribution]:
    """One row for each mandate, and for cash, best first. Their `pnl` adds up to the book's, to the cent."""
    groups = defaultdict(list)
    for profit in sorted(profits, key=lambda profit: (profit.day, profit.mandate)):
        groups[profit.mandate].append(profit)
    totals = _in_cents([math.fsum(profit.pnl for profit in rows) for rows in groups.values()])
    latest = max((rows[-1].day for rows in groups.values()), default=date.min)
    attributions = [
        _attribution(rows, pnl, latest, (capitals or {}).get(mandate))
        for (mandate, rows), pnl in zip(groups.items(), totals, strict=True)
    ]
    return sorted(attributions, key=lambda row: -row.pnl)


def _attribution(rows: list[Profit], pnl: float, latest: date, capital: float | None) -> Attribution:
    realised = round(math.fsum(row.realised for row in rows), 2)
    income, fees = round(math.fsum(row.income for row in rows), 2), round(math.fsum(row.fees for row in rows), 2)
    unrealised = round(pnl - realised - income + fees, 2) + 0.0
    last = rows[-1]
    value = round(last.value, 2) if last.day == latest else 0.0
    growths = [1 + row.pnl / row.capital for row in rows if row.capital]
    capital = None if capital is None else round(capital, 2)
    return_on_capital = round(math.prod(growths) - 1, 6) if growths else None
    dollars = pnl, realised, unrealised, income, fees, value
    return Attribution(last.mandate, rows[0].day, last.day, *dollars, capital, return_on_capital)


def _in_cents(dollars: list[float]) -> list[float]:
    """Rounds by largest remainder, so that the rounded amounts add up to the rounded total."""
    cents = [math.floor(100 * amount) for amount in dollars]
    spare = round(100 * math.fsum(dollars)) - sum(cents)
    for position in sorted(range(len(cents)), key=lambda i: cents[i] - 100 * dollars[i])[:spare]:
        cents[position] += 1
    return [amount / 100 for amount in cents]
