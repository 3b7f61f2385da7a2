from dataclasses import replace

import numpy as np
import pytest
from arch.data import sp500

from rdco_assets.core.market import Market
from rdco_assets.strategy import null_tests
from rdco_assets_tests.support import synthetic_surface

TOY = np.cumsum([0, 1, 2, -1, 3, -2, -1, 0, 2, 1, -3, 2, 0]) / 100
SP500 = np.log(sp500.load()["Adj Close"])
BASE = synthetic_surface(symbols=tuple("ABCDEFGH"), bars=3000).market


def market_of(log_returns):
    return Market(BASE.dates, BASE.symbols, replace(BASE.inputs, close=np.exp(np.cumsum(log_returns, axis=0))))


@pytest.mark.parametrize(
    ("log_prices", "lags", "expected"),
    [
        (TOY, 2, (0.696364, -1.086183)),
        (TOY, 3, (0.506667, -1.210975)),
        (SP500, 2, (0.930116, -2.806676)),
        (SP500, 5, (0.836331, -2.769014)),
        (SP500, 10, (0.747962, -2.715128)),
        (SP500["2010":"2018"].resample("ME").last(), 12, (0.445785, -1.437979)),
    ],
)
def test_variance_ratio_known_answers(log_prices, lags, expected):
    assert null_tests.variance_ratio(np.asarray(log_prices), lags) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("echo", [0.3, -0.3])
def test_trend_and_reversion_point_opposite_ways(echo):
    shocks = np.random.default_rng(0).normal(0, 0.01, (3001, 8))
    market = market_of(shocks[1:] + echo * shocks[:-1])
    trend, reversion = null_tests.trend(market), null_tests.reversion(market)
    assert (trend.holds, reversion.holds) == (echo > 0, echo < 0)
    # For a moving average of order one, VR(q) = 1 + 2 (1 - 1/q) rho.
    assert reversion.statistic == pytest.approx(1 + 2 * 0.8 * echo / (1 + echo**2), abs=0.05)
    assert (reversion.p_value < 0.01) == (echo < 0)


def test_cross_section_sees_lasting_leaders():
    result = null_tests.cross_section(market_of(np.tile(np.arange(8) * 1e-4, (3000, 1))))
    assert (result.statistic, result.holds) == (pytest.approx(1.0), True)


@pytest.mark.parametrize("test", null_tests.FAMILY_TESTS.values())
def test_a_figure_that_cannot_be_computed_does_not_hold(test):
    result = test(market_of(np.zeros((3000, 8))))
    assert (result.statistic, result.holds) == (None, False)
