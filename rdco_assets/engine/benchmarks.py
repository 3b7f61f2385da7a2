"""The buy-and-hold that a strategy has to beat."""

import numpy as np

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
    (units, marks), columns, marked = np.zeros((2, len(tape.symbols))), np.arange(len(tape.symbols)), 0
    for bar in (start - 1, *(start + np.flatnonzero(decision_days(tape, "monthly")[start:]))):
        since, marked = tape.close[marked : bar + 1], bar
        latest = since[-1 - np.isnan(since[::-1]).argmin(axis=0), columns]
        marks = np.where(np.isnan(latest), marks, np.nan_to_num(latest))
        # By this close the engine has sold every holding whose bars ended before it.
        values = np.where((bar > schedule.last_bars) | ~schedule.buyable[bar], 0.0, units * marks)
        held = values > 0
        joining = ~held & ~np.isnan(tape.close[bar]) & schedule.buyable[bar]
        members = held.sum() + joining.sum()
        if held.any():
            weights[bar] = values / values.sum() * held.sum() / members
        if joining.any():
            weights[bar, joining] = 1 / members
        units = np.divide(weights[bar], marks, out=np.zeros_like(units), where=held | joining)
    return weights
