"""The backtest of weights as they would be traded: sized, managed and capped, on the simulator."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Dates, Floats, Horizon
from rdco_assets.data.surface import Surface
from rdco_assets.engine.schedule import check_start, schedule_of
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import STARTING_CASH
from rdco_assets.execution.broker import SimulatedAccount
from rdco_assets.execution.corporate_actions import scaled
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.planner import plan_day
from rdco_assets.execution.settlement import settle
from rdco_assets.execution.simulator import Simulator
from rdco_assets.sizing import kill_switch
from rdco_assets.sizing.book import Book, BookSleeve, Bound, Cause, Mandate
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal
from rdco_assets.sizing.view import Gauges

# The owner is taken to resume this many sessions after the kill switch fires.
HALT_BARS = 21
# Split-adjusted prices can be far under any that was quoted, where a cent's rounding would be a large cost.
LEAST_PRICE = 10.0
MANDATE = "backtest"


@dataclass(frozen=True, eq=False)
class AsTraded:
    """Each array has one entry for each scored bar of the surface."""

    dates: Dates

    returns: Floats
    """Of the whole account: net of costs, with interest and dividends, before tax."""

    signal_returns: Floats
    """As in `Profit`. Drift is measured on these."""

    exposure: Floats
    """The share of equity that is invested at the close."""

    fills: tuple[Fill, ...]

    bounds: Mapping[Bound, int]
    """How often each limit set the size of a trade, or refused one."""

    causes: Mapping[Cause, int]
    """The orders placed for each cause. One that is repriced counts again."""

    halts: int


def backtest_as_traded(
    surface: Surface,
    weights: Floats,
    horizon: Horizon,
    sleeve: BookSleeve,
    settings: SizingSettings,
    engine: EngineSettings,
    *,
    benchmark: str | None = None,
    cash: float = STARTING_CASH,
    confirmations: NDArray[np.bool_] | None = None,
) -> AsTraded:
    """Trades `weights`, as `simulate` takes them, for one mandate that has the account to itself.

    A thesis exits on the bars where all its weights are zero, and adds on those that `confirmations` marks.
    """
    tape, start = surface.tape, surface.start
    check_start(tape, start)
    if weights.shape != tape.close.shape:
        raise ValueError(f"weights must have the tape's shape {tape.close.shape}, not {weights.shape}.")
    scales = _price_scales(tape)
    gauges = Gauges(scaled(tape, scales), settings, benchmark)
    symbols, last_bars = np.array(tape.symbols, dtype=object), schedule_of(tape).last_bars
    wanted, members = weights > 0, surface.market.inputs.members > 0

    mandate = Mandate(id=MANDATE, sleeve=sleeve, origin="deployed", horizon=horizon)
    book = Book.open(MANDATE, gauges.days[start - 1], cash, [mandate])
    broker = Simulator(SimulatedAccount(day=book.settled_on, cash=cash), engine)
    rows, fills = [(cash, 0.0, 0.0)], list[Fill]()
    bounds, causes, halted_at = Counter[Bound](), Counter[Cause](), list[int]()
    confirmed_on: date | None = None
    for bar in range(start - 1, len(tape.dates)):
        view = gauges.view(bar, barred=set(symbols[~members[bar]]), delisted=set(symbols[last_bars < bar]))
        if bar >= start:
            settled = settle(book, broker.run_session(view), view, engine, simulated=True)
            book, profit = settled.book, settled.profits[0]
            rows.append((book.cash + profit.value, profit.value, profit.signal_return))
            fills += settled.fills
        if book.halted and bar >= halted_at[-1] + HALT_BARS:
            book = kill_switch.resume(book)

        today = dict(zip(symbols[wanted[bar]], weights[bar][wanted[bar]].tolist(), strict=True))
        confirmed_on = view.day if confirmations is not None and confirmations[bar] else confirmed_on
        plan = plan_day(
            book, view, {MANDATE: Signal(today, exit=not today, confirmed_on=confirmed_on)}, settings, engine
        )
        book = plan.book
        for order in plan.orders:
            broker.send(order)
        if plan.killed:
            halted_at.append(bar)
        for target in plan.targets:
            if target.cause and target.bound:
                bounds[target.bound] += 1
            if target.cause and target.wanted != target.held:
                causes[target.cause] += 1

    equity, invested, signal_returns = np.array(rows).T
    returns = np.divide(equity[1:], equity[:-1], out=np.ones(len(rows) - 1), where=equity[:-1] > 0) - 1
    exposure = np.divide(invested, equity, out=np.zeros(len(rows)), where=equity > 0)
    scale = dict(zip(tape.symbols, scales.tolist(), strict=True))
    fills = [replace(f, quantity=f.quantity * scale[f.symbol], price=f.price / scale[f.symbol]) for f in fills]
    tallies = dict(bounds.most_common()), dict(causes.most_common())
    return AsTraded(
        surface.scored_dates, returns, signal_returns[1:], exposure[1:], tuple(fills), *tallies, len(halted_at)
    )


def _price_scales(tape: Tape) -> Floats:
    """The power of ten that lifts each symbol's lowest close to `LEAST_PRICE`."""
    lowest = np.fmin.reduce(tape.close, axis=0, initial=LEAST_PRICE)
    scales: Floats = 10 ** np.ceil(np.log10(LEAST_PRICE / lowest))
    return scales
