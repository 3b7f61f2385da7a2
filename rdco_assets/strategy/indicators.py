"""Building blocks for strategies. Each row uses only data up to its own date, and cells share the results."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, cast

import numpy as np
import pandas as pd

from rdco_assets.core.market import Market
from rdco_assets.core.units import BARS_PER_YEAR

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
    return entries.astype(float).where(entries).mask(exits, 0.0).ffill() > 0


def equal_slots(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Give each member an equal slot of equity, invested where `held` is true and in cash elsewhere."""
    members = market.members
    return (held & members).div(members.sum(axis=1).clip(lower=1), axis=0)


def fully_invested(market: Market, held: pd.DataFrame) -> pd.DataFrame:
    """Split all equity equally among the members where `held` is true."""
    chosen = held & market.members
    return chosen.div(chosen.sum(axis=1).clip(lower=1), axis=0)
