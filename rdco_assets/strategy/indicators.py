"""Building blocks for strategies. Each row uses only data up to its own date, and cells share the results."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, cast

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
    return market.close.rolling(window).mean()


@indicator
def volatility(market: Market, window: int) -> pd.DataFrame:
    """The standard deviation of the last `window` returns, per year."""
    return market.returns.rolling(window).std() * float(np.sqrt(BARS_PER_YEAR))


@indicator
def prior_high(market: Market, window: int) -> pd.DataFrame:
    """The highest of the `window` closes before this one."""
    return market.close.rolling(window).max().shift(1)


@indicator
def prior_low(market: Market, window: int) -> pd.DataFrame:
    """The lowest of the `window` closes before this one."""
    return market.close.rolling(window).min().shift(1)


def held_between(entries: pd.DataFrame, exits: pd.DataFrame) -> pd.DataFrame:
    """True from each entry until the next exit. An exit wins over an entry on the same date."""
    rows = np.arange(1, len(entries) + 1)[:, None]
    last_entry, last_exit = (np.maximum.accumulate(rows * _flags(frame, entries), axis=0) for frame in (entries, exits))
    return pd.DataFrame(last_entry > last_exit, entries.index, entries.columns)


def equal_slots(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Give each member an equal slot of equity, invested where `held` is true and in cash elsewhere."""
    members = market.inputs.members
    return _shares(market, members * _flags(held, market.close), members)


def fully_invested(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Split all equity equally among the members where `held` is true."""
    chosen = market.inputs.members * _flags(held, market.close)
    return _shares(market, chosen, chosen)


def _flags(frame: pd.DataFrame, like: pd.DataFrame) -> NDArray[np.bool_]:
    """A frame as booleans in another's shape, false where it has no value."""
    if not (frame.index.equals(like.index) and frame.columns.equals(like.columns)):
        frame = frame.reindex(index=like.index, columns=like.columns)
    values = frame.to_numpy()
    return values if values.dtype == np.bool_ else frame.to_numpy(dtype=np.float64, na_value=0.0) != 0


def _shares(market: Market, chosen: Floats, among: Floats) -> pd.DataFrame:
    return pd.DataFrame(chosen / np.maximum(among.sum(axis=1, keepdims=True), 1), market.dates, market.symbols)
