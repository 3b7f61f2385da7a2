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
    """What `simulate` returns: one account's results over the bars from `start` on.

    Attributes
    ----------
    returns : ndarray
        Daily returns as fractions: net of costs, with interest and dividends, before tax.
    fills : int
        The number of buys and sells, forced sales included.
    turnover : float
        Value bought plus value sold, over the previous close's equity, per year of 252 bars.
    exposure : float
        The mean share of equity that is invested at the close.
    tax_drag : float
        Annual growth before tax less annual growth after it, as a fraction, with everything sold at the last close.

    Examples
    --------
    Half of equity in A, on a `tape` of four bars and two symbols. One purchase in three bars is 0.5 * 252 / 3 a year:

    >>> import numpy as np
    >>> from rdco_assets.engine.settings import EngineSettings
    >>> backtest = simulate(tape, np.array([[0.5, 0.0]] * 4), "daily", EngineSettings(), start=1)
    >>> backtest.fills, backtest.turnover
    (1, 42.0)
    """

    returns: Floats
    fills: int
    turnover: float
    exposure: float
    tax_drag: float


@dataclass(frozen=True, eq=False)
class _Run:
    """The kernel's outputs; see `kernel._run_account`."""

    returns: Floats
    income: Floats
    journal: Floats
    fills: int
    turnover: float
    exposure: float


@dataclass(frozen=True, eq=False)
class Statement:
    """What `statement` returns: the fills and income of an account that starts with $100,000.

    Attributes
    ----------
    income : ndarray
        Dollars of interest plus dividends, for each bar from `start` on. The other arrays have one entry per fill.
    bars, columns : ndarray of int
        The tape's row and column.
    quantities : ndarray
        Shares; negative for a sale.
    prices, fees : ndarray
        Dollars per share, and dollars per fill.
    """

    income: Floats
    bars: NDArray[np.int64]
    columns: NDArray[np.int64]
    quantities: Floats
    prices: Floats
    fees: Floats


def simulate(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> Backtest:
    """Backtest target weights in one long-only account, through DAY LIMIT orders that are decided at a close.

    The account is all cash at the close of bar `start - 1`, where it takes its first decision whatever the horizon.
    An order that does not fill is repriced at each close. Shares are fractional, and nothing is borrowed.

    Parameters
    ----------
    tape : Tape
    weights : ndarray, dates by symbols
        Target shares of equity. Row t is decided at close t and traded from bar t + 1. NaN is zero.
    horizon : {"daily", "weekly", "monthly", "month-end"} or ndarray of bool
        The decision days; see `decision_days`. Other rows of `weights` are not read.
    settings : EngineSettings
    start : int
        The row number of the first bar that trades, from 1 to the tape's last.

    Returns
    -------
    Backtest

    Raises
    ------
    ValueError
        If `start` is out of range, or an array does not match the tape's dates and symbols.

    Examples
    --------
    Half of equity in A, on a close-only `tape` in which A closes at 100, 100, 110, 99 and B stays at 50:

    >>> import numpy as np
    >>> from rdco_assets.engine.settings import EngineSettings
    >>> weights = np.array([[0.5, 0.0]] * 4)
    >>> backtest = simulate(tape, weights, "daily", EngineSettings(cost_bps=0), start=1)
    >>> (1 + backtest.returns).cumprod().round(4).tolist()
    [1.0, 1.05, 0.995]
    """
    run = _run(tape, weights, horizon, settings, start, keep_journal=settings.tax.account == "taxable")
    bars = len(run.returns)
    drag = tax_drag(tape, settings.tax, start, STARTING_CASH, run.returns, run.income, run.journal)
    return Backtest(run.returns, run.fills, run.turnover * BARS_PER_YEAR / bars, run.exposure / bars, drag)


def statement(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> Statement:
    """Return the fills and income of the backtest that `simulate` runs, in the order they happened.

    Parameters
    ----------
    tape : Tape
    weights : ndarray, dates by symbols
        Target shares of equity. Row t is decided at close t and traded from bar t + 1. NaN is zero.
    horizon : {"daily", "weekly", "monthly", "month-end"} or ndarray of bool
        The decision days; see `decision_days`.
    settings : EngineSettings
    start : int
        The row number of the first bar that trades, from 1 to the tape's last.

    Returns
    -------
    Statement
        For an account of $100,000: each fill's `bars`, `columns`, `quantities`, `prices` and `fees`, and each bar's
        `income`.

    Examples
    --------
    Half of equity in A, on a `tape` of four bars and two symbols in which A fills at 100. The fee is 5 basis points:

    >>> import numpy as np
    >>> from rdco_assets.engine.settings import EngineSettings
    >>> fills = statement(tape, np.array([[0.5, 0.0]] * 4), "daily", EngineSettings(), start=1)
    >>> fills.bars.tolist(), fills.quantities.tolist(), fills.prices.tolist(), fills.fees.tolist()
    ([1], [500.0], [100.0], [25.0])
    """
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
    """Pack the tape's arrays for the compiled loop, and check their shapes once, as the loop checks no index."""
    if (tables := _checked.get(tape)) is None:
        shape, schedule = (len(tape.dates), len(tape.symbols)), schedule_of(tape)
        prices = (tape.open, tape.high, tape.low, tape.close, tape.dividend)
        masks = (schedule.buyable, schedule.tradable)
        if any(table.shape != shape for table in (*prices, *masks)) or tape.cash_rate.shape != shape[:1]:
            raise ValueError(f"The tape's arrays do not all match its {shape[0]} dates and {shape[1]} symbols.")
        packed = (np.ascontiguousarray(array, dtype=np.float64) for array in (*prices, tape.cash_rate))
        tables = _checked[tape] = (*packed, schedule.last_bars, *masks)
    return tables
