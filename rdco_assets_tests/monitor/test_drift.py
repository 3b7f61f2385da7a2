import numpy as np
import pytest

from benchmarks.drift_rates import run_world
from rdco_assets.core.errors import DataError
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.monitor.drift import fit_bands, measure_drift
from rdco_assets.monitor.kelly import calibrate_on_paper
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.validation.stats.residuals import Factors

SETTINGS = DriftSettings()
BANDS = DriftBands(index_beta=0.5, surface_beta=0, edge=0.002, deviation=0.01, reference=0.001, threshold=3)


def factors_of(index):
    index = np.array(index, dtype=float)
    return Factors(np.zeros(len(index)), index, index)


def sample(random, bars, ir, market_drift=0.0):
    index = random.normal(market_drift, 0.01, bars)
    return 0.5 * index + random.normal(ir / np.sqrt(252), 1, bars) * 0.005, factors_of(index)


def test_the_cusum_by_hand():
    """Beta explains the first day's fall. The alarm stays on after the recovery."""
    drift = measure_drift(BANDS, np.array([-0.049, -0.009, 0.021, -0.019, -0.014, 0.101]), factors_of([-0.1] + [0] * 5))
    variances = [1.0]
    for shortfall in (0, 1, -2, 2):
        variances.append(0.94 * variances[-1] + 0.06 * shortfall**2)
    fourth, fifth = 2 / np.sqrt(variances[3]), 1.5 / np.sqrt(variances[4])
    assert drift.score * 3 == pytest.approx([0, 1, 0, fourth, fourth + fifth, 0])
    assert (drift.tripped_at, (drift.cumulative <= drift.floor).tolist()) == (4, [False] * 4 + [True, False])
    assert drift.expected[-1] == pytest.approx(0.012)


def test_no_sessions_are_no_drift_and_a_gap_is_refused():
    assert measure_drift(BANDS, np.array([]), factors_of([])).tripped_at is None
    with pytest.raises(DataError, match="no return"):
        measure_drift(BANDS, np.array([0.0]), factors_of([np.nan]))


def test_bands_are_repeatable_stored_and_need_something_to_measure():
    returns, factors = sample(np.random.default_rng(0), 4000, 1.0)
    bands = fit_bands(returns, factors, SETTINGS)
    assert bands == fit_bands(returns, factors, SETTINGS) == DriftBands.model_validate_json(bands.model_dump_json())
    assert (bands.index_beta, bands.deviation) == pytest.approx((0.5, 0.005), rel=0.05)
    assert fit_bands(np.zeros(4000), factors, SETTINGS) is None
    assert fit_bands(*sample(np.random.default_rng(0), 100, 1.0), SETTINGS) is None


def test_false_alarms_keep_to_their_rate_in_a_bear_market_and_a_reversal_is_caught():
    random, healthy, reversed_ = np.random.default_rng(1), [], []
    for _ in range(30):
        bands = fit_bands(*sample(random, 3780, 1.5), SETTINGS)
        for alarms, ir in [(healthy, 1.5), (reversed_, -1.5)] * 10:
            alarms.append(measure_drift(bands, *sample(random, 756, ir, market_drift=-0.001)).tripped_at is not None)
    assert 0.01 < np.mean(healthy) < 0.11
    assert np.mean(reversed_) > 0.9


def test_through_the_simulator_a_reversed_edge_trips_before_one_that_lasts():
    _, outcomes = run_world(seed=0, true_ir=1.5, train_bars=1260, paper_bars=756)
    assert outcomes["reverses"].alarm < outcomes["lasts"].alarm
    assert outcomes["reverses"].kelly == np.inf


def calibrated(edge, bars=400, fills=20, bands=BANDS, **more):
    return calibrate_on_paper(
        bands, edge + np.resize([0.01, -0.01], bars), factors_of([0] * bars), fills, SETTINGS, **more
    )


def test_kelly_is_the_lesser_of_the_paper_edge_less_its_error_and_the_backtests():
    variance = 1e-4 * 400 / 399
    assert calibrated(0.0015).kelly == pytest.approx((0.0015 - np.sqrt(variance / 400)) / variance)
    assert calibrated(0.01).kelly == pytest.approx(0.002 / variance)


def test_kelly_needs_time_fills_and_evidence_and_drift_revokes_it():
    wide = BANDS.but(threshold=100)
    refusals = [calibrated(0.01, bars=250), calibrated(0.01, fills=19), calibrated(0.0007, bands=wide)]
    assert [refusal.kelly for refusal in refusals] == [None] * 3
    assert "PSR" in refusals[2].reason
    assert calibrated(0.0007, bands=wide, earned=True).kelly > 0
    revoked = calibrated(0.0007, earned=True)
    assert (revoked.kelly, "drift" in revoked.reason) == (None, True)


def test_beta_earns_no_kelly():
    index = np.resize([0.03, -0.01], 400)
    noise = np.resize([0.001, 0.001, -0.001, -0.001], 400)
    found = calibrate_on_paper(BANDS.but(threshold=100), 0.5 * index + noise, factors_of(index), 50, SETTINGS)
    assert (found.kelly, found.psr) == (None, pytest.approx(0.5))
