import numpy as np
import pytest
from scipy import stats

from rdco_assets.data.worlds import make_world
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.calibration import SweptWorld, attainable_ir, wilson_interval
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.workflows.research.calibrating import calibration_settings
from rdco_assets_tests.support import TREND, User, strategy_source

WORLDS = 30


@pytest.fixture
def user(tmp_path):
    (tmp_path / "rdco.toml").write_text("")
    (tmp_path / "trend.py").write_text(TREND)
    return User(tmp_path)


def calibrate(user, *options):
    return user.run("calibrate", "--json", "--workers", 1, *options).json


@pytest.mark.slow
def test_noise_is_seldom_promoted_and_a_strong_edge_usually_is(user):
    """Each count is held to the 99.9% binomial bound of the rate that the gates are meant to have."""
    null, edge = calibrate(user, "--worlds", WORLDS, "--ir", "0,1.5")
    assert [(row["ir"], row["worlds"]) for row in (null, edge)] == [(0, WORLDS), (1.5, WORLDS)]
    assert null["reached"] <= stats.binom.ppf(0.999, WORLDS, 0.03)
    assert null["promoted"] <= stats.binom.ppf(0.999, WORLDS, 0.01)
    assert edge["reached"] >= stats.binom.ppf(0.001, WORLDS, 0.88)
    assert edge["promoted"] >= stats.binom.ppf(0.001, WORLDS, 0.65)


def test_it_runs_under_the_workspaces_policy(user):
    options = ("--worlds", 4, "--ir", 1.5, "--strategy", user.root / "trend.py")
    assert calibrate(user, *options)[0]["reached"] > 0
    attainable = pytest.approx(1.5, abs=3 * (252 / 4719 / 4) ** 0.5)
    (user.root / "rdco.toml").write_text("[gates]\nmin_fills = 100000")
    assert calibrate(user, *options) == [
        {"ir": 1.5, "attainable_ir": attainable, "worlds": 4, "reached": 0, "promoted": 0}
    ]


@pytest.mark.parametrize("world", ["reversion", "hidden-drift", "many-symbols"])
def test_the_other_worlds_promote_a_large_edge(user, world):
    assert calibrate(user, "--world", world, "--worlds", 2, "--ir", 4)[0]["promoted"] > 0


@pytest.mark.parametrize("world", ["gaps", "decay"])
def test_gaps_and_decay_leave_about_the_stated_edge_on_train(user, world):
    [row] = calibrate(user, "--world", world, "--worlds", 4, "--ir", 1.5, "--strategy", user.root / "trend.py")
    assert row["attainable_ir"] == pytest.approx(1.5, abs=3 * (252 / 4719 / 4) ** 0.5)


def test_a_decaying_edge_halves_in_ten_years():
    gains = []
    for seed in range(20):
        close = make_world("decay", 3.0, np.random.default_rng(seed)).series["A"]["close"].to_numpy()
        gains.append(np.sign(close[63:-1] - close[:-64]) * (close[64:] / close[63:-1] - 1 - 0.08 / 252))
    assert np.mean(np.array(gains)[:, 2520:5040]) / np.mean(np.array(gains)[:, :2520]) == pytest.approx(0.5, abs=0.08)


def test_the_rule_can_be_chosen(user):
    """Only the independent rule needs a null test."""
    (user.root / "trend.py").write_text(TREND.replace("family='trend'", "family='seasonal'"))
    options = ("--worlds", 3, "--ir", 1.5, "--strategy", user.root / "trend.py")
    assert [calibrate(user, *options, "--rule", rule)[0]["reached"] > 0 for rule in ("joint", "independent")] == [
        True,
        False,
    ]


def test_a_tuner_makes_48_trials_that_keep_each_gain():
    world = make_world("tuned", 0.0, np.random.default_rng(0))
    swept = SweptWorld.of(world, [load(TREND)], calibration_settings(None))
    irs = [scored.measurement.ir for scored in swept.tuned_trials]
    assert (len({scored.trial.id for scored in swept.tuned_trials}), swept.gates(GateSettings()).ledger_n) == (
        48,
        48 + 24,
    )
    assert max(irs[-2:]) > max(irs[:2]) + 0.3


def test_gaps_keep_the_closes_and_put_two_fifths_of_the_variance_overnight():
    plain, gapped = (make_world(name, 0.0, np.random.default_rng(0)).series["A"] for name in ("reference", "gaps"))
    opening, high, low, close = np.log(gapped.select("open", "high", "low", "close").to_numpy().T)
    assert gapped["close"].equals(plain["close"])
    assert (opening[1:] - close[:-1]).var() / np.diff(close).var() == pytest.approx(0.4, abs=0.05)
    assert ((low <= np.minimum(opening, close) + 1e-12) & (np.maximum(opening, close) <= high + 1e-12)).all()
    # Parkinson (1980): a Brownian motion's squared range is 4 ln 2 times its variance.
    assert ((high - low) ** 2).mean() / (close - opening).var() == pytest.approx(4 * np.log(2), rel=0.1)


def test_the_attainable_ir_gains_nothing_from_picking_the_best_cell():
    irs = np.random.default_rng(0).normal(0, 0.25, (200, 10, 300))
    assert np.mean([attainable_ir(own.tolist()) for own in irs]) == pytest.approx(0, abs=0.02)
    assert attainable_ir([[0.0, 1.0], [0.2, 0.8]]) == pytest.approx(0.9)


def test_an_edge_confined_to_one_episode_is_seldom_promoted(user):
    options = ("--world", "one-episode", "--worlds", 12, "--ir", 1.5, "--strategy", user.root / "trend.py")
    assert calibrate(user, *options)[0]["promoted"] <= stats.binom.ppf(0.999, 12, 0.2)


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_number_of_workers(user):
    options = ("calibrate", "--worlds", 30, "--ir", 0.75, "--strategy", user.root / "trend.py")
    shared = user.spawn(*options, "--workers", 2).communicate()[0]
    assert shared == user.run(*options, "--workers", 1).out
    assert "Power curve" in shared


def test_bad_requests_are_refused(user):
    (user.root / "peek.py").write_text(strategy_source("peek", "return (market.returns.shift(-1) > 0) / 16"))
    assert "looks ahead" in user.refused("calibrate", "--strategy", user.root / "peek.py")
    assert "no IR 0.6" in user.refused("calibrate", "--ir", 0.6)
    assert user.attempt("calibrate", "--worlds", 0).code == 2


@pytest.mark.parametrize(("count", "total"), [(0, 10), (17, 1000), (10, 10)])
def test_wilson_interval(count, total):
    assert wilson_interval(count, total) == pytest.approx(stats.binomtest(count, total).proportion_ci(method="wilson"))
