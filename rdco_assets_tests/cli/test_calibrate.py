import pytest
from scipy import stats

from rdco_assets.validation.calibration import wilson_interval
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
    (user.root / "rdco.toml").write_text("[gates]\nmin_fills = 100000")
    assert calibrate(user, *options) == [{"ir": 1.5, "worlds": 4, "reached": 0, "promoted": 0}]


@pytest.mark.parametrize("world", ["reversion", "hidden-drift", "many-symbols"])
def test_the_other_worlds_promote_a_large_edge(user, world):
    assert calibrate(user, "--world", world, "--worlds", 2, "--ir", 4)[0]["promoted"] > 0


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
