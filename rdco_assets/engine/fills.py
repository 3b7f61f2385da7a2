"""The fill rule. Plain Python that Numba can compile, so that the engine and a simulated broker share one copy."""

import math

BUY = 1
SELL = -1

# Adjusted prices that were equal when quoted can differ in their last bits.
TIE_TOLERANCE = 1e-12


def limit_price(side: int, last_close: float, offset: float) -> float:
    """The limit of an order placed at `last_close`. A positive `offset`, a fraction, makes it more marketable."""
    return last_close * (1.0 + side * offset)


def fill_price(side: int, limit: float, open_: float, high: float, low: float, close: float) -> float:
    """Return the price at which a DAY LIMIT order fills on one bar, or NaN if it does not fill.

    It fills at the open if that is within the limit, else at the limit if the day's range passes strictly through it:
    a touch says nothing about the queue.

    Parameters
    ----------
    side : {1, -1}
        `BUY` or `SELL`.
    limit : float
        The order's limit price.
    open_, high, low, close : float
        The bar. If `open_` is NaN, the order fills at `close` whatever the limit. A missing bar, all NaN, fills
        nothing.

    Examples
    --------
    >>> bar = {"open_": 101.0, "high": 103.0, "low": 99.0, "close": 102.0}
    >>> [fill_price(1, limit, **bar) for limit in (102.0, 100.0, 99.0)]
    [101.0, 100.0, nan]
    """
    if math.isnan(open_):
        return close
    tie = TIE_TOLERANCE * limit
    if side * (open_ - limit) <= tie:
        return open_
    best = low if side == BUY else high
    if side * (best - limit) < -tie:
        return limit
    return math.nan
