"""Backtests as papers run them: exact weights at one price, with no limit, band or cost."""

from typing import Literal

import numpy as np

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Floats
from rdco_assets.engine.schedule import Timing, check_start, decision_days
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.engine.simulate import simulate

FillTime = Literal["same_close", "next_open"]

_FRICTIONLESS = EngineSettings(cost_bps=0, limit_offset_bps=0, band=0, tax=TaxSettings(account="tax-free"))


def exact_returns(tape: Tape, weights: Floats, horizon: Timing, start: int, at: FillTime) -> Floats:
    """Daily returns from bar `start` on, of an account that takes each decision's weights exactly and then drifts.

    The engine sizes an order at one close and fills it on the next bar, so it runs here on a tape with every bar
    split in two at the price that fills. A bar with no open fills at its close.
    """
    check_start(tape, start)
    deciding, prices = decision_days(tape, horizon), tape.close
    deciding[: start - 1], deciding[start - 1] = False, True
    weights = np.where(deciding[:, None], weights, 0.0)
    if at == "next_open":
        prices = np.where(np.isnan(tape.open), tape.close, tape.open)
        deciding, weights = np.append(False, deciding[:-1]), np.vstack([np.zeros_like(weights[:1]), weights[:-1]])
    halves = np.column_stack([deciding, np.zeros_like(deciding)]).ravel()
    # It starts on the second half of bar `start - 1`, which can trade but has no return.
    returns = simulate(_split(tape, prices), weights.repeat(2, axis=0), halves, _FRICTIONLESS, 2 * start - 1).returns
    return (1 + returns[1::2]) * (1 + returns[2::2]) - 1


def _split(tape: Tape, prices: Floats) -> Tape:
    """The first half of each bar pays its income and closes at `prices`. The second opens there."""
    opening = prices.repeat(2, axis=0)
    close, dividend, cash_rate = opening.copy(), tape.dividend.repeat(2, axis=0), tape.cash_rate.repeat(2)
    close[1::2], dividend[1::2], cash_rate[1::2] = tape.close, 0.0, 0.0
    opening[::2] = np.nan  # An order left over from a missing bar then fills at `prices`, whatever its limit.
    members, tradable = (None if mask is None else mask.repeat(2, axis=0) for mask in (tape.members, tape.tradable))
    high, low = np.maximum(opening, close), np.minimum(opening, close)
    return Tape(tape.dates.repeat(2), tape.symbols, opening, high, low, close, dividend, cash_rate, members, tradable)
