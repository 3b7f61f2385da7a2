"""Nets each year's gains and takes its tax out of the account. Importing it loads Numba."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.engine.compilation import compiled, inlined, input_array
from rdco_assets.engine.wash_sales import LONG, OPEN_LONG, OPEN_SHORT, QUALIFIED, SHORT


def net_year(short: float, long: float, loss_offset: float) -> tuple[float, float, float, float]:
    """Nets a year's short-term and long-term results, which include the losses carried in.

    Returns the amounts taxed at the short-term and the long-term rate, then the short-term and long-term losses to
    carry forward, as negative numbers. The first amount is negative when a loss offsets other income.
    """
    if short * long < 0.0:
        short, long = (short + long, 0.0) if abs(short) > abs(long) else (0.0, short + long)
    if short + long >= 0.0:
        return short, long, 0.0, 0.0
    from_short = min(-short, loss_offset)
    from_long = min(-long, loss_offset - from_short)
    return -from_short - from_long, 0.0, short + from_short, long + from_long


_net_year = inlined(net_year)


def _settle(
    returns: Floats,
    income: Floats,
    gains: Floats,
    year_ends: NDArray[np.int64],
    start: int,
    equity: float,
    account_value: float,
    short_term_rate: float,
    long_term_rate: float,
    loss_offset: float,
    qualified_dividend_share: float,
) -> tuple[float, float]:
    """What a dollar grows to before tax and after it. `income` and `gains` are of an untaxed account of `equity`.

    The taxed account is `scale` times the untaxed one. It pays at each year's last close by giving up the same share
    of its cash and of every lot, which lowers `scale` and realises that share of its open gains in the next year.
    """
    opening = equity
    scale = account_value / equity
    short = long = 0.0
    owed = 0.0  # Negative for a refund, which waits for the next bill.
    bar = start
    for year in range(len(year_ends)):
        if year_ends[year] < start:
            continue
        earned = 0.0
        while bar <= year_ends[year]:
            equity *= 1.0 + returns[bar - start]
            earned += income[bar - start]
            bar += 1

        qualified = qualified_dividend_share * gains[year, QUALIFIED]
        taxed_short, taxed_long, short, long = _net_year(
            short + scale * gains[year, SHORT], long + scale * gains[year, LONG], loss_offset
        )
        owed += short_term_rate * (taxed_short + scale * (earned - qualified))
        owed += long_term_rate * (taxed_long + scale * qualified)

        if owed > 0.0 and equity > 0.0:
            given_up = min(owed / equity, scale)
            owed -= given_up * equity
            scale -= given_up
            short += given_up * gains[year, OPEN_SHORT]
            long += given_up * gains[year, OPEN_LONG]
    return equity / opening, (scale * equity - owed) / account_value


settle = compiled(
    _settle,
    (
        *[input_array(types.float64, 1)] * 2,
        input_array(types.float64, 2),
        input_array(types.int64, 1),
        types.int64,
        *[types.float64] * 6,
    ),
)
