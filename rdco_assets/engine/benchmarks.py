"""The buy-and-hold that a strategy has to beat."""

import numpy as np
import pandas as pd

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.engine.schedule import check_start, decision_days, schedule_of
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import Backtest, simulate


def buy_and_hold(tape: Tape, settings: EngineSettings, start: int) -> Backtest:
    """Backtest equal weights in the symbols trading at bar `start - 1`, left to drift, with the engine's costs.

    On each month's first bar, dividends and delisting proceeds are spread over the holdings by value, and a symbol that
    has listed since is bought at 1/n, funded by all the others pro rata. One that has left the index is sold.

    Parameters
    ----------
    tape : Tape
    settings : EngineSettings
        Its `band` is ignored.
    start : int
        The row number of the first bar that trades, from 1 to the tape's last.

    Returns
    -------
    Backtest

    Examples
    --------
    On a close-only `tape` in which A closes at 100, 100, 110, 99 and B stays at 50:

    >>> from rdco_assets.engine.settings import EngineSettings
    >>> backtest = buy_and_hold(tape, EngineSettings(cost_bps=0), start=1)
    >>> (1 + backtest.returns).cumprod().round(4).tolist()
    [1.0, 1.05, 0.995]
    """
    # The targets drift with the holdings, so a band would only keep cash idle.
    return simulate(tape, drifting_weights(tape, start), "monthly", settings.model_copy(update={"band": 0.0}), start)


def drifting_weights(tape: Tape, start: int) -> Floats:
    """The buy-and-hold's weights on its decision days. Other rows are never read, and are zero."""
    check_start(tape, start)
    schedule = schedule_of(tape)
    weights = np.zeros(tape.close.shape)
    bars = np.append(start - 1, start + np.flatnonzero(decision_days(tape, "monthly")[start:]))
    latest_closes = np.nan_to_num(pd.DataFrame(tape.close).ffill().to_numpy()[bars])
    # By a close the engine has sold every holding whose bars ended before it.
    kept = (bars[:, None] <= schedule.last_bars) & schedule.buyable[bars]
    listed = ~np.isnan(tape.close[bars]) & schedule.buyable[bars]
    units = np.zeros(len(tape.symbols))
    for bar, marks, stays, is_listed in zip(bars, latest_closes, kept, listed, strict=True):
        values = np.where(stays, units * marks, 0.0)
        held = values > 0
        joining = ~held & is_listed
        holdings, newcomers = np.count_nonzero(held), np.count_nonzero(joining)
        if holdings:
            weights[bar] = values / values.sum() * holdings / (holdings + newcomers)
        if newcomers:
            weights[bar, joining] = 1 / (holdings + newcomers)
        units = np.divide(weights[bar], marks, out=np.zeros(len(units)), where=held | joining)
    return weights
