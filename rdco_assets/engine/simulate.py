"""One backtest: weights in, net returns out. `docs/engine.md` gives the rules."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats, Horizon
from rdco_assets.engine.schedule import schedule_of
from rdco_assets.engine.settings import EngineSettings

# Shares are fractional and costs proportional, so returns do not depend on this.
STARTING_CASH = 100_000.0
BASIS_POINT = 1e-4


@dataclass(frozen=True, eq=False)
class Backtest:
    """What one account did over the bars from `start` on."""

    returns: Floats
    """Daily, net of costs, with interest and dividends."""

    fills: int
    """Buys and sells, forced sales included."""

    turnover: float
    """Value bought plus value sold, over the previous close's equity, per year."""

    exposure: float
    """The mean share of equity that is invested at the close."""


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


def simulate(tape: Tape, weights: Floats, horizon: Horizon, settings: EngineSettings, start: int) -> Backtest:
    """Trades `weights` (dates by symbols, row t decided at close t, NaN for zero) over the bars from `start` on.

    The account is all cash at the close of bar `start - 1`, where it takes its first decision whatever the horizon.
    """
    return _run(tape, weights, horizon, settings, start, journal_rows=0)[0]


def statement(tape: Tape, weights: Floats, horizon: Horizon, settings: EngineSettings, start: int) -> Statement:
    """The fills and income behind `simulate`, in the order they happened."""
    fills = simulate(tape, weights, horizon, settings, start).fills
    _, income, journal = _run(tape, weights, horizon, settings, start, journal_rows=fills)
    bars, columns, quantities, prices, fees = journal.T
    return Statement(income, bars.astype(np.int64), columns.astype(np.int64), quantities, prices, fees)


def check_start(tape: Tape, start: int) -> None:
    """Refuses a window with no close to decide at or no bar to trade on."""
    if not 1 <= start < len(tape.dates):
        raise ValueError(f"start must lie between 1 and {len(tape.dates) - 1}, the tape's last bar, not {start}.")


def _run(
    tape: Tape, weights: Floats, horizon: Horizon, settings: EngineSettings, start: int, journal_rows: int
) -> tuple[Backtest, Floats, Floats]:
    check_start(tape, start)
    _check_shapes(tape, weights)
    from rdco_assets.engine.kernel import run_bars

    schedule = schedule_of(tape)
    bars = len(tape.dates) - start
    returns, income, journal = np.empty(bars), np.empty(bars), np.empty((journal_rows, 5))
    fills, turnover, exposure = run_bars(
        _packed(tape.open),
        _packed(tape.high),
        _packed(tape.low),
        _packed(tape.close),
        _packed(tape.dividend),
        _packed(tape.cash_rate),
        schedule.last_bars,
        schedule.decision_days[horizon],
        np.asarray(weights, dtype=np.float64),
        start,
        STARTING_CASH,
        settings.cost_bps * BASIS_POINT,
        settings.limit_offset_bps * BASIS_POINT,
        settings.band,
        settings.delisting_haircut,
        returns,
        income,
        journal,
    )
    return Backtest(returns, fills, turnover * BARS_PER_YEAR / bars, exposure / bars), income, journal


def _check_shapes(tape: Tape, weights: Floats) -> None:
    """The compiled loop would read past the end of a short array."""
    shape = (len(tape.dates), len(tape.symbols))
    tables = (tape.open, tape.high, tape.low, tape.close, tape.dividend)
    if any(table.shape != shape for table in tables) or tape.cash_rate.shape != shape[:1]:
        raise ValueError(f"The tape's arrays do not all match its {shape[0]} dates and {shape[1]} symbols.")
    if weights.shape != shape:
        raise ValueError(f"weights must have the tape's shape {shape}, not {weights.shape}.")


def _packed(array: Floats) -> Floats:
    return np.ascontiguousarray(array, dtype=np.float64)
