"""Rolls each session's profits up by mandate.

There is one basis: a share counts from its price when it came into the book, whether it was bought or adopted. One that
leaves without a sale, by `retire --keep-shares` or `resolve`, counts as sold at that day's close.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.execution.netting import Fill
from rdco_assets.execution.settlement import CASH, Profit
from rdco_assets.sizing.book import Book, Holding
from rdco_assets.sizing.capital import capitals

TOTAL = "(total)"
BASIS = (
    "Profit is realised + unrealised + income - fees. Adopted shares count from their price at adoption, and shares "
    "that leave unsold are realised at that day's close."
)


@dataclass(frozen=True)
class Attribution:
    """Dollars, in whole cents. `pnl` = `realised` + `unrealised` + `income` - `fees`. The fields are CSV columns.

    `value` is what the book holds now, so the rows' values add up to its equity.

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

    time_weighted_return: float | None = None
    """`return_on_capital`, or for a mandate with no capital, the same on the dollars that it had invested."""

    realised_over_cost: float = 0.0
    unrealised_over_cost: float = 0.0
    """As tax sees them: from what the lots cost, gains from before an adoption included."""


def roll_up(profits: Iterable[Profit], fills: Sequence[Fill], book: Book) -> list[Attribution]:
    """One row for each mandate, and for cash, best first. They add up to the book's profit and equity, to the cent."""
    groups = defaultdict(list)
    for profit in sorted(profits, key=lambda profit: (profit.day, profit.mandate)):
        groups[profit.mandate].append(profit)
    held = defaultdict(list)
    for holding in (holding for holding in book.holdings if holding.lots):
        held[holding.mandate].append(holding)
    for mandate in (*held, *(mandate.id for mandate in book.mandates if not mandate.retired), CASH):
        groups.setdefault(mandate, [Profit(book.settled_on, mandate, 0.0)])  # It has had no session yet.

    totals = _in_cents([math.fsum(profit.pnl for profit in rows) for rows in groups.values()])
    values = _in_cents([book.cash if key == CASH else math.fsum(h.value for h in held[key]) for key in groups])
    capital = capitals(book)
    attributions = [
        _attribution(rows, [fill for fill in fills if fill.mandate == key], held[key], pnl, value, capital.get(key))
        for (key, rows), pnl, value in zip(groups.items(), totals, values, strict=True)
    ]
    return sorted(attributions, key=lambda row: (row.mandate == CASH, -row.pnl))


def total_row(rows: Sequence[Attribution], account_return: float | None) -> Attribution:
    def added(column: str) -> float:
        return round(math.fsum(getattr(row, column) for row in rows), 2) + 0.0

    return Attribution(
        mandate=TOTAL,
        first_day=min(row.first_day for row in rows),
        last_day=max(row.last_day for row in rows),
        pnl=added("pnl"),
        realised=added("realised"),
        unrealised=added("unrealised"),
        income=added("income"),
        fees=added("fees"),
        value=added("value"),
        time_weighted_return=account_return,
        realised_over_cost=added("realised_over_cost"),
        unrealised_over_cost=added("unrealised_over_cost"),
    )


def compounded(returns: Sequence[float]) -> float | None:
    """To a millionth, or None if there are none."""
    return round(math.prod(1 + value for value in returns) - 1, 6) + 0.0 if returns else None


def _attribution(
    rows: list[Profit], fills: list[Fill], held: list[Holding], pnl: float, value: float, capital: float | None
) -> Attribution:
    income, fees = math.fsum(row.income for row in rows), math.fsum(row.fees for row in rows)
    gain = math.fsum(row.pnl for row in rows) - income + fees
    open_gain = math.fsum(holding.value for holding in held) - _basis(held, fills, gain)
    realised, unrealised, income, fees = _in_cents([gain - open_gain, open_gain, income, -fees], pnl)
    on_capital = compounded([row.pnl / row.capital for row in rows if row.capital])
    over_cost = math.fsum(lot.quantity * (holding.mark - lot.price) for holding in held for lot in holding.lots)
    return Attribution(
        mandate=rows[0].mandate,
        first_day=rows[0].day,
        last_day=rows[-1].day,
        pnl=pnl,
        realised=realised,
        unrealised=unrealised,
        income=income,
        fees=0.0 - fees,
        value=value,
        capital=None if capital is None else round(capital, 2),
        return_on_capital=on_capital,
        time_weighted_return=_return_on_holdings(rows, fills) if on_capital is None else on_capital,
        realised_over_cost=round(math.fsum(row.realised for row in rows), 2) + 0.0,
        unrealised_over_cost=round(over_cost, 2) + 0.0,
    )


def _basis(held: list[Holding], fills: list[Fill], gain: float) -> float:
    """What a mandate's shares were worth when they came into the book. `gain` is all that prices have earned it.

    A book from an earlier release has adopted lots with no `transfer_price`. They take the mean price of the shares
    that came in without a trade, which follows from the gain and the fills.
    """
    purchases = {(fill.symbol, fill.day) for fill in fills if fill.quantity > 0}
    lots = [(lot, (holding.symbol, lot.bought_on) in purchases) for holding in held for lot in holding.lots]
    priced = [lot for lot, is_bought in lots if is_bought or lot.transfer_price is not None]
    unpriced = [lot for lot, is_bought in lots if not is_bought and lot.transfer_price is None]
    known = math.fsum(lot.quantity * lot.basis for lot in priced)
    if not unpriced:
        return known
    transferred = [lot for lot in priced if lot.transfer_price is not None]
    dollars_in = math.fsum(holding.value for holding in held) - gain - math.fsum(f.quantity * f.price for f in fills)
    shares_in = math.fsum(holding.quantity for holding in held) - math.fsum(fill.quantity for fill in fills)
    dollars_in -= math.fsum(lot.quantity * lot.basis for lot in transferred)
    shares_in -= math.fsum(lot.quantity for lot in transferred)
    left = math.fsum(lot.quantity for lot in unpriced)
    return known + dollars_in * left / max(shares_in, left)


def _return_on_holdings(rows: list[Profit], fills: list[Fill]) -> float | None:
    """Each session's profit over its opening value and purchases, compounded."""
    proceeds: dict[date, float] = defaultdict(float)
    for fill in (fill for fill in fills if fill.quantity < 0):
        proceeds[fill.day] -= fill.quantity * fill.price
    invested = [(row, row.value + proceeds[row.day] - (row.pnl - row.income + row.fees)) for row in rows]
    return compounded([row.pnl / dollars for row, dollars in invested if dollars > 0.005 and row.mandate != CASH])


def _in_cents(dollars: list[float], total: float | None = None) -> list[float]:
    """Rounds by largest remainder, so that the amounts add up to their rounded sum, or to a `total` a cent off it."""
    exact = [round(100 * amount, 4) for amount in dollars]
    cents = [math.floor(amount) for amount in exact]
    spare = round(100 * (math.fsum(dollars) if total is None else total)) - sum(cents)
    for position in sorted(range(len(cents)), key=lambda i: cents[i] - exact[i])[: max(spare, 0)]:
        cents[position] += 1
    return [amount / 100 for amount in cents]
