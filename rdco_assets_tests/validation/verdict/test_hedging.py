import numpy as np
import pytest

from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.validation.stats.sharpe import moments, probabilistic_sharpe
from rdco_assets.validation.verdict.hedging import Watched, hedged

BARS = 1000
EVERY_BAR = np.ones(BARS, dtype=bool)
FIRST_HALF = np.arange(BARS) < BARS // 2


def noise(random, ir=0.0):
    return random.normal(ir / 252**0.5 * 0.01, 0.01, BARS)


def market(random):
    index = noise(random, 0.5)
    return Factors(np.zeros(BARS), index, index)


def passes(residuals):
    return probabilistic_sharpe(moments(residuals)) >= 0.8


def pass_rates(candidate_of, worlds=400):
    """Without and with the hedge, where the owner watches ten rules with no edge and copies from the luckiest."""
    random, outcomes = np.random.default_rng(0), []
    for _ in range(worlds):
        factors, winner = market(random), max((noise(random) for _ in range(10)), key=np.mean)
        residuals = candidate_of(winner, random)
        watched = [Watched(EVERY_BAR, winner + 0.6 * factors.index)]
        outcomes.append((passes(residuals), passes(hedged(residuals, factors, watched))))
    return np.mean(outcomes, axis=0)


def test_a_near_copy_of_a_watched_winner_gains_nothing():
    plain, with_hedge = pass_rates(lambda winner, random: 0.95 * winner + 0.31 * noise(random))
    assert plain > 0.75
    assert with_hedge <= 0.2  # What Bar 1 allows any candidate with no edge.


def test_an_unrelated_edge_keeps_its_power():
    plain, with_hedge = pass_rates(lambda winner, random: noise(random, 1.0))
    assert with_hedge > plain - 0.03 > 0.75


def test_only_the_watched_dates_are_hedged():
    random = np.random.default_rng(1)
    factors, winner = market(random), noise(random, 3)
    left = hedged(0.5 * winner, factors, [Watched(FIRST_HALF, winner)])
    assert left[FIRST_HALF].sum() == pytest.approx(0, abs=1e-12)
    assert left[~FIRST_HALF].tolist() == (0.5 * winner[~FIRST_HALF]).tolist()


def test_a_blend_of_winners_watched_on_different_dates_gains_nothing():
    random = np.random.default_rng(2)
    factors, one, other = market(random), noise(random, 3), noise(random, 3)
    blend = np.where(FIRST_HALF, one + other, one)
    left = hedged(blend, factors, [Watched(EVERY_BAR, one), Watched(FIRST_HALF, other)])
    assert left.sum() == pytest.approx(0, abs=1e-12)


def test_a_copy_passes_neither_on_lower_costs_nor_beside_a_watched_loser():
    random = np.random.default_rng(3)
    factors, winner = market(random), noise(random, 3)
    assert not passes(hedged(winner + 1e-5, factors, [Watched(EVERY_BAR, winner)]))
    flat = winner - winner.mean()
    assert hedged(flat, factors, [Watched(EVERY_BAR, flat - 0.001)]).tolist() == flat.tolist()


def test_dates_that_cannot_be_hedged_earn_nothing():
    random = np.random.default_rng(4)
    factors, residuals, few = market(random), noise(random) + 0.02, np.arange(BARS) < 5
    for watched in (Watched(FIRST_HALF, None), Watched(few, noise(random))):
        assert hedged(residuals, factors, [watched]).sum() == pytest.approx(residuals[~watched.seen].sum())
