"""Building blocks for strategies. Each row uses only data up to its own date, and cells share the results."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdco_assets.core.market import Market
from rdco_assets.core.units import BARS_PER_YEAR, Floats

P = ParamSpec("P")
Indicator = Callable[Concatenate[Market, P], pd.DataFrame]


def indicator(function: Indicator[P]) -> Indicator[P]:
    """Keep the results of a function of a market and hashable arguments in that market's bounded cache."""

    @wraps(function)
    def cached(market: Market, /, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        key = (function, args, tuple(sorted(kwargs.items())))
        return market.cached(key, lambda: function(market, *args, **kwargs))

    return cast(Indicator[P], cached)


@indicator
def trailing_return(market: Market, lookback: int, skip: int = 0) -> pd.DataFrame:
    """The return from `lookback` bars ago to `skip` bars ago."""
    return market.close.shift(skip) / market.close.shift(lookback) - 1


@indicator
def moving_average(market: Market, window: int) -> pd.DataFrame:
    """The mean of the last `window` closes."""
    return _by_symbol(market.close, lambda close: close.rolling(window).mean())


@indicator
def volatility(market: Market, window: int) -> pd.DataFrame:
    """The standard deviation of the last `window` returns, per year."""
    return _by_symbol(market.returns, lambda returns: returns.rolling(window).std()) * float(np.sqrt(BARS_PER_YEAR))


@indicator
def prior_high(market: Market, window: int) -> pd.DataFrame:
    """The highest of the `window` closes before this one."""
    return _prior_extreme(market, window, np.maximum)


@indicator
def prior_low(market: Market, window: int) -> pd.DataFrame:
    """The lowest of the `window` closes before this one."""
    return _prior_extreme(market, window, np.minimum)


def held_between(entries: pd.DataFrame, exits: pd.DataFrame) -> pd.DataFrame:
    """True from each entry until the next exit. An exit wins over an entry on the same date."""
    entering, leaving = _flags(entries, entries), _flags(exits, entries)
    held, silent = entering & ~leaving, ~(entering | leaving)
    span = 1
    while span < len(held):  # Each row knows its last `span` rows. If those are silent, the ones before them decide.
        held[span:] |= held[:-span] & silent[span:]
        silent[span:] &= silent[:-span]
        span *= 2
    return _like(entries, held)


def highest(values: pd.DataFrame, places: "pd.Series[float]") -> pd.DataFrame:
    """True for each date's highest values, as many as `places` gives for that date, and for any that tie with them."""
    numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
    counts = np.count_nonzero(~np.isnan(numbers), axis=1)
    taken = np.minimum(places.reindex(values.index).fillna(0).clip(lower=0).to_numpy(), counts).astype(np.int64)
    # Missing values sort last.
    cutoffs = np.sort(numbers, axis=1)[np.arange(len(numbers)), counts - np.maximum(taken, 1)]
    return _like(values, numbers >= np.where(taken > 0, cutoffs, np.nan)[:, None])


def equal_slots(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Give each member an equal slot of equity, invested where `held` is true and in cash elsewhere."""
    slots = market.cached(equal_slots, lambda: _shares(market.inputs.members))
    return _like(market.close, slots * _flags(held, market.close))


def fully_invested(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Split all equity equally among the members where `held` is true."""
    return _like(market.close, _shares(market.inputs.members * _flags(held, market.close)))


def _by_symbol(frame: pd.DataFrame, roll: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """pandas rolls fastest over whole columns, and everything else here is fastest if all frames have whole rows."""
    rolled = roll(_like(frame, np.asfortranarray(frame.to_numpy())))
    return _like(frame, np.ascontiguousarray(rolled.to_numpy()))


def _prior_extreme(market: Market, window: int, pick: np.ufunc) -> pd.DataFrame:
    """Joins spans of bars two at a time, so it takes log2(window) passes. A missing close blanks its windows."""
    if window < 1:
        raise ValueError(f"window must be at least 1, not {window}")
    extremes, span = market.inputs.close[:-1], 1
    while span < window:
        step = min(span, window - span)
        extremes, span = pick(extremes[step:], extremes[:-step]), span + step
    unknown = np.full((len(market.dates) - len(extremes), len(market.symbols)), np.nan)
    return _like(market.close, np.concatenate([unknown, extremes]))


def _flags(frame: pd.DataFrame, like: pd.DataFrame) -> NDArray[np.bool_]:
    """A frame as booleans in another's shape, false where it has no value."""
    if not (frame.index.equals(like.index) and frame.columns.equals(like.columns)):
        frame = frame.reindex(index=like.index, columns=like.columns)
    values = frame.to_numpy()
    return values if values.dtype == np.bool_ else frame.to_numpy(dtype=np.float64, na_value=0.0) != 0


def _shares(chosen: Floats) -> Floats:
    shares: Floats = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
    return shares


def _like(frame: pd.DataFrame, values: NDArray[Any]) -> pd.DataFrame:
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)
