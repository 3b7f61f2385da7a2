import numpy as np
import pytest
from scipy import integrate, linalg, optimize, stats

from rdco_assets.validation.stats.search import DRAWS, Draws, Search

MONTHS = 256
# One bar a month, so that a month's sum is its return.
DATES = (np.datetime64("2000-01") + np.arange(MONTHS)).astype("datetime64[D]")
# Each row sums to zero, and is at right angles to all others.
APART = linalg.hadamard(MONTHS)[1:].astype(float)
# Three standard errors of the 95% quantile of the draws, where the density is at least 0.1.
SAMPLING = 3 * np.sqrt(0.05 * 0.95 / DRAWS) / 0.1


def drawn(sums, dates=DATES, onto=None):
    onto = onto or Draws()
    return onto.including([f"t{len(onto.trial_ids) + row}" for row in range(len(sums))], dates, np.asarray(sums))


def critical(draws, others=0):
    return Search(len(draws.trial_ids) + others, draws).critical_z


def closed_form(trials):
    return stats.norm.ppf(0.95 ** (1 / trials))


@pytest.mark.parametrize("trials", [1, 10, 50, 255])
def test_independent_trials_give_the_closed_form(trials):
    draws = drawn(APART[:trials])
    assert critical(draws) == pytest.approx(closed_form(trials), abs=SAMPLING)
    assert Search(trials, draws).independent_trials == pytest.approx(trials, rel=0.15)


@pytest.mark.parametrize("trials", [1, 50, 10**9])
def test_trials_without_returns_give_it_exactly(trials):
    assert Search(trials).critical_z == pytest.approx(closed_form(trials), abs=1e-6)
    assert Search(trials).independent_trials == pytest.approx(trials, rel=1e-4)


def test_both_kinds_together():
    assert critical(drawn(APART[:100]), others=200) == pytest.approx(closed_form(300), abs=SAMPLING)


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_equally_correlated_trials_give_the_integral(correlation):
    shared, own = np.sqrt(correlation), np.sqrt(1 - correlation)

    def chance(z):
        return integrate.quad(lambda x: stats.norm.pdf(x) * stats.norm.cdf((z - shared * x) / own) ** 200, -9, 9)[0]

    expected = optimize.brentq(lambda z: chance(z) - 0.95, 1, 5)
    assert critical(drawn(shared * APART[0] + own * APART[1:201])) == pytest.approx(expected, abs=SAMPLING)


def test_a_copy_adds_nothing_whatever_its_scale_and_mean():
    draws = drawn(APART[:20])
    assert critical(drawn(3 * APART[:20] + 7, onto=draws)) == pytest.approx(critical(draws), abs=1e-5)


def test_a_trial_that_never_varies_adds_nothing():
    draws = drawn(APART[:20])
    assert critical(drawn(np.ones((5, MONTHS)), onto=draws)) == critical(draws)


def test_no_trial_lowers_a_draw_and_the_order_does_not_matter():
    sums = np.random.default_rng(0).standard_normal((700, MONTHS))
    few = drawn(sums[600:])
    both = drawn(sums[:600], onto=few)
    assert (both.maxima >= few.maxima).all()
    assert both.maxima == pytest.approx(drawn(sums).maxima, abs=1e-5)


def test_a_month_has_the_same_normals_whatever_dates_a_trial_has():
    short = APART[0][64:128]
    padded = np.concatenate([np.zeros(64), short, np.zeros(128)])
    assert drawn([short], DATES[64:128]).maxima == pytest.approx(drawn([padded]).maxima, abs=1e-5)
    later = drawn([short], DATES[128:192], onto=drawn([short], DATES[64:128]))
    assert critical(later) == pytest.approx(closed_form(2), abs=SAMPLING)


def test_the_mean_is_taken_out_by_the_bar_and_not_by_the_month():
    days = np.arange("2001-01-01", "2001-04-01", dtype="datetime64[D]")
    steady = np.array([31.0, 28.0, 31.0])
    assert drawn([steady], days).maxima.max() == -np.inf


@pytest.mark.slow
def test_the_best_of_a_worthless_search_exceeds_it_one_time_in_twenty():
    """Each search is of 40 trials that are mixed from 8 sources, over 256 months with fat tails."""
    random, searches = np.random.default_rng(0), 400
    mixing, beyond = random.standard_normal((40, 8)), 0
    for _ in range(searches):
        returns = mixing @ random.standard_t(7, (8, MONTHS))
        beyond += stats.ttest_1samp(returns, 0, axis=1).statistic.max() >= critical(drawn(returns))
    assert stats.binomtest(int(beyond), searches, 0.05).pvalue > 0.001
