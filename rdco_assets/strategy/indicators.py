"""Building blocks for strategies. Each row of a result uses only data up to its own date.

- Measures: `trailing_return`, `moving_average`, `volatility`, `prior_high` and `prior_low`. Their results are cached in
  the market, which must be passed by position. `@indicator` does the same for a function of your own.
- Conditions: `held_between` and `highest`.
- Conditions into weights: `equal_slots` and `fully_invested`.

All return frames of dates by symbols. Windows count bars, which are trading days.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdco_assets.core.market import Market, relative_change
from rdco_assets.core.row_blocks import row_blocks, row_sums
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.strategy import windows
from rdco_assets.strategy.shared_past import windowed

# So many rows of a wide market stay in the processor's cache while they are turned into columns.
TRANSPOSED_ROWS = 128

P = ParamSpec("P")
Indicator = Callable[Concatenate[Market, P], pd.DataFrame]


def indicator(function: Indicator[P]) -> Indicator[P]:
    """Decorate a function so that its results are cached in the market, and shared by a strategy's cells.

    Parameters
    ----------
    function : callable
        Takes a `Market`, by position, and then hashable arguments. Returns a frame of dates by symbols.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5:

    >>> @indicator
    ... def drawdown(market, window):
    ...     return market.close / market.close.rolling(window).max() - 1
    >>> drawdown(market, 2)["A"].tolist()
    [nan, 0.0, 0.0, -0.5]
    """

    @wraps(function)
    def cached(market: Market, /, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        key = (function, args, tuple(sorted(kwargs.items())))
        return market.cached(key, lambda: function(market, *args, **kwargs))

    return cast(Indicator[P], cached)


@indicator
def trailing_return(market: Market, lookback: int, skip: int = 0) -> pd.DataFrame:
    """Return each symbol's total return, as a fraction, from `lookback` bars ago to `skip` bars ago.

    Parameters
    ----------
    market : Market
    lookback : int
        In bars. The first `lookback` rows are NaN.
    skip : int, default 0
        The latest bars to leave out. `lookback=252, skip=21` is the last year less its last month.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5:

    >>> trailing_return(market, 2)["A"].tolist()
    [nan, nan, 2.0, -0.25]
    >>> trailing_return(market, 2, skip=1)["A"].tolist()
    [nan, nan, 1.0, 0.5]
    """
    return _like(market.close, relative_change(market.inputs.close, lookback, skip))


@windowed(lambda market, window: windows.means(market.inputs.close, window))
def moving_average(market: Market, window: int) -> pd.DataFrame:
    """Return each symbol's mean close over the last `window` bars, today's included.

    Parameters
    ----------
    market : Market
    window : int
        In bars, at least 1. A window that is not yet full, or lacks a close, gives NaN.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5:

    >>> moving_average(market, 2)["A"].tolist()
    [nan, 1.5, 2.5, 2.25]
    """
    return _by_symbol(market.close, lambda close: close.rolling(window).mean())


@windowed(lambda market, window: windows.deviations(market.returns.to_numpy(), window) * BARS_PER_YEAR**0.5)
def volatility(market: Market, window: int) -> pd.DataFrame:
    """Return each symbol's annual volatility, as a fraction, over the last `window` returns, today's included.

    It is their sample standard deviation times sqrt(252).

    Parameters
    ----------
    market : Market
    window : int
        In bars, at least 2. A window that is not yet full, or lacks a return, gives NaN.

    Examples
    --------
    On a `market` in which A returns 100%, 50% and -50%, the last value is sqrt(0.5 * 252):

    >>> volatility(market, 2)["A"].round(2).tolist()
    [nan, nan, 5.61, 11.22]
    """
    return _by_symbol(market.returns, lambda returns: returns.rolling(window).std()) * float(np.sqrt(BARS_PER_YEAR))


@windowed()
def prior_high(market: Market, window: int) -> pd.DataFrame:
    """Return each symbol's highest close in the `window` bars before today. A close above it is a breakout.

    Parameters
    ----------
    market : Market
    window : int
        In bars, at least 1. A window that is not yet full, or lacks a close, gives NaN.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5:

    >>> prior_high(market, 2)["A"].tolist()
    [nan, nan, 2.0, 3.0]
    """
    return _like(market.close, windows.prior_extremes(market.inputs.close, window, np.maximum))


@windowed()
def prior_low(market: Market, window: int) -> pd.DataFrame:
    """Return each symbol's lowest close in the `window` bars before today.

    Parameters
    ----------
    market : Market
    window : int
        In bars, at least 1. A window that is not yet full, or lacks a close, gives NaN.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5:

    >>> prior_low(market, 2)["A"].tolist()
    [nan, nan, 1.0, 2.0]
    """
    return _like(market.close, windows.prior_extremes(market.inputs.close, window, np.minimum))


def held_between(entries: pd.DataFrame, exits: pd.DataFrame) -> pd.DataFrame:
    """Return a frame that is true from each entry up to, but not on, the next exit.

    Parameters
    ----------
    entries, exits : pd.DataFrame
        Booleans, dates by symbols; a missing value is false. An exit wins over an entry on the same date.

    Examples
    --------
    On a `market` in which A returns 100%, 50% and -50% after its first bar:

    >>> held_between(market.returns > 0.9, market.returns < 0)["A"].tolist()
    [False, True, True, False]
    """
    entering, leaving = _flags(entries, entries), _flags(exits, entries)
    rises, falls = _packed(entering), _packed(leaving)
    held, silent = rises & ~falls, ~(rises | falls)
    span = 1
    while span < len(held):  # Each row knows its last `span` rows. If those are silent, the ones before them decide.
        held[span:] |= held[:-span] & silent[span:]
        silent[span:] &= silent[:-span]
        span *= 2
    flags = np.unpackbits(held).reshape(len(held), 8 * held.shape[1])[:, : entering.shape[1]]
    return _like(entries, flags.astype(np.bool_))


def highest(values: pd.DataFrame, places: "pd.Series[float]") -> pd.DataFrame:
    """Return a frame that is true for each date's highest values, and for any that tie with them.

    Parameters
    ----------
    values : pd.DataFrame
        Dates by symbols. NaN is never chosen.
    places : pd.Series
        How many to choose on each date, rounded down. A missing date chooses none.

    Examples
    --------
    The higher half of a `market` in which A closes at 1, 2, 3, 1.5 and B at 1, 0.5, 1, 2:

    >>> highest(market.close, market.members.sum(axis=1) / 2)
                    A      B
    2024-01-31   True   True
    2024-02-01   True  False
    2024-02-02   True  False
    2024-02-05  False   True
    """
    numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
    counts = np.count_nonzero(~np.isnan(numbers), axis=1)
    taken = np.minimum(places.reindex(values.index).fillna(0).clip(lower=0).to_numpy(), counts).astype(np.int64)
    # Missing values sort last.
    cutoffs = np.sort(numbers, axis=1)[np.arange(len(numbers)), counts - np.maximum(taken, 1)]
    return _like(values, numbers >= np.where(taken > 0, cutoffs, np.nan)[:, None])


def equal_slots(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Return weights of 1/n where `held` is true, n being that date's number of members. The rest stays in cash.

    Parameters
    ----------
    market : Market
    held : pd.DataFrame
        Booleans, dates by symbols. A missing value is false, and a symbol that is not a member gets no weight.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5 and B at 1, 0.5, 1, 2:

    >>> equal_slots(market, market.close > 1)
                  A    B
    2024-01-31  0.0  0.0
    2024-02-01  0.5  0.0
    2024-02-02  0.5  0.0
    2024-02-05  0.5  0.5
    """
    return _shared_equally(market, held, among_held=False)


def fully_invested(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Return weights that split all equity equally among the members where `held` is true, or cash if there are none.

    Parameters
    ----------
    market : Market
    held : pd.DataFrame
        Booleans, dates by symbols. A missing value is false.

    Examples
    --------
    On a `market` in which A closes at 1, 2, 3, 1.5 and B at 1, 0.5, 1, 2:

    >>> fully_invested(market, market.close > 1)
                  A    B
    2024-01-31  0.0  0.0
    2024-02-01  1.0  0.0
    2024-02-02  1.0  0.0
    2024-02-05  0.5  0.5
    """
    return _shared_equally(market, held, among_held=True)


def _shared_equally(market: Market, held: pd.DataFrame, *, among_held: bool) -> pd.DataFrame:
    close, members = market.close, market.inputs.members
    flags, weights = _flags(held, close), np.empty(members.shape)
    for rows in row_blocks(weights):
        block = np.multiply(members[rows], flags[rows], out=weights[rows])
        block *= 1 / np.maximum(row_sums(block if among_held else members[rows]), 1)[:, None]
    return _like(close, weights)


def _by_symbol(frame: pd.DataFrame, roll: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Apply `roll` in column-major order, where pandas rolls fastest, and return a row-major frame like the others."""
    rows, columns = frame.to_numpy(), np.empty(frame.shape, order="F")
    for first in range(0, len(rows), TRANSPOSED_ROWS):
        columns[first : first + TRANSPOSED_ROWS] = rows[first : first + TRANSPOSED_ROWS]
    rolled = roll(_like(frame, columns))
    return _like(frame, np.ascontiguousarray(rolled.to_numpy()))


def _flags(frame: pd.DataFrame, like: pd.DataFrame) -> NDArray[np.bool_]:
    """A frame as booleans in another's shape, false where it has no value."""
    if not (frame.index.equals(like.index) and frame.columns.equals(like.columns)):
        frame = frame.reindex(index=like.index, columns=like.columns)
    values = frame.to_numpy()
    return values if values.dtype == np.bool_ else frame.to_numpy(dtype=np.float64, na_value=0.0) != 0


def _packed(flags: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Eight symbols to a byte. `np.packbits` along an axis takes longer for each row than for its flags."""
    rows, width = len(flags), -(-flags.shape[1] // 8)
    padded = np.zeros((rows, 8 * width), np.bool_)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded).reshape(rows, width)


def _like(frame: pd.DataFrame, values: NDArray[Any]) -> pd.DataFrame:
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)
