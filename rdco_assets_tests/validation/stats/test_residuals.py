from dataclasses import astuple, replace

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from rdco_assets.validation.stats.residuals import Betas, Factors, fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import annual_sharpe

BARS = 1500


@pytest.fixture
def factors():
    rng = np.random.default_rng(0)
    index = rng.normal(0.0004, 0.01, BARS)
    return Factors(rng.uniform(0, 0.0002, BARS), index, 0.0002 + 1.1 * index + rng.normal(0, 0.003, BARS))


@pytest.fixture
def returns(factors):
    return 0.0003 + 0.2 * factors.index + 0.5 * factors.surface + np.random.default_rng(1).normal(0, 0.004, BARS)


def regression(returns, cash, *regressors):
    return OLS(returns - cash, np.column_stack([np.ones(BARS), *(factor - cash for factor in regressors)])).fit()


def test_betas_and_residuals_against_statsmodels(returns, factors):
    expected = regression(returns, factors.cash, factors.index, factors.surface)
    betas = fit_betas(returns, factors)
    assert astuple(betas) == pytest.approx(expected.params[1:], abs=1e-12)
    residuals = residual_returns(returns, factors, betas)
    np.testing.assert_allclose(residuals, expected.resid + expected.params[0], rtol=0, atol=1e-14)


@pytest.mark.parametrize("rounding", [0, 1e-16, 1e-7])
def test_a_surface_that_is_the_index_leaves_one_regressor(returns, factors, rounding):
    same = replace(factors, surface=factors.index + np.random.default_rng(2).normal(0, rounding, BARS))
    expected = regression(returns, factors.cash, factors.index).params[1]
    assert fit_betas(returns, same) == Betas(pytest.approx(expected, abs=1e-12), 0)


@pytest.mark.parametrize(("constant", "varying"), [("index", "surface"), ("surface", "index")])
def test_a_constant_factor_gets_no_beta(returns, factors, constant, varying):
    betas = fit_betas(returns, replace(factors, **{constant: factors.cash + 0.0003}))
    assert getattr(betas, constant) == 0
    assert getattr(betas, varying) == pytest.approx(
        regression(returns, factors.cash, getattr(factors, varying)).params[1], abs=1e-12
    )


def test_with_no_factor_that_varies_the_residual_is_the_return_over_cash(returns, factors):
    flat = Factors(factors.cash, factors.cash, factors.cash)
    np.testing.assert_array_equal(residual_returns(returns, flat, fit_betas(returns, flat)), returns - factors.cash)


def test_holding_a_rising_surface_is_not_skill(factors):
    rising = replace(factors, surface=factors.surface + 0.002)
    holder = 0.6 * rising.surface + 0.4 * rising.cash
    assert annual_sharpe(holder - rising.cash) > 1
    assert annual_sharpe(residual_returns(holder, rising, fit_betas(holder, rising))) is None


def test_frozen_betas_are_applied_as_given():
    factors = Factors(cash=np.array([0.001]), index=np.array([0.011]), surface=np.array([0.021]))
    assert residual_returns(np.array([0.031]), factors, Betas(0.5, 1.0)) == pytest.approx([0.005])


def test_series_of_different_lengths_are_refused(returns, factors):
    with pytest.raises(ValueError, match="1500 bars"):
        fit_betas(returns[1:], factors)
    with pytest.raises(ValueError, match="same bars"):
        replace(factors, cash=factors.cash[1:])
