import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from rdco_assets.core.market import Market
from rdco_assets.strategy.evaluate import regime_labels, target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.source import read_source
from rdco_assets.workflows.research.draft_check import check_draft
from rdco_assets.workflows.starter_files import BUILT_IN_STRATEGIES, MIN_SYMBOLS
from rdco_assets_tests.support import CHECKOUT, synthetic_surface

PLUGINS = {name: execute(read_source(CHECKOUT / "strategies" / f"{name}.py")) for name in BUILT_IN_STRATEGIES}
markov = sys.modules[PLUGINS["markov"].strategy.__module__]
BASE = synthetic_surface(bars=3000).market


def market_of(returns, **features):
    close = np.cumprod(1 + np.broadcast_to(returns, (3000, 4)), axis=0)
    return Market(BASE.dates, BASE.symbols, replace(BASE.inputs, close=close, features=features))


def weights(name, market, **params):
    return target_weights(PLUGINS[name].cell(params), market)


def test_init_knows_how_many_symbols_each_needs():
    needs = {name: plugin.strategy.min_symbols for name, plugin in PLUGINS.items()}
    assert needs == dict.fromkeys(PLUGINS, 1) | MIN_SYMBOLS


@pytest.mark.parametrize("name", BUILT_IN_STRATEGIES)
def test_each_keeps_the_contract_without_lookahead(name):
    checked = check_draft(CHECKOUT / "strategies" / f"{name}.py")
    assert (checked.name, checked.warnings) == (name, [])


def test_the_grids_cost_about_300_trials():
    assert 3 * sum(math.prod(map(len, plugin.grid.values())) for plugin in PLUGINS.values()) == 306


@pytest.mark.parametrize(
    ("name", "expected"),
    [("momentum", [0, 0, 0.25, 0.25]), ("breakout", [0, 0, 0.25, 0.25]), ("cross_sectional_momentum", [0, 0, 0, 1])],
)
def test_trend_rules_hold_what_rises(name, expected):
    assert weights(name, market_of(np.array([-2e-3, -1e-3, 1e-3, 2e-3])))[-1].tolist() == expected


def test_mean_reversion_buys_a_dip_and_sells_once_it_is_past():
    returns = np.where(np.arange(3000) % 2, 0.004, -0.002)
    returns[2000] = -0.08
    assert np.flatnonzero(weights("mean_reversion", market_of(returns[:, None]))[:, 0]).tolist() == list(
        range(2000, 2005)
    )


def test_markov_cuts_exposure_in_turbulence_and_returns_when_it_is_calm():
    volatility = np.where((np.arange(3000) >= 2000) & (np.arange(3000) < 2200), 0.04, 0.005)
    market = market_of((volatility * np.random.default_rng(0).standard_normal(3000))[:, None])
    exposure = weights("markov", market, ahead=5, floor=0.5).sum(axis=1)
    assert (set(exposure[2010:2200]), np.median(exposure[2300:])) == ({0.5}, 1.0)
    assert regime_labels(PLUGINS["markov"].cell({}), market)["crisis"][2010:2040].all()


def test_markov_uses_vix_where_it_is_present():
    returns = np.random.default_rng(0).normal(0, 0.01, (3000, 1))
    vix = np.concatenate([np.full(1500, np.nan), np.linspace(10, 80, 1500)])
    plain, informed = markov.states(market_of(returns)), markov.states(market_of(returns, vix=vix))
    assert (plain[:1500] == informed[:1500]).all()
    assert informed[1600:].min() == 1 > plain[1600:].min()


def test_markov_shrinks_a_state_that_it_has_barely_seen_toward_its_prior():
    returns = np.random.default_rng(0).standard_normal(3000) * np.linspace(0.03, 0.001, 3000)
    returns[-1] = 0.5
    market = market_of(returns[:, None])
    path = markov.states(market)
    seen = markov.transitions(path)[-1][3]
    assert path[-1] == 3
    assert markov.turbulence_ahead(market, 1).iloc[-1] == pytest.approx((seen[2:].sum() + 20) / (seen.sum() + 20))


def test_markov_likelihood_ratio_is_the_g_test_of_independence():
    path = np.repeat(np.random.default_rng(0).integers(0, 4, 150), 2)
    result = markov.persistence(path)
    expected = chi2_contingency(markov.transitions(path)[-1], lambda_="log-likelihood")
    assert (result.p_value, result.holds) == (pytest.approx(expected.pvalue, rel=1e-9), True)
    assert result.statistic == pytest.approx(2.0, abs=0.25)


def test_markov_null_test_usually_fails_where_volatility_does_not_cluster():
    cell = PLUGINS["markov"].cell({})
    markets = (market_of(np.random.default_rng(seed).normal(0, 0.01, (3000, 1))) for seed in range(40))
    assert sum(cell.null_test(market).holds for market in markets) < 20
    assert cell.null_test(BASE).holds


def test_no_package_code_knows_a_built_in_strategy_by_name():
    knowing = [path.name for path in (CHECKOUT / "rdco_assets").rglob("*.py") if "markov" in path.read_text().lower()]
    assert knowing == ["starter_files.py"]  # The list of files that a new workspace gets.
