from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.residuals import Betas, Factors
from rdco_assets.validation.verdict.pooling import Sums, TrainEvidence
from rdco_assets.validation.verdict.rule import TrainRecord, edge_floor, interval, score_holdout
from rdco_assets_tests.validation.verdict.test_rule import BARS, SETTINGS, series

TRAIN_BARS = 4 * BARS


def on_train(sharpe, volatility):
    return np.tile(series(sharpe, volatility, 2), 4)


def evidence(z, critical_z=3.1):
    own, held = Sums.of(on_train(1.0, 0.005)), Sums.of(on_train(0.3, 0.01))
    return TrainEvidence(z, critical_z, own, held, held)


def card(ir, frozen, market_sharpe=0.3, tax_drag=0.0):
    market = series(market_sharpe, 0.01, 0)
    benchmarks = Benchmarks(np.arange(BARS), Factors(0 * market, market, market), Track(market, 0), Track(market, 0), 0)
    train = TrainRecord(1.0, 0.6, TRAIN_BARS, Betas(0.0, 0.0), 0.5, frozen)
    return score_holdout(Track(series(ir, 0.005, 1), tax_drag), benchmarks, train, 300, SETTINGS)


def test_bar_1_by_hand():
    """With T = 4L, a z of 3.1 leaves (c2 sqrt(5) - 6.2) standard errors to the block, and each is an IR of one half."""
    needed = (stats.norm.isf(stats.norm.sf(3.1) / 25) * np.sqrt(5) - 2 * 3.1) / 2
    assert edge_floor(BARS, SETTINGS, evidence(3.1)) == pytest.approx(needed) == pytest.approx(1.32, abs=0.01)
    assert [card(needed + margin, evidence(3.1)).edge_holds for margin in (-0.02, 0.02)] == [False, True]
    assert interval(True, BARS, SETTINGS, evidence(3.1)).low == pytest.approx(needed - 1.645 / 2, abs=1e-3)
    assert interval(False, BARS, SETTINGS, evidence(3.1)).high == pytest.approx(needed + 1.645 / 2, abs=1e-3)


def test_no_train_record_makes_bar_1_easier_than_on_the_block_alone():
    assert edge_floor(BARS, SETTINGS, evidence(20.0)) == edge_floor(BARS, SETTINGS)
    assert [card(ir, evidence(20.0)).edge_holds for ir in (0.41, 0.43)] == [False, True]


def test_a_few_bars_need_a_large_ir_that_is_still_a_number():
    assert 50 < edge_floor(5, SETTINGS, evidence(3.1)) < np.inf


def test_sums_give_the_sharpe_ratio_of_both_runs_end_to_end():
    first, second = on_train(1.0, 0.005), series(-0.5, 0.02, 3)
    both = np.concatenate([first, second])
    assert Sums.of(first).sharpe_with(Sums.of(second)) == pytest.approx(both.mean() / both.std(ddof=1) * np.sqrt(252))


def test_bar_3_outlasts_the_benchmarks_luck_but_not_a_real_shortfall():
    assert not card(1.0, None, market_sharpe=1.5).beats_benchmarks
    assert card(1.0, evidence(4.0), market_sharpe=1.5).beats_benchmarks
    assert not card(1.0, evidence(4.0), market_sharpe=4.0).beats_benchmarks
    assert not card(1.0, evidence(4.0), market_sharpe=1.5, tax_drag=0.2).beats_benchmarks
    better_index = replace(evidence(4.0), index_hold=Sums.of(on_train(1.3, 0.01)))
    assert not card(1.0, better_index).beats_benchmarks
