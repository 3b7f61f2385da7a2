"""Published examples come from the papers named in the module under test, as quoted by secondary sources."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import ndtr
from statsmodels.tsa.stattools import acf

from rdco_assets.validation.stats.sharpe import (
    Moments,
    annual,
    annual_growth,
    annual_sharpe,
    annual_standard_error,
    deflated_sharpe,
    effective_bars,
    expected_maximum,
    luck_threshold,
    max_drawdown,
    min_track_record,
    moments,
    probabilistic_sharpe,
)

TWELVE_RETURNS = np.array([1.2, -0.4, 0.8, 0.3, -1.5, 0.9, 0.1, 0.6, -0.2, 1.1, -0.7, 0.5]) / 100
DAILY = 1 / math.sqrt(252)

UNUSABLE = {
    "empty": np.array([]),
    "short": np.array([0.01, -0.02, 0.03]),
    "NaN": np.append(TWELVE_RETURNS, np.nan),
    "infinite": np.append(TWELVE_RETURNS, np.inf),
    "overflowing": np.append(TWELVE_RETURNS, 1e200),
    "zero": np.zeros(100),
    "constant": np.full(1000, 0.0001),
    "cash over cash": np.diff(1.0001 ** np.arange(1000)) / 1.0001 ** np.arange(999) - 0.0001,
}


def normal(sharpe, bars=100):
    return Moments(sharpe, 0, 3, bars)


def test_moments_of_raw_returns():
    found = moments(TWELVE_RETURNS)
    assert (found.sharpe, found.skewness, found.kurtosis) == pytest.approx((0.279225, -0.740211, 2.729580), abs=1e-6)
    assert found.bars == 12
    assert probabilistic_sharpe(found) == pytest.approx(0.797158, abs=1e-6)
    assert deflated_sharpe(found, 50, 1 / 11) == pytest.approx(0.112691, abs=1e-6)


@pytest.mark.parametrize("returns", UNUSABLE.values(), ids=UNUSABLE)
def test_unusable_returns_give_no_figure(returns):
    assert moments(returns) is None
    assert annual_sharpe(returns) is None
    assert effective_bars(returns) == len(returns)


def test_a_year_has_252_bars():
    assert annual_sharpe(np.tile([0.011, -0.009], 252)) == pytest.approx(1.586, abs=5e-4)


def test_steady_returns_below_cash_fail():
    excess = np.tile([0.00025, 0.00005], 126) - 0.0002
    assert annual_sharpe(excess) < 0
    assert probabilistic_sharpe(moments(excess)) < 0.01


@pytest.mark.parametrize(
    ("found", "published", "recomputed"),
    [
        (Moments(0.458, 0, 3, 24), 0.982, 0.981675),
        (Moments(0.458, -2.448, 10.164, 24), 0.913, 0.913361),
        (Moments(0.458, -2.448, 10.164, 36), 0.953, 0.953505),
        (Moments(1.585 / math.sqrt(12), -2.448, 10.164, 24), 0.913, 0.913234),
    ],
)
def test_probabilistic_sharpe_of_the_hedge_fund_example(found, published, recomputed):
    assert probabilistic_sharpe(found) == pytest.approx(recomputed, abs=1e-6)
    assert probabilistic_sharpe(found) == pytest.approx(published, abs=1e-3)


@pytest.mark.parametrize(
    ("sharpe", "benchmark", "bars_a_year", "skewness", "kurtosis", "bars"),
    [
        (2, 1, 252, 0, 3, 688.208),
        (2, 1, 250, 0, 3, 682.797),
        (2, 1, 52, 0, 3, 147.099),
        (2, 1, 12, 0, 3, 38.878),
        (2, 1, 12, -0.72, 5.78, 59.895),
        (3, 2.5, 12, -0.72, 5.78, 328.235),
    ],
)
def test_min_track_record(sharpe, benchmark, bars_a_year, skewness, kurtosis, bars):
    scale = math.sqrt(bars_a_year)
    found = Moments(sharpe / scale, skewness, kurtosis, 100)
    needed = min_track_record(found, benchmark / scale)
    assert needed == pytest.approx(bars, abs=1e-3)
    assert probabilistic_sharpe(replace(found, bars=needed), benchmark / scale) == pytest.approx(0.95, abs=1e-12)


@pytest.mark.parametrize(
    ("sharpe", "years"),
    [
        (0.5, [10.83, math.inf, math.inf, math.inf]),
        (1.0, [2.71, 10.85, math.inf, math.inf]),
        (1.5, [1.21, 2.72, 10.87, math.inf]),
        (2.0, [0.69, 1.22, 2.73, 10.91]),
        (2.5, [0.44, 0.69, 1.22, 2.74]),
        (3.0, [0.31, 0.44, 0.69, 1.23]),
    ],
)
def test_years_of_daily_returns_needed_against_each_benchmark(sharpe, years):
    found = [min_track_record(normal(sharpe * DAILY), benchmark * DAILY) / 252 for benchmark in (0, 0.5, 1, 1.5)]
    assert found == pytest.approx(years, abs=0.005)


@pytest.mark.parametrize(
    ("trials", "expected", "backtest_years"),
    [
        (1, 0, 0),
        (2, 0.519755, 0.2701),
        (7, 1.386774, 1.9231),
        (10, 1.574598, 2.4794),
        (45, 2.235640, 4.9981),
        (50, 2.276303, 5.1816),
        (100, 2.530603, 6.4040),
        (300, 2.895502, 8.3839),
        (1000, 3.255122, 10.5958),
        (2000, 3.447292, 11.8838),
    ],
)
def test_expected_maximum(trials, expected, backtest_years):
    assert expected_maximum(trials) == pytest.approx(expected, abs=1e-6)
    assert expected_maximum(trials) ** 2 == pytest.approx(backtest_years, abs=1e-4)


@pytest.mark.parametrize(
    ("trials", "skewness", "kurtosis", "threshold", "expected"),
    [
        (100, -3, 10, 0.113172, 0.900397),
        (46, -3, 10, 0.100362, 0.950502),
        (47, -3, 10, 0.100735, 0.949404),
        (88, 0, 3, 0.111146, 0.950491),
        (89, 0, 3, 0.111326, 0.949839),
        (1, -3, 10, 0, 0.999997),
        (1000, -3, 10, 0.145573, 0.639915),
    ],
)
def test_deflated_sharpe_of_the_papers_example(trials, skewness, kurtosis, threshold, expected):
    found = Moments(2.5 / math.sqrt(250), skewness, kurtosis, 1250)
    assert luck_threshold(trials, 0.5 / 250) == pytest.approx(threshold, abs=1e-6)
    assert deflated_sharpe(found, trials, 0.5 / 250) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("sharpe", "expected"), [(0.75, 0.636769), (1.0, 0.923707), (1.25, 0.993961)])
def test_deflated_sharpe_with_the_null_variance(sharpe, expected):
    assert deflated_sharpe(normal(sharpe * DAILY, 4720), 300, 1 / 4719) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("trials", "percentages"),
    [
        (1, [50.00, 20.00, 10.00, 5.00, 1.00]),
        (10, [44.79, 7.57, 2.12, 0.64, 0.05]),
        (50, [43.67, 4.45, 0.93, 0.22, 0.01]),
        (100, [43.50, 3.66, 0.69, 0.15, 0.01]),
        (300, [43.36, 2.75, 0.44, 0.08, 0.00]),
        (2000, [43.24, 1.78, 0.23, 0.04, 0.00]),
    ],
)
def test_how_often_the_best_of_pure_noise_clears_each_bar(trials, percentages):
    bars = 10**8
    error = 1 / math.sqrt(bars - 1)
    for bar, expected in zip((0.5, 0.8, 0.9, 0.95, 0.99), percentages, strict=True):
        score = brentq(lambda z, bar=bar: deflated_sharpe(normal(z * error, bars), trials, error**2) - bar, -1, 9)
        assert 100 * (1 - ndtr(score) ** trials) == pytest.approx(expected, abs=0.005)


def test_one_trial_does_not_make_a_loser_certain():
    assert deflated_sharpe(normal(-3 * DAILY, 1000), 1, 1 / 999) < 1e-6


def test_a_flat_cell_leaves_the_others_finite():
    cells = [*np.random.default_rng(0).normal(0, 0.01, (5, 500)), np.zeros(500)]
    *noise, flat = map(moments, cells)
    assert flat is None
    assert all(0 < deflated_sharpe(found, len(cells), 1 / 499) < 1 for found in noise)


def test_degenerate_moments_still_give_probabilities():
    # With two outcomes, kurtosis is skewness squared plus 1, and the estimate's variance vanishes at SR = 2 / skewness.
    assert probabilistic_sharpe(Moments(1, 2, 5, 100)) == 1
    assert probabilistic_sharpe(normal(1, bars=0.5)) == 0.5


def test_effective_bars_against_statsmodels():
    returns = lfilter([1], [1, -0.3], np.random.default_rng(0).normal(0, 0.01, 3000))
    inflation = 1 + 2 * (1 - np.arange(1, 11) / 11) @ acf(returns, nlags=10)[1:]
    assert inflation > 1.5
    assert effective_bars(returns) == pytest.approx(3000 / inflation, rel=1e-12)


def test_negative_autocorrelation_earns_no_extra_bars():
    assert effective_bars(np.tile([0.011, -0.009], 252)) == 504


def test_effective_bars_of_fewer_returns_than_lags():
    assert 1 < effective_bars(np.linspace(-0.01, 0.01, 8)) < 8


@pytest.mark.parametrize(
    ("bars", "expected"), [(300, 0.9165), (1000, 0.5020), (1260, 0.4472), (2060, 0.3498), (0, math.inf)]
)
def test_annual_standard_error(bars, expected):
    assert annual_standard_error(bars) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("returns", "expected"), [([0.21] + [0] * 503, 0.1), ([], 0), ([0.5, -1, 0.5], -1), ([-1.5, -1.5], -1)]
)
def test_annual_growth(returns, expected):
    assert annual_growth(np.array(returns, dtype=float)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("returns", "expected"),
    [([-0.2, 0.125], -0.2), ([1, -0.5, 0.2, -0.5, 9], -0.7), ([0.1, 0.1], 0), ([], 0), ([0.5, -1, 0.5], -1)],
)
def test_max_drawdown_counts_the_starting_capital(returns, expected):
    assert max_drawdown(np.array(returns, dtype=float)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (Moments, (math.nan, 0, 3, 100), "finite"),
        (annual, (math.nan,), "NaN"),
        (probabilistic_sharpe, (normal(0.1), math.nan), "finite"),
        (expected_maximum, (0,), "trials"),
        (expected_maximum, (1.1,), "trials"),
        (luck_threshold, (10, -1), "variance"),
        (luck_threshold, (10, math.nan), "variance"),
        (min_track_record, (normal(0.1), 0, 1), "confidence"),
        (annual_growth, (UNUSABLE["NaN"],), "finite"),
        (max_drawdown, (UNUSABLE["NaN"],), "finite"),
    ],
)
def test_arguments_outside_the_domain_raise_instead_of_giving_nan(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
