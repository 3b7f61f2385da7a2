"""Spares the lookahead check from rolling rdco's own windows over the same past again. They are known not to peek."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TypeVar, cast

import numpy as np
import pandas as pd

from rdco_assets.core.market import Market
from rdco_assets.core.units import Floats

Measure = TypeVar("Measure", bound=Callable[[Market, int], pd.DataFrame])

# The market under test, the true one, and how many of their first bars are the same.
_shared = ContextVar[tuple[Market, Market, int] | None]("shared", default=None)


@contextmanager
def sharing_past(market: Market, true: Market, bars: int) -> Iterator[None]:
    """Within the block, a `windowed` measure of `market` takes its first `bars` rows from that of `true`."""
    token = _shared.set((market, true, bars))
    try:
        yield
    finally:
        _shared.reset(token)


def windowed(on_noise: Callable[[Market, int], Floats] | None = None) -> Callable[[Measure], Measure]:
    """Cache a measure in its market. Each of its rows must depend only on that bar and the `window` before it.

    `on_noise` may give its scrambled rows. Those are never compared, so it can be quicker and round in another way.
    """

    def decorate(measure: Measure) -> Measure:
        def extended(market: Market, window: int) -> pd.DataFrame:
            tested, true, bars = _shared.get() or (None, market, 0)
            if market is not tested or type(window) is not int or not 0 < window < bars:
                return measure(market, window)
            rows = [cached(true, window).to_numpy()[:bars]]
            if bars < len(market.dates):
                later = slice(bars - window, None)
                tail = Market(market.dates[later], market.symbols, market.inputs.rows(later))
                rows.append(np.asarray((on_noise or measure)(tail, window))[window:])
            return pd.DataFrame(np.concatenate(rows), market.dates, market.symbols, copy=False)  # No view of the truth.

        @wraps(measure)
        def cached(market: Market, /, window: int) -> pd.DataFrame:
            return market.cached((measure, window), lambda: extended(market, window))

        return cast(Measure, cached)

    return decorate
