"""Books one session: fills, lots, income, marks, and each mandate's profit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import NamedTuple

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.execution import wash_warnings
from rdco_assets.execution.activities import FeeBases, divided, fee_bases
from rdco_assets.execution.broker import Activity
from rdco_assets.execution.netting import Fill, allocate, by_symbol
from rdco_assets.execution.orders import OrderReport
from rdco_assets.sizing.book import Book, Holding, Loss, Lot, Mandate, shares
from rdco_assets.sizing.capital import capital_at_work, equal_part
from rdco_assets.sizing.view import View

# The owner of the row that holds the interest on cash, and the fees and income that are no mandate's.
CASH = "(cash)"


@dataclass(frozen=True)
class Profit:
    """One mandate's session, in dollars and unrounded."""

    day: date
    mandate: str

    pnl: float
    """Net of `fees`, and with `income`: dividends, and interest on its own capital or on the `CASH` row the rest."""

    realised: float = 0.0
    """Proceeds less the cost of the lots sold, before fees."""

    income: float = 0.0
    fees: float = 0.0

    value: float = 0.0
    """At the close. A day's values add up to the book's equity."""

    signal_return: float = 0.0
    """Its return over cash at full size, dividends included, which sizes and caps do not move.

    If it is managed, that is the sum of each holding's times its weight.
    """

    capital: float | None = None
    """A strategy's `capital_at_work` at the close before. `pnl` over it is the session's return."""


class _Part(NamedTuple):
    """One holding's session. `over_cash` is its gain in dollars, with dividends whether or not the broker pays them."""

    pnl: float
    realised: float = 0.0
    income: float = 0.0
    fees: float = 0.0
    opening: float = 0.0
    value: float = 0.0
    over_cash: float = 0.0
    signal_return: float = 0.0


@dataclass(frozen=True)
class Settlement:
    book: Book
    fills: tuple[Fill, ...]
    profits: tuple[Profit, ...]


def settle(
    book: Book,
    reports: Mapping[str, OrderReport],
    view: View,
    engine: EngineSettings,
    *,
    simulated: bool,
    activities: Sequence[Activity] = (),
    earlier_bases: FeeBases | None = None,
) -> Settlement:
    """The book at the close of `view.day`. `reports` are of the last plan's orders, by symbol; none means no fill.

    Only on the simulator do dividends and interest arrive by themselves, and are delisted holdings sold. A real
    broker's fees and income come as `activities`.
    """
    _check(book, reports, view.day)
    fills = defaultdict(list)
    for symbol, legs in by_symbol(book.legs).items():
        for fill in allocate(legs, reports.get(symbol), view.day):
            fills[fill.mandate, symbol].append(fill)

    interest = book.cash * view.cash_rate if simulated else 0.0
    cash = book.cash + interest
    losses = [loss for loss in book.losses if view.day - loss.sold_on <= wash_warnings.WINDOW]
    holdings, parts = [], defaultdict(list)
    for holding in book.holdings:
        trades = fills.get((holding.mandate, holding.symbol), [])
        if holding.lots or trades:
            if simulated and holding.symbol in view.delisted:
                trades = fills[holding.mandate, holding.symbol] = [
                    *trades,
                    *delisting_sale(holding, trades, view, engine),
                ]
            holding, flow, part = _session(holding, trades, view, simulated, losses)
            cash += flow
            parts[holding.mandate].append(part)
        holdings.append(holding)

    bases = {**(earlier_bases or {}), **fee_bases(chain(*fills.values()))} if activities else {}
    for activity in activities:
        cash += activity.amount
        for owner, dollars in (divided(activity, book, bases) or {CASH: activity.amount}).items():
            income, fees = (0.0, -dollars) if activity.kind == "fee" else (dollars, 0.0)
            parts[owner].append(_Part(dollars, income=income, fees=fees))

    profits, mandates, part_each = [], [], equal_part(book.mandates, book.equity)
    for mandate in book.mandates:
        if mandate.id in parts or not mandate.retired:
            held = sum([part.opening for part in parts[mandate.id]])
            capital = part_each if mandate.capital is None and mandate.is_strategy else mandate.capital
            capital = None if capital is None else capital_at_work(mandate, capital, held)
            has_cash = simulated and mandate.capital is not None and not mandate.retired
            earned = (capital - held) * view.cash_rate if capital and has_cash else 0.0
            profits.append(profit := _total(mandate, parts[mandate.id], earned, capital, view.day))
            interest -= earned
            if mandate.capital is not None and capital:
                mandate = mandate.but(capital=mandate.capital + profit.pnl * (mandate.capital / capital))
        mandates.append(mandate)
    equity = cash + sum(profit.value for profit in profits)
    income, fees = sum([part.income for part in parts[CASH]], interest), sum([part.fees for part in parts[CASH]], 0.0)
    profits.append(Profit(view.day, CASH, income - fees, income=income, fees=fees, value=cash))
    settled = book.but(
        settled_on=view.day,
        cash=cash,
        peak=max(book.peak, equity),
        mandates=tuple(mandates),
        holdings=tuple(holdings),
        legs=(),
        losses=tuple(losses),
    )
    return Settlement(settled, tuple(fill for trades in fills.values() for fill in trades), tuple(profits))


def _check(book: Book, reports: Mapping[str, OrderReport], day: date) -> None:
    if day <= max(book.settled_on, book.planned_on or book.settled_on):
        raise RefusedError(f"The book has already reached {day}, and a session is settled only once.")
    if still_open := [report.client_id for report in reports.values() if report.state == "open"]:
        raise RefusedError(f"{listed(still_open)} cannot be settled while open. Wait for the close, or cancel.")
    ordered = {leg.symbol for leg in book.legs}
    if strays := [r.client_id for symbol, r in reports.items() if r.filled_quantity and symbol not in ordered]:
        raise RefusedError(f"{listed(strays)} filled, but the book's last plan has no such order. Check the broker.")


def _total(mandate: Mandate, parts: Sequence[_Part], interest: float, capital: float | None, day: date) -> Profit:
    if mandate.following:
        at_work = max(mandate.following.scale * (capital or 0.0), sum([part.opening for part in parts]))
        signal_return = sum([part.over_cash for part in parts]) / at_work if at_work > 0 else 0.0
    else:
        signal_return = mandate.asked_exposure * sum([part.signal_return for part in parts])
    return Profit(
        day,
        mandate.id,
        pnl=sum([part.pnl for part in parts], interest),
        realised=sum([part.realised for part in parts], 0.0),
        income=sum([part.income for part in parts], interest),
        fees=sum([part.fees for part in parts], 0.0),
        value=sum([part.value for part in parts], 0.0),
        signal_return=signal_return,
        capital=capital,
    )


def delisting_sale(holding: Holding, trades: Sequence[Fill], view: View, engine: EngineSettings) -> list[Fill]:
    quantity = shares(holding.quantity + sum(trade.quantity for trade in trades))
    price = delisting_price(view, holding.symbol, engine)
    fee = quantity * price * engine.cost_bps * BASIS_POINT
    return [Fill(view.day, holding.mandate, holding.symbol, -quantity, price, fee, "delisting")] if quantity else []


def delisting_price(view: View, symbol: str, engine: EngineSettings) -> float:
    """The last price less the haircut, as in the engine."""
    price = view.quote(symbol).price
    if not price > 0:
        raise RefusedError(f"{symbol} is delisted and has no last price to be sold at. Import its bars.")
    return price * (1 - engine.delisting_haircut)


def _session(
    holding: Holding, trades: Sequence[Fill], view: View, simulated: bool, losses: list[Loss]
) -> tuple[Holding, float, _Part]:
    """The holding after the session, the cash that it brought in, and its own profit."""
    held, per_share = holding.quantity, view.quote(holding.symbol).dividend
    opening, dividends = held * holding.mark, held * per_share
    lots, spent, fees, realised = holding.lots, 0.0, 0.0, 0.0
    for trade in trades:
        spent, fees, held = spent + trade.quantity * trade.price, fees + trade.fee, shares(held + trade.quantity)
        if trade.quantity > 0:
            lots = (*lots, Lot(bought_on=view.day, quantity=trade.quantity, price=trade.price))
            continue
        lots, sold = _first_out(lots, -trade.quantity)
        realised += sum(lot.quantity * (trade.price - lot.price) for lot in sold)
        if trade.kind != "cross" and (losers := [lot for lot in sold if lot.price > trade.price]):
            quantity = shares(sum(lot.quantity for lot in losers))
            loss = sum(lot.quantity * (lot.price - trade.price) for lot in losers)
            losses.append(Loss(symbol=holding.symbol, sold_on=view.day, quantity=quantity, loss=loss))

    mark = view.price(holding.symbol, holding.mark if holding.lots else trades[-1].price)
    stop = holding.stop
    if stop and per_share:
        # The fall on an ex-date is no loss.
        stop = stop.but(
            price=max(stop.price - per_share, 0.0), entry=stop.entry - per_share, high=stop.high - per_share
        )
    value, income = held * mark, dividends if simulated else 0.0
    gain = value - opening - spent - fees
    at_work = opening + max(spent, 0.0)
    signal_return = holding.weight * ((gain + dividends) / at_work - view.cash_rate) if at_work > 0 else 0.0
    over_cash = gain + dividends - opening * view.cash_rate
    part = _Part(gain + income, realised, income, fees, opening, value, over_cash, signal_return)
    return holding.but(lots=lots, mark=mark, stop=stop), income - spent - fees, part


def _first_out(lots: tuple[Lot, ...], quantity: float) -> tuple[tuple[Lot, ...], list[Lot]]:
    """The lots that are left after selling the oldest shares, and those sold."""
    left, sold = [], []
    for lot in lots:
        taken = min(lot.quantity, quantity)
        quantity = shares(quantity - taken)
        if taken > 0:
            sold.append(lot.but(quantity=taken))
        if (rest := shares(lot.quantity - taken)) > 0:
            left.append(lot.but(quantity=rest) if taken else lot)
    return tuple(left), sold
