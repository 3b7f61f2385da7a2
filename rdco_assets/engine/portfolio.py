"""Opens one backtest in vectorbt, for its trades, stats and plots."""

from typing import TYPE_CHECKING

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.engine.schedule import Timing
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import statement

if TYPE_CHECKING:
    from vectorbt import Portfolio


def as_portfolio(tape: Tape, weights: Floats, horizon: Timing, settings: EngineSettings, start: int) -> "Portfolio":
    """Return the backtest that `simulate` runs as a `vectorbt.Portfolio`, for its trades, stats and plots.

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
    vectorbt.Portfolio
        An account of $100,000 over the bars from `start` on. Its cash, value and returns include interest and
        dividends; its trades and its per-symbol views are of prices only.
        Its Sharpe ratio is of returns over the tape's cash rate.

    Examples
    --------
    Half of equity in A, on a close-only `tape` in which A closes at 100, 100, 110, 99 and B stays at 50:

    >>> import numpy as np
    >>> from rdco_assets.engine.settings import EngineSettings
    >>> weights = np.array([[0.5, 0.0]] * 4)
    >>> as_portfolio(tape, weights, "daily", EngineSettings(cost_bps=0), start=1).value().tolist()
    [100000.0, 105000.0, 99500.0]
    """
    from rdco_assets.engine.replay import replay

    return replay(tape, statement(tape, weights, horizon, settings, start), start)
