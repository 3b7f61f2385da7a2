"""One backtest: weights in, net returns out. `docs/engine.md` gives the rules."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.engine.schedule import Timing, check_start, decision_days, schedule_of
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.tax import tax_drag

# Shares are fractional and costs proportional, so returns do not depend on this.
STARTING_CASH = 100_000.0
BASIS_POINT = 1e-4

_checked: WeakKeyDictionary[Tape, tuple[NDArray[Any], ...]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Backtest:
    """What one account did over the bars from `start` on."""

    returns: Floats
    """Daily, net of costs, with interest and dividends, before tax."""

    fills: int
    """Buys and sells, forced sales included."""

    turnover: float
    """Value bought plus value sold, over the previous close's equity, per year."""

    exposure: float
    """The mean share of equity that is invested at the close."""

    tax_drag: float
    """Annual growth before tax less annual growth after it, with everything sold at the last close."""


@dataclass(frozen=True, eq=False)
class _Run:
    """What the kernel wrote, as it describes it."""

    returns: Floats
    income: Floats
    journal: Floats
    fills: int
    turnover: float
    exposure: float


@dataclass(frozen=True, eq=False)
class Statement:
    """Everything that moved an account of `STARTING_CASH`. All arrays but `income` have one entry per fill."""

    income: Floats
    """Interest plus dividends on each bar from `start` on."""

    bars: NDArray[np.int64]
    """Rows of the tape."""

    columns: NDArray[np.int64]
    quantities: Floats
    """Shares; negative for a sale."""

    prices: Floats
    fees: Floats


def simulate(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> Backtest:
    """Trades `weights` (dates by symbols, row t decided at close t, NaN for zero) over the bars from `start` on.

    The account is all cash at the close of bar `start - 1`, where it takes its first decision whatever the horizon.
    `horizon` is a name, or a boolean for each bar that marks the decision days.
    """
    run = _run(tape, weights, horizon, settings, start, keep_journal=settings.tax.account == "taxable")
    bars = len(run.returns)
    drag = tax_drag(tape, settings.tax, start, STARTING_CASH, run.returns, run.income, run.journal)
    return Backtest(run.returns, run.fills, run.turnover * BARS_PER_YEAR / bars, run.exposure / bars, drag)


def statement(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> Statement:
    """The fills and income behind `simulate`, in the order they happened."""
    run = _run(tape, weights, horizon, settings, start, keep_journal=True)
    bars, columns, quantities, prices, fees = run.journal.T.copy()
    return Statement(run.income, bars.astype(np.int64), columns.astype(np.int64), quantities, prices, fees)


def _run(
    tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int, keep_journal: bool
) -> _Run:
    check_start(tape, start)
    tables = _tables(tape)
    if weights.shape != tape.close.shape:
        raise ValueError(f"weights must have the tape's shape {tape.close.shape}, not {weights.shape}.")
    deciding = decision_days(tape, horizon)
    from rdco_assets.engine.kernel import run_bars

    bars = len(tape.dates) - start
    returns, income = np.empty(bars), np.empty(bars)
    # A symbol fills at most once a bar, and rows that are never written take no memory.
    journal = np.empty((bars * len(tape.symbols) if keep_journal else 0, 5))
    decisions = (deciding, np.asarray(weights, dtype=np.float64), start, STARTING_CASH)
    rules = (
        settings.cost_bps * BASIS_POINT,
        settings.limit_offset_bps * BASIS_POINT,
        settings.band,
        settings.delisting_haircut,
    )
    fills, turnover, exposure = run_bars((*tables, *decisions, *rules, returns, income, journal))
    return _Run(returns, income, journal[:fills], fills, turnover, exposure)


def _tables(tape: Tape) -> tuple[NDArray[Any], ...]:
    """The tape as the compiled loop takes it, checked once: the loop would read past the end of a short array."""
    if (tables := _checked.get(tape)) is None:
        shape, schedule = (len(tape.dates), len(tape.symbols)), schedule_of(tape)
        prices = (tape.open, tape.high, tape.low, tape.close, tape.dividend)
        if any(table.shape != shape for table in (*prices, schedule.buyable)) or tape.cash_rate.shape != shape[:1]:
            raise ValueError(f"The tape's arrays do not all match its {shape[0]} dates and {shape[1]} symbols.")
        packed = (np.ascontiguousarray(array, dtype=np.float64) for array in (*prices, tape.cash_rate))
        tables = _checked[tape] = (*packed, schedule.last_bars, schedule.buyable)
    return tables
