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
    """The price at which a DAY LIMIT order fills on one bar, or NaN if it does not.

    It fills at the open if that is within the limit, else at the limit if the day's range passes strictly through it:
    a touch says nothing about the queue. A close-only bar fills at its close whatever the limit, and a missing bar
    fills nothing.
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
