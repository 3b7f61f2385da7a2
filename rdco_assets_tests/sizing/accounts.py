"""A book and the simulator, stepped through a tape in the order that trading uses."""

from dataclasses import replace

import numpy as np

from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.broker import SimulatedAccount
from rdco_assets.execution.planner import plan_day
from rdco_assets.execution.settlement import settle
from rdco_assets.execution.simulator import Simulator
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Book, Following, Lot, Mandate
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal
from rdco_assets.sizing.view import Gauges
from rdco_assets_tests.engine.markets import table, tape_of

FREE = EngineSettings(cost_bps=0)
# The last bar of the history that `tape_after` puts first. It is a Monday.
TODAY = 30
NO_CAPS = {"r_dollars": 1e9, "heat_cap": 1.0}


def tape_after(*closes, atr=2.0, swing=0.001, apart=False):
    """Each symbol's closes from `TODAY` on, after a history that swings gently. Bars open at the last close.

    Every true range is `atr`, or the move if that is larger. The histories move as one unless `apart`.
    """
    future = table(list(zip(*closes, strict=True)))
    periods = 2 ** np.arange(len(closes)) if apart else np.ones(len(closes), dtype=int)
    rising = (TODAY - np.arange(TODAY))[:, None] // periods % 2
    close = np.vstack([future[0] * (1 + swing * rising), future])
    opening = np.vstack([close[:1], close[:-1]])
    wick = np.maximum(atr - np.abs(close - opening), 0.002) / 2
    high, low = np.maximum(opening, close) + wick, np.minimum(opening, close) - wick
    return replace(tape_of(close, open=opening, high=high, low=low), symbols=tuple("ABCDEFG"[: len(closes)]))


def strategy(id="s", sleeve="satellite", origin="deployed", **more):
    return Mandate(id=id, sleeve=sleeve, origin=origin, **more)


def followed(id="s", capital=10_000.0, band=0.2, offset=0.0, **more):
    return strategy(id, capital=capital, following=Following(band=band, limit_offset_bps=offset), **more)


def weights(**by_symbol):
    return Signal(by_symbol)


class Account:
    def __init__(self, tape, *mandates, cash=100_000.0, engine=FREE, benchmark=None, bar=TODAY, **settings):
        self.settings, self.engine, self.rule = SizingSettings(**settings), engine, bar
        self.gauges = Gauges(tape, self.settings, benchmark)
        self.view = self.gauges.view(bar)
        self.book = Book.open("test", self.view.day, cash, mandates or [strategy()])
        self.broker = Simulator(SimulatedAccount(day=self.view.day, cash=cash), engine)
        self.profits, self.fills = [], []

    def deposit(self, cash):
        self.broker = Simulator(self.broker.state.but(cash=self.broker.state.cash + cash), self.engine)
        self.book = changes.restate_cash(self.book, self.book.cash + cash)

    def adopt(self, mandate, symbol, quantity, cost=None):
        price = self.view.quote(symbol).price
        lot = Lot(bought_on=self.gauges.days[0], quantity=quantity, price=cost or price)
        self.book = changes.adopt(self.book, mandate, symbol, [lot], price)
        self.broker.transfer(symbol, quantity)
        return self

    def plan(self, **signals):
        plan = plan_day(self.book, self.view, signals, self.settings, self.engine)
        self.book = plan.book
        for order in plan.orders:
            assert self.broker.send(order).state == "open"
        return plan

    def next_session(self, **restrictions):
        self.rule += 1
        self.view = self.gauges.view(self.rule, **restrictions)
        self.book = self.broker.fund(self.book, self.view)
        settled = settle(self.book, self.broker.run_session(self.view), self.view, self.engine, simulated=True)
        self.book = settled.book
        self.profits += settled.profits
        self.fills += settled.fills
        return settled

    def days(self, count, **signals):
        """Plans and settles this many days, and returns the plans."""
        plans = []
        for _ in range(count):
            plans.append(self.plan(**signals))
            self.next_session()
        return plans

    def held(self, mandate, symbol):
        return sum(h.quantity for h in self.book.holdings if (h.mandate, h.symbol) == (mandate, symbol))


def orders_of(plan):
    return [(order.side, order.symbol, round(order.quantity, 4), order.limit) for order in plan.orders]
