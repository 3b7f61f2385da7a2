from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from rdco_assets import Market, indicators
from rdco_assets.strategy.altered_future import AlteredFuture
from rdco_assets.strategy.shared_past import sharing_past
from rdco_assets_tests.support import synthetic_surface

MEASURES = [indicators.moving_average, indicators.volatility, indicators.prior_high, indicators.prior_low]


@pytest.fixture
def true():
    market = synthetic_surface(bars=300).market
    close = market.inputs.close.copy()
    close[:40, 0] = close[140:147, 1] = close[160, 2] = np.nan
    return Market(market.dates, market.symbols, replace(market.inputs, close=close))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("window", [2, 21, 149, 150, 400])
@pytest.mark.parametrize("length", [150, 151, 300])
def test_a_measure_is_what_the_altered_market_alone_gives(true, measure, window, length):
    altered = AlteredFuture(true, np.random.default_rng(0)).after(150)
    alone, tested = measure(altered.head(length), window), altered.head(length)
    with sharing_past(tested, true, 150):
        shared = measure(tested, window=window)
    assert_frame_equal(shared[:150], alone[:150], check_exact=True)
    assert_frame_equal(shared, alone, rtol=1e-9, atol=1e-9)
    assert not np.shares_memory(shared.to_numpy(), measure(true, window).to_numpy())


def test_a_market_that_the_strategy_derives_is_measured_itself(true):
    tested = true.head(200)
    with sharing_past(tested, true, 200):
        found = indicators.moving_average(derived := tested.without(range(50, 90)), 5)
    assert_frame_equal(found, derived.close.rolling(5).mean(), check_exact=True)
