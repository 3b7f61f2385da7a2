import math

import pytest

from rdco_assets.engine.fills import BUY, SELL, fill_price, limit_price

NAN = math.nan

# Side, then open, high, low and close, then the price of a fill against a limit of 100.
BARS = {
    "buy at a better open": (BUY, (99, 101, 98, 100), 99),
    "buy at a tied open": (BUY, (100, 102, 100, 101), 100),
    "buy at an open tied but for rounding": (BUY, (100 + 1e-11, 102, 100 + 1e-11, 101), 100 + 1e-11),
    "buy just beyond a tie": (BUY, (100 + 1e-8, 102, 100 + 1e-8, 101), NAN),
    "buy passed through": (BUY, (101, 102, 99.99, 101), 100),
    "buy touched": (BUY, (101, 102, 100, 101), NAN),
    "buy touched but for rounding": (BUY, (101, 102, 100 - 1e-11, 101), NAN),
    "buy on a close-only bar": (BUY, (NAN, NAN, NAN, 107), 107),
    "buy on a missing bar": (BUY, (NAN, NAN, NAN, NAN), NAN),
    "sell at a better open": (SELL, (101, 102, 99, 100), 101),
    "sell at an open tied but for rounding": (SELL, (100 - 1e-11, 100 - 1e-11, 98, 99), 100 - 1e-11),
    "sell passed through": (SELL, (99, 100.01, 98, 99), 100),
    "sell touched": (SELL, (99, 100, 98, 99), NAN),
    "sell on a close-only bar": (SELL, (NAN, NAN, NAN, 93), 93),
    "sell on a missing bar": (SELL, (NAN, NAN, NAN, NAN), NAN),
}


@pytest.mark.parametrize(("side", "bar", "expected"), BARS.values(), ids=BARS)
def test_fill_price(side, bar, expected):
    assert fill_price(side, 100.0, *bar) == pytest.approx(expected, rel=0, abs=0, nan_ok=True)


def test_a_positive_offset_is_more_marketable_on_both_sides():
    assert limit_price(BUY, 200.0, 0.001) == pytest.approx(200.2)
    assert limit_price(SELL, 200.0, 0.001) == pytest.approx(199.8)
