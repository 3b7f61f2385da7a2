"""The stationary bootstrap of Politis and Romano (1994), for statistics that are made of means.

A resample is kept as the number of times that it drew each row, so a thousand means of any number of series are one
matrix product. The draws are those of `arch.bootstrap.StationaryBootstrap` with seed 0, which takes minutes for SPA on
10,000 trials.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE

RESAMPLES = 1000
# These bound memory.
BATCHES = 10
SERIES_AT_ONCE = 1000


def resampled_sharpes(excess_returns: Floats, block: int) -> Floats:
    """Resamples by series: the annual Sharpe ratio of each column, or 0 where a resample of it is flat."""
    bars, series = excess_returns.shape
    powers = np.hstack([excess_returns, excess_returns**2])
    moments = np.vstack([counts @ powers for counts in np.array_split(_counts(bars, block), BATCHES)]) / bars
    mean, square = moments[:, :series], moments[:, series:]
    variance = (square - mean**2) * bars / (bars - 1)
    varies = variance > ROUNDING_NOISE * square + ROUNDING_NOISE**2
    sharpes: Floats = mean / np.sqrt(np.where(varies, variance, np.inf)) * math.sqrt(BARS_PER_YEAR)
    return sharpes


def superior_ability(gains: Floats, block: int) -> float:
    """Hansen's (2005) consistent p-value of "no column has a positive mean". Every column must vary.

    Each mean is divided by its standard error, so that the most volatile columns do not decide the maximum. A column
    more than sqrt(2 ln ln T) errors under zero is not recentred, as it could hardly be the best.
    """
    periods = len(gains)
    shares = _counts(periods, block) / periods
    best, resampled_best = -np.inf, np.full(RESAMPLES, -np.inf)
    for first in range(0, gains.shape[1], SERIES_AT_ONCE):
        part = gains[:, first : first + SERIES_AT_ONCE]
        mean, resampled = part.mean(axis=0), shares @ part
        error = resampled.std(axis=0)
        could_win = mean >= -error * math.sqrt(2 * math.log(math.log(max(periods, 3))))
        best = max(best, float((mean / error).max()))
        resampled_best = np.maximum(resampled_best, ((resampled - mean * could_win) / error).max(axis=1))
    return float((resampled_best > best).mean())


@lru_cache(maxsize=2)
def _counts(rows: int, block: int) -> NDArray[np.uint16]:
    """Resamples by rows. Each is made of runs that start anywhere, and are `block` rows long on average."""
    random, places = np.random.default_rng(0), np.arange(rows)
    counts = np.empty((RESAMPLES, rows), np.uint16)
    for resample in counts:
        starts, goes_on = random.integers(rows, size=rows), random.random(rows) > 1 / block
        began = np.maximum.accumulate(np.where(goes_on, 0, places))
        resample[:] = np.bincount((starts[began] + places - began) % rows, minlength=rows)
    return counts
