"""Estimates the rounding error of prices from their decimals."""

import numpy as np

from rdco_assets.core.units import Floats

_FLOAT32_ERROR = 2.0**-24
_MOST_DECIMALS = 9


def rounding_error(prices: Floats) -> Floats:
    """Half a unit in the last decimal of each positive price, as a share of that price.

    Each price is judged alone, so the answer never depends on other dates. No price is taken to be rounded more
    coarsely than to a cent, and one that went through float32 after rounding still shows its decimals.
    """
    half_unit = np.zeros_like(prices)
    slack = prices * _FLOAT32_ERROR
    for decimals in range(_MOST_DECIMALS, 1, -1):
        half_unit[np.abs(prices.round(decimals) - prices) <= slack] = 0.5 * 10.0**-decimals
    return half_unit / prices
