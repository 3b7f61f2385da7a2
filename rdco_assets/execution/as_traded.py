"""The backtest of weights as they would be traded, by either sizing method, on the simulator."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Dates, Floats, Horizon
from rdco_assets.data.surface import Surface
from rdco_assets.engine.schedule import check_start, decision_days, schedule_of
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import STARTING_CASH
from rdco_assets.execution.broker import SimulatedAccount
from rdco_assets.execution.corporate_actions import scaled
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.planner import plan_day
from rdco_assets.execution.settlement import settle
from rdco_assets.execution.simulator import Simulator
from rdco_assets.sizing import changes, kill_switch
from rdco_assets.sizing.book import Book, BookSleeve, Bound, Cause, Following, Mandate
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
    """On the mandate's capital, or with none the whole account: net of costs, with income, before tax."""

    signal_returns: Floats
    """As in `Profit`. Drift is measured on these."""

    exposure: Floats
    """The share of that which is invested at the close."""

    fills: tuple[Fill, ...]

    bounds: Mapping[Bound, int]
    """How often each limit set the size of a trade or refused one. For a followed mandate, the days that it bound."""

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
    capital: float | None = None,
    following: Following | None = None,
    confirmations: NDArray[np.bool_] | None = None,
) -> AsTraded:
    """Trades `weights`, as `simulate` takes them, for one mandate that has the account to itself.

    A thesis exits on the bars where all its weights are zero, and adds on those that `confirmations` marks.

    Decades of profit would make any cap in dollars bind. So with `capital`, each year starts afresh: the rest of the
    account and the R caps are put back in the proportion to the capital that they had at the start.
    """
    tape, start = surface.tape, surface.start
    check_start(tape, start)
    if weights.shape != tape.close.shape:
        raise ValueError(f"weights must have the tape's shape {tape.close.shape}, not {weights.shape}.")
    scales = _price_scales(tape)
    gauges = Gauges(scaled(tape, scales), settings, benchmark)
    symbols, last_bars = np.array(tape.symbols, dtype=object), schedule_of(tape).last_bars
    wanted, members = weights > 0, surface.market.inputs.members > 0
    all_members, first_to_end = np.all(members, axis=1), int(last_bars.min())

    mandate = Mandate(
        id=MANDATE, sleeve=sleeve, origin="deployed", horizon=horizon, capital=capital, following=following
    )
    book = Book.open(MANDATE, gauges.days[start - 1], cash, [mandate])
    broker = Simulator(SimulatedAccount(day=book.settled_on, cash=cash), engine)
    rows, fills, r_dollars = list[tuple[float, float, float, float]](), list[Fill](), settings.r_dollars
    decided = standing_rows(tape, horizon, start) if following else np.arange(len(tape.dates))
    bounds, causes, halted_at = Counter[Bound](), Counter[Cause](), list[int]()
    confirmed_on: date | None = None
    for bar in range(start - 1, len(tape.dates)):
        barred = () if all_members[bar] else set(symbols[~members[bar]])
        view = gauges.view(bar, barred=barred, delisted=set(symbols[last_bars < bar]) if first_to_end < bar else ())
        if bar >= start:
            opening, book = _worth(book), broker.fund(book, view)
            settled = settle(book, broker.run_session(view), view, engine, simulated=True)
            book, profit = settled.book, settled.profits[0]
            rows.append((opening, _worth(book), profit.value, profit.signal_return))
            fills += settled.fills
            if capital and view.day.year != gauges.days[bar - 1].year and (growth := _worth(book) / capital) > 0:
                book = changes.restate_cash(book, book.cash + cash * growth - book.equity)
                broker = Simulator(broker.state.but(cash=book.cash), engine)
                settings = settings.model_copy(update={"r_dollars": r_dollars * growth})
        if book.halted and bar >= halted_at[-1] + HALT_BARS:
            book = kill_switch.resume(book)

        row = decided[bar]
        today = dict(zip(symbols[wanted[row]], weights[row][wanted[row]].tolist(), strict=True))
        confirmed_on = view.day if confirmations is not None and confirmations[bar] else confirmed_on
        plan = plan_day(
            book, view, {MANDATE: Signal(today, exit=not today, confirmed_on=confirmed_on)}, settings, engine
        )
        book = plan.book
        for order in plan.orders:
            broker.send(order)
        if plan.killed:
            halted_at.append(bar)
        if (scaled_by := plan.scales.get(MANDATE)) and bar + 1 < len(tape.dates):  # The last plan is for after TRAIN.
            bounds.update(list(scaled_by))
        for target in plan.targets:
            if target.cause and target.bound and not following:
                bounds[target.bound] += 1
            if target.cause and target.wanted != target.held:
                causes[target.cause] += 1

    openings, closings, invested, signal_returns = np.array(rows).T
    returns = np.divide(closings, openings, out=np.ones(len(rows)), where=openings > 0) - 1
    exposure = np.divide(invested, closings, out=np.zeros(len(rows)), where=closings > 0)
    scale = dict(zip(tape.symbols, scales.tolist(), strict=True))
    fills = [replace(f, quantity=f.quantity * scale[f.symbol], price=f.price / scale[f.symbol]) for f in fills]
    tallies = dict(bounds.most_common()), dict(causes.most_common())
    return AsTraded(surface.scored_dates, returns, signal_returns, exposure, tuple(fills), *tallies, len(halted_at))


def standing_rows(tape: Tape, horizon: Horizon, start: int) -> NDArray[np.intp]:
    """For each bar, the newest decision day up to it. The bar before `start` is one whatever the horizon."""
    deciding = decision_days(tape, horizon)
    deciding[start - 1] = True
    return np.maximum.accumulate(np.where(deciding, np.arange(len(deciding)), 0))


def _worth(book: Book) -> float:
    [mandate] = book.mandates
    return book.equity if mandate.capital is None else mandate.capital


def _price_scales(tape: Tape) -> Floats:
    """The power of ten that lifts each symbol's lowest close to `LEAST_PRICE`."""
    lowest = np.fmin.reduce(tape.close, axis=0, initial=LEAST_PRICE)
    scales: Floats = 10 ** np.ceil(np.log10(LEAST_PRICE / lowest))
    return scales
