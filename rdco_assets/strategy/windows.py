"""Sums and extremes over rolling windows, for all symbols at once. pandas takes them one by one."""

from collections.abc import Callable
from itertools import product

import numpy as np

from rdco_assets.core.row_blocks import BLOCK_VALUES
from rdco_assets.core.units import Floats

TILE_COLUMNS = 64


def rolling(values: Floats, window: int, of_tile: Callable[[Floats], Floats], lag: int = 0) -> Floats:
    """Row t is a measure of the `window` rows up to t - `lag`, or NaN if there are not so many.

    `of_tile` gives a row for each whole window of a part of `values`. That part stays in the processor's cache.
    """
    found, first = np.empty(values.shape), window - 1 + lag
    found[:first] = np.nan
    height = max(window, BLOCK_VALUES // max(1, min(values.shape[1], TILE_COLUMNS)))
    for top, left in product(range(first, len(values), height), range(0, values.shape[1], TILE_COLUMNS)):
        bottom, columns = min(top + height, len(values)), slice(left, left + TILE_COLUMNS)
        found[top:bottom, columns] = of_tile(np.ascontiguousarray(values[top - first : bottom - lag, columns]))
    return found


def combined(values: Floats, window: int, combine: np.ufunc) -> Floats:
    """The sum, maximum or minimum of each run of `window` rows, from runs of 1, 2, 4 and so on. NaN spreads."""
    if window == 1:
        return values
    half = window // 2
    halves = combined(values, half, combine)
    whole: Floats = combine(halves[:-half], halves[half:])
    return combine(whole[:-1], values[window - 1 :]) if window % 2 else whole


def prior_extremes(values: Floats, window: int, pick: np.ufunc) -> Floats:
    """Exactly pandas' `rolling(window).max().shift()`, or the same with `min`."""
    if window < 1 or window % 1:
        raise ValueError(f"window must be at least 1 and whole, not {window}")
    return rolling(values, int(window), lambda tile: combined(tile, int(window), pick), lag=1)


def means(values: Floats, window: int) -> Floats:
    """As pandas' `rolling(window).mean()`, but for rounding."""
    return rolling(values, window, lambda tile: combined(tile, window, np.add) / window)


def deviations(values: Floats, window: int) -> Floats:
    """As pandas' `rolling(window).std()` but for rounding, if the values vary by about as much as their size."""

    def of_tile(tile: Floats) -> Floats:
        squares = combined(tile * tile, window, np.add) - combined(tile, window, np.add) ** 2 / window
        return np.sqrt(np.abs(squares) / (window - 1 or np.nan))

    return rolling(values, window, of_tile)
