import pickle
from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.market import Inputs, Market
from rdco_assets.strategy.altered_future import AlteredFuture
from rdco_assets_tests.support import synthetic_surface

MARKET = synthetic_surface(bars=300).market


def test_the_past_is_true_and_a_date_is_altered_alike_whichever_others_are_tested():
    every, some = (AlteredFuture(MARKET, np.random.default_rng(0)) for _ in range(2))
    every.after(50)
    some.skip(50)
    one, other = every.after(200).inputs, some.after(200).inputs
    for true, altered, alike in zip(MARKET.inputs.arrays(), one.arrays(), other.arrays(), strict=True):
        np.testing.assert_array_equal(altered, alike)
        np.testing.assert_array_equal(altered[:200], true[:200])
    assert (one.close[200:] != MARKET.inputs.close[200:]).all()


def test_an_input_is_the_same_whether_or_not_it_was_read_at_earlier_dates():
    read, unread = (AlteredFuture(MARKET, np.random.default_rng(0)) for _ in range(2))
    read.after(50).inputs.arrays()
    unread.after(50)
    np.testing.assert_array_equal(read.after(200).high, unread.after(200).high)


@pytest.mark.parametrize(
    "derive",
    [
        lambda market: market.head(250),
        lambda market: market.without(range(20, 60)),
        lambda market: Market(market.dates, market.symbols, Inputs(**vars(market.head(300).inputs))),
        lambda market: Market(market.dates, market.symbols, replace(market.inputs, low=market.inputs.high.copy())),
        lambda market: pickle.loads(pickle.dumps(market)),
        lambda market: Market(market.dates, market.symbols, replace(market.inputs, features={})),
    ],
)
def test_an_altered_market_can_be_used_as_any_other(derive):
    altered, twin = (AlteredFuture(MARKET, np.random.default_rng(0)).after(200) for _ in range(2))
    plain = Market(twin.dates, twin.symbols, twin.inputs.map(np.copy))
    for found, expected in zip(derive(altered).inputs.arrays(), derive(plain).inputs.arrays(), strict=True):
        np.testing.assert_array_equal(found, expected)
        assert not found.flags.writeable


def test_copies_of_its_arrays_can_be_edited():
    copies = AlteredFuture(MARKET, np.random.default_rng(0)).after(200).head(250).inputs.map(np.copy)
    assert all(values.flags.writeable for values in copies.arrays())
