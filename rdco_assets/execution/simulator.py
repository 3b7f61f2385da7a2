"""The built-in broker. It keeps its own count of cash and shares, so reconciling a book with it is a real check."""

import math
from dataclasses import replace

from rdco_assets.core.errors import RefusedError
from rdco_assets.engine.fills import BUY, SELL, fill_price
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.execution.broker import Broker, BrokerAccount, SimulatedAccount
from rdco_assets.execution.funding import funded
from rdco_assets.execution.orders import Order, OrderReport, is_placeable
from rdco_assets.execution.settlement import delisting_price
from rdco_assets.sizing.book import SHARE_DECIMALS, Book, shares
from rdco_assets.sizing.view import View

# Sums of dollars that differ by no more than this are equal.
CASH_TOLERANCE = 1e-6


class Simulator(Broker):
    """It starts from a stored account. `state` is the account to store afterwards."""

    applies_corporate_actions = True

    def __init__(self, state: SimulatedAccount, engine: EngineSettings) -> None:
        self._engine, self._cost = engine, engine.cost_bps * BASIS_POINT
        self._day, self._cash, self._positions = state.day, state.cash, dict(state.positions)
        self._open = {order.client_id: order for order in state.open_orders}
        self._ended = {report.client_id: report for report in state.reports}
        self._funded: dict[str, float] = {}

    @property
    def state(self) -> SimulatedAccount:
        orders, reports = tuple(self._open.values()), tuple(self._ended.values())
        return SimulatedAccount(
            day=self._day, cash=self._cash, positions=self._positions, open_orders=orders, reports=reports
        )

    def account(self) -> BrokerAccount:
        return BrokerAccount(self._cash, dict(self._positions))

    def send(self, order: Order) -> OrderReport:
        if known := self.report(order.client_id):
            return known
        if refusal := self._refusal(order):
            return self._end(OrderReport(order.client_id, "rejected", detail=refusal))
        self._open[order.client_id] = order
        return OrderReport(order.client_id, "open", detail="accepted")

    def report(self, client_id: str) -> OrderReport | None:
        return (
            OrderReport(client_id, "open", detail="accepted") if client_id in self._open else self._ended.get(client_id)
        )

    def cancel(self, client_id: str) -> OrderReport | None:
        if self._open.pop(client_id, None):
            return self._end(OrderReport(client_id, "done", detail="canceled"))
        return self.report(client_id)

    def transfer(self, symbol: str, quantity: float) -> None:
        """Moves shares in from elsewhere, or out with a negative count."""
        if not 0 <= shares(self._positions.get(symbol, 0.0) + quantity) < math.inf:
            raise RefusedError(f"The simulated account does not hold {-quantity:g} shares of {symbol} to move out.")
        self._move(symbol, quantity)

    def split(self, symbol: str, ratio: float) -> None:
        """Each share becomes `ratio` shares, in the position and in open orders."""
        if not 0 < ratio < math.inf:
            raise RefusedError("A split's ratio must be a positive number.")
        if symbol in self._positions:
            self._positions[symbol] = shares(self._positions[symbol] * ratio)
        for order in list(self._open.values()):
            if order.symbol == symbol:
                quantity, limit = shares(order.quantity * ratio), order.limit / ratio
                self._open[order.client_id] = replace(order, quantity=quantity, limit=limit)

    def fund(self, book: Book, view: View) -> Book:
        """The next `run_session` fills no more of a contingent purchase than the returned book's legs ask for."""
        contingent = [order.symbol for order in self._open.values() if order.contingent]
        if not contingent:
            return book
        whole_fills = {
            order.symbol: OrderReport(
                order.client_id, "done", order.quantity, price, order.quantity * price * self._cost
            )
            for order in self._open.values()
            if not math.isnan(price := _price(order, view))
        }
        book = funded(book, whole_fills, view, self._engine)
        self._funded = {s: shares(sum([leg.quantity for leg in book.legs if leg.symbol == s])) for s in contingent}
        return book

    def run_session(self, view: View) -> dict[str, OrderReport]:
        """Pays income, fills or expires every open order, and sells what is delisted. Returns the reports by symbol."""
        if view.day <= self._day:
            raise RefusedError(f"The simulator has already reached {view.day}, and a session is run only once.")
        last_prices = {s: delisting_price(view, s, self._engine) for s in self._positions if s in view.delisted}
        self._day, self._ended = view.day, {}
        self._cash += self._cash * view.cash_rate
        self._cash += sum([held * view.quote(symbol).dividend for symbol, held in self._positions.items()])
        reports = self._fill_all("sell", view)
        for symbol, price in last_prices.items():
            self._trade(symbol, -self._positions.get(symbol, 0.0), price)
        reports |= self._fill_all("buy", view)
        self._open, self._funded = {}, {}
        return reports

    def _fill_all(self, side: str, view: View) -> dict[str, OrderReport]:
        orders = [order for order in self._open.values() if order.side == side]
        return {order.symbol: self._end(self._fill(order, view)) for order in orders}

    def _refusal(self, order: Order) -> str | None:
        if order.decided_on < self._day:
            return "its session is over"
        if not is_placeable(order.side, order.quantity, order.limit):
            return "the order is too small"
        if any(other.symbol == order.symbol for other in self._open.values()):
            return "the symbol already has an open order"
        if order.side == "sell":
            return "insufficient shares" if order.quantity > self._positions.get(order.symbol, 0.0) else None
        if order.contingent:
            return None
        buys = [other for other in (*self._open.values(), order) if other.side == "buy" and not other.contingent]
        reserved = sum([other.quantity * other.limit for other in buys])
        return "insufficient cash" if reserved * (1 + self._cost) > self._cash + CASH_TOLERANCE else None

    def _fill(self, order: Order, view: View) -> OrderReport:
        side, price = BUY if order.side == "buy" else SELL, _price(order, view)
        most = self._funded.get(order.symbol, math.inf) if side == BUY else self._positions.get(order.symbol, 0.0)
        quantity = max(min(order.quantity, most), 0.0)
        if side == BUY and quantity * price * (1 + self._cost) > self._cash + CASH_TOLERANCE:
            # A close-only bar can fill above the limit.
            affordable = max(self._cash, 0.0) / (price * (1 + self._cost))
            quantity = math.floor(affordable * 10**SHARE_DECIMALS) / 10**SHARE_DECIMALS
        if math.isnan(price) or not quantity:
            return OrderReport(order.client_id, "done", detail="expired")
        fee = self._trade(order.symbol, side * quantity, price)
        return OrderReport(
            order.client_id, "done", quantity, price, fee, "filled" if quantity == order.quantity else "expired"
        )

    def _trade(self, symbol: str, quantity: float, price: float) -> float:
        fee = abs(quantity) * price * self._cost
        self._cash -= quantity * price + fee
        self._move(symbol, quantity)
        return fee

    def _move(self, symbol: str, quantity: float) -> None:
        if held := shares(self._positions.pop(symbol, 0.0) + quantity):
            self._positions[symbol] = held

    def _end(self, report: OrderReport) -> OrderReport:
        self._ended[report.client_id] = report
        return report


def _price(order: Order, view: View) -> float:
    """What the order fills at, or NaN. A price that is too doubtful to be a mark is no fill either."""
    side, quote = BUY if order.side == "buy" else SELL, view.quote(order.symbol)
    if not quote.tradable or order.symbol in view.frozen:
        return math.nan
    return fill_price(
        side, order.limit, _quoted_open(side, order.limit, quote.open), quote.high, quote.low, quote.close
    )


def _quoted_open(side: int, limit: float, open_: float) -> float:
    """An open that misses the limit by less than a tick is a tie.

    Adjusted and synthetic prices lie between ticks, and limits do not. Without this, a bar that opens at the last
    close would fill only the orders that then lose.
    """
    tick = 0.01 if limit >= 1 else 0.0001
    return limit if 0 < side * (open_ - limit) < 0.99 * tick else open_
