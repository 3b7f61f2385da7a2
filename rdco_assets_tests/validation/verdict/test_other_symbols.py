from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import symbol_block_rates as rates
from rdco_assets.core.trial import Candidate
from rdco_assets.data.feed import Feed
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.calibration import wilson_interval
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.co_movement import discounted_bars, likenesses
from rdco_assets.validation.stats.residuals import Betas, Factors
from rdco_assets.validation.verdict.other_symbols import Transfer, TransferResult, reads_names
from rdco_assets.validation.verdict.rule import TrainRecord
from rdco_assets.validation.verdict.settings import VerdictSettings
from rdco_assets_tests.support import DATES, TREND, planted_rows, strategy_source, synthetic_surface

BARS = 2000
TRAIN = TrainRecord(ir=1.0, luck_ir=0.7, bars=BARS, betas=Betas(0.0, 0.0), relative_volatility=1.0)


def candidate_of(source):
    plugin = load(source)
    return plugin, Candidate(plugin.name, plugin.code_id, {}, ("A",), "daily", {})


def showing(returns, known, breadth=1.0):
    index, surface = np.random.default_rng(99).normal(0, 0.01, (2, BARS))
    benchmarks = Benchmarks(
        np.array(DATES[:BARS], "datetime64[D]"),
        Factors(np.zeros(BARS), index, surface),
        Track(surface, 0),
        Track(index, 0),
        0,
    )
    return TransferResult(Track(returns + 0.5 * surface, 0.0), benchmarks, known, breadth)


def noise(seed, annual_sharpe=0.0):
    """Daily returns of 1% volatility, with exactly this Sharpe ratio."""
    draws = np.random.default_rng(seed).standard_normal(BARS)
    return 0.01 * ((draws - draws.mean()) / draws.std() + annual_sharpe / np.sqrt(252))


def score(transfer, train=TRAIN):
    return transfer.score(train, 50, VerdictSettings(), len(transfer.track.returns))


def test_likenesses_agree_with_pandas_where_series_start_and_end_apart():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(900, 3)) @ random.normal(size=(3, 7)) + random.normal(size=(900, 7)))
    for column, absent in enumerate([range(300), range(700, 900), range(800), range(100), range(700), range(50, 99)]):
        frame.loc[absent, column] = np.nan
    expected = frame.corr(min_periods=252).abs().loc[[0, 1], [3, 4, 5, 6]]
    found = likenesses(frame[[0, 1, 2]], frame[[3, 4, 5, 6]])
    assert [(likeness.symbol, likeness.closest) for likeness in found] == list(expected.idxmax(axis=1).items())
    assert [likeness.correlation for likeness in found] == pytest.approx(list(expected.max(axis=1)))


def test_the_discounted_length_has_the_power_of_the_hedged_returns():
    x, y = np.random.default_rng(0).multivariate_normal([1, 1], [[1, 0.6], [0.6, 1]], 200_000).T
    hedged = y - np.polyfit(x, y, 1)[0] * x
    assert discounted_bars(4000, 0.6) == 1000
    assert 4000 * (hedged.mean() / hedged.std()) ** 2 == pytest.approx(1000, rel=0.03)


@pytest.mark.parametrize("days_late", [-1, 0, 1])
def test_a_gain_that_the_training_symbols_explain_is_no_edge(days_late):
    own = noise(0, 1.5)
    echo = 0.7 * np.roll(own, days_late) + 0.7 * noise(1)
    assert score(showing(echo, [])).edge_holds
    assert not score(showing(echo, [own])).edge_holds
    assert score(showing(0.7 * own + 0.7 * noise(1, 1.0), [own])).edge_holds


def test_a_hedge_never_helps():
    own = noise(0, 1.5)
    less_bad_than_the_opposite = -0.7 * own + 0.7 * noise(1, 1.0)
    assert not score(showing(less_bad_than_the_opposite, [own])).edge_holds


def test_a_copy_of_the_training_symbols_fails():
    card = score(showing(noise(0, 2.0), [noise(0, 2.0)]))
    assert (card.edge_holds, card.fault) == (False, "TRAIN explains all of its returns.")


def test_fewer_symbols_may_be_noisier_by_the_root_of_their_share():
    returns, broad = noise(0, 1.0), replace(TRAIN, relative_volatility=0.2)
    assert [score(showing(returns, [], breadth), broad).no_decay for breadth in (1.0, 0.2, 0.1)] == [False, False, True]


def test_a_rule_for_one_symbol_decides_on_each_alone_and_a_rule_for_a_list_on_all():
    dates = DATES[:600]
    series = {name: planted_rows(0.0, seed, dates) for seed, name in enumerate(["IDX", "A", "B", "X", "Y"])}
    series["Y"] = series["Y"][300:]
    feed = Feed.of(series, dates[-1], "IDX", 2.0)
    plugin, candidate = candidate_of(strategy_source("first", "return (market.close > 1).iloc[:, :1] * 1.0"))
    x, y = (feed.surface([name], 1).market.close[name].to_numpy() > 1 for name in "XY")

    weights = Transfer(plugin, candidate, feed.surface(["A"], 1), feed, ("X", "Y"), dates[1]).weights()
    assert np.array_equal(weights[:300], np.column_stack([x[:300], np.zeros(300)]))
    assert np.array_equal(weights[300:], np.column_stack([x[300:], y]) / 2)
    together = Transfer(plugin, candidate, feed.surface(["A", "B"], 1), feed, ("X", "Y"), dates[1]).weights()
    assert np.array_equal(together, candidate_weights(plugin, candidate, feed.surface(["X", "Y"], 1)))


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (TREND, False),
        (strategy_source("raises", "return (market.close[['A']] > 1) * 1.0"), True),
        (strategy_source("idle", "return market.members / 4", extra="def universe(self, asof): return ['A']"), True),
    ],
)
def test_a_rule_that_goes_by_names_is_told_from_one_that_does_not(source, named):
    assert reads_names(*candidate_of(source), synthetic_surface(bars=400)) is named


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [rates.NO_EDGE[0], rates.NO_EDGE[2]], ids=["its own symbol", "the index"])
def test_an_overfitted_candidate_passes_bar_1_no_more_than_one_time_in_five(scenario):
    outcomes = [rates.run_world(scenario, np.random.default_rng(seed), bars=2600) for seed in range(60)]
    assert wilson_interval(sum(outcome.symbol_bar_1 for outcome in outcomes), 60)[0] <= 0.2
    assert wilson_interval(sum(outcome.unhedged for outcome in outcomes), 60)[0] > 0.5


@pytest.mark.slow
def test_a_real_edge_passes_bar_1_far_more_often():
    outcomes = [rates.run_world(rates.EDGES[0], np.random.default_rng(seed), bars=2600) for seed in range(20)]
    assert wilson_interval(sum(outcome.symbol_bar_1 for outcome in outcomes), 20)[0] > 0.5
