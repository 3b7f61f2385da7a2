"""The weights of the cells that the engine is timed on."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from rdco_assets import indicators
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats


def crossovers(tape: Tape) -> list[Floats]:
    """2,000 cells that are all in while a short moving average is above a long one."""
    close, shorts, longs = pd.DataFrame(tape.close), range(2, 42), range(50, 300, 5)
    averages = {window: close.rolling(window).mean().to_numpy() for window in (*shorts, *longs)}
    return [(averages[short] > averages[long]).astype(np.float64) for short, long in product(shorts, longs)]


def volatility_targets(tape: Tape) -> list[Floats]:
    """2,000 cells whose weight changes on every bar, so that each week has a trade."""
    returns = pd.DataFrame(tape.close).pct_change()
    swings = [returns.rolling(window).std().to_numpy() * np.sqrt(BARS_PER_YEAR) for window in range(10, 110)]
    return [np.nan_to_num(target / (target + swing)) for swing, target in product(swings, np.linspace(0.1, 0.3, 20))]


def leaders(tape: Tape, every: int = 1) -> Iterator[Floats]:
    """200 cells, or every so many, that put 90% of equity in the stocks that have risen most.

    The cash that is left covers a day's rise in the purchases, which the engine and vectorbt would ration differently.
    """
    close = pd.DataFrame(tape.close).ffill()
    for lookback, share in list(product(range(21, 271, 10), np.linspace(0.05, 0.4, 8)))[::every]:
        strength = close / close.shift(lookback)
        held = indicators.highest(strength, (share * strength.count(axis=1)).round()).to_numpy()
        yield np.ascontiguousarray(0.9 * held / np.maximum(held.sum(axis=1, keepdims=True), 1))
