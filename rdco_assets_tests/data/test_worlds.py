"""Each world's edge is measured over a thousand years, where an IR has a standard error of about 0.03."""

import numpy as np
import pytest
from scipy import stats

from rdco_assets.data import worlds
from rdco_assets.data.synthetic import garch_surprises, reference_closes

BARS = 252_000


def rule_ir(held, returns, factor):
    earned, factor = held * (returns - 0.02 / 252), factor - 0.02 / 252
    earned = earned.sum(axis=1) if earned.ndim == 2 else earned
    residual = earned - np.polyfit(factor, earned, 1)[0] * factor
    return residual.mean() / residual.std() * np.sqrt(252)


def timing_ir(closes, lookback, sign=1):
    returns = closes[lookback + 1 :] / closes[lookback:-1] - 1
    return rule_ir(sign * (closes[lookback:-1] - closes[: -lookback - 1]) > 0, returns, returns)


def test_surprises_have_the_stated_volatility():
    assert garch_surprises(BARS, np.random.default_rng(0)).std() * np.sqrt(252) == pytest.approx(0.16, rel=0.05)


def test_with_no_edge_the_trend_says_nothing_about_the_next_return():
    """The rule's IR is still a little above 0 there: it is out in high volatility, and the premium is constant."""
    closes = reference_closes(BARS, 0.0, np.random.default_rng(0))
    returns, rising = closes[64:] / closes[63:-1] - 1, closes[63:-1] > closes[:-64]
    assert abs(stats.ttest_ind(returns[rising], returns[~rising], equal_var=False).statistic) < 3


@pytest.mark.parametrize("true_ir", [0.5, 0.75, 1.0, 1.5])
def test_the_reference_world_has_its_ir(true_ir):
    assert timing_ir(reference_closes(BARS, true_ir, np.random.default_rng(0)), 63) == pytest.approx(true_ir, abs=0.12)


def test_the_reversion_world_has_its_ir():
    assert timing_ir(worlds.reversion_closes(BARS, 1.0, np.random.default_rng(0)), 5, -1) == pytest.approx(1, abs=0.12)


def test_the_hidden_drift_has_its_ir_for_one_who_sees_it():
    drift = worlds.hidden_drift(BARS, 1.0, np.random.default_rng(0))
    closes = worlds.hidden_drift_closes(BARS, 1.0, np.random.default_rng(0))
    returns = closes[1:] / closes[:-1] - 1
    assert rule_ir(drift[1:] > 0, returns, returns) == pytest.approx(1, abs=0.12)


def test_the_one_episode_world_differs_from_noise_in_that_episode_alone():
    edge, noise = (worlds.one_episode_closes(6000, ir, np.random.default_rng(0)) for ir in (1.0, 0.0))
    differing = np.flatnonzero(~np.isclose(edge[1:] / edge[:-1], noise[1:] / noise[:-1], rtol=1e-9)) + 1
    assert differing.tolist() == list(worlds.EPISODE)


@pytest.mark.parametrize("true_ir", [0.0, 1.0])
def test_the_many_symbol_world_has_its_ir(true_ir):
    closes = worlds.many_symbol_closes(BARS // 2, true_ir, np.random.default_rng(0))
    returns, past = closes[127:] / closes[126:-1] - 1, closes[126:-1] / closes[:-127]
    leaders = (past > np.median(past, axis=1, keepdims=True)) / 10
    assert rule_ir(leaders, returns, returns.mean(axis=1)) == pytest.approx(true_ir, abs=0.15)
