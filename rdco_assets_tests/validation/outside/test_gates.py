from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.judge_rates import Kind, simulated
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.outside import wording
from rdco_assets.validation.outside.gates import judge_backtests
from rdco_assets.validation.outside.measuring import measure_variants
from rdco_assets_tests.support import TREND, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import gates_of

DAILY, MONTHLY = Kind("", 10), Kind("", 30, is_monthly=True)


def file_of(kind, seed=0, variants=50):
    return simulated(kind, np.random.default_rng(seed), variants)


def only(returns, like=MONTHLY, **changes):
    """A file of these variants, with no benchmark."""
    returns, base = np.atleast_2d(returns), file_of(like, variants=1)
    names, bars = tuple(f"v{n}" for n in range(len(returns))), returns.shape[1]
    own = {"dates": base.dates[:bars], "names": names, "params": ({},) * len(names), "cash": np.zeros(bars)}
    return replace(base, **own | {"returns": returns, "factors": {}} | changes)


def report_of(opinion, column):
    return next(report for report in opinion.reports if report.column == column)


def test_the_twelve_returns_of_the_worked_example():
    percent = np.array([1.2, -0.4, 0.8, 0.3, -1.5, 0.9, 0.1, 0.6, -0.2, 1.1, -0.7, 0.5])
    [report] = judge_backtests(only(percent / 100), 49, "high").reports
    assert report.dsr.sharpe == pytest.approx(0.279225 * np.sqrt(12), abs=1e-5)
    assert report.dsr.dsr == pytest.approx(0.112691, abs=1e-6)
    assert stats.norm.cdf(report.dsr.z) == pytest.approx(0.797158, abs=1e-6)
    assert report.reason.startswith("Too little to judge. It moved in 12 periods")


@pytest.mark.parametrize(("annual_sharpe", "expected"), [(0.75, 0.636769), (1.0, 0.923707), (1.25, 0.993961)])
def test_the_published_dsr_of_normal_returns_among_300(annual_sharpe, expected):
    """A normal sample's quantiles, in an order that has no positive autocorrelation."""
    scores = stats.norm.ppf((np.arange(2360) + 0.5) / 4720)
    scores = np.column_stack([scores, -scores]).ravel()
    returns = 0.01 * (scores / scores.std(ddof=1) + annual_sharpe / np.sqrt(252))
    [report] = judge_backtests(only(returns, Kind("", 19)), 299, "high").reports
    assert (report.dsr.ir, report.dsr.dsr) == (pytest.approx(annual_sharpe), pytest.approx(expected, abs=1e-5))


def test_it_gives_the_figures_that_a_workspace_gives_for_the_same_returns():
    gates = gates_of(TREND, synthetic_surface(["A"], bars=4000, true_ir=1.5))
    factors, trials = gates.benchmarks.factors, gates.scored_trials
    backtests = only(
        np.array([scored.returns for scored in trials]),
        Kind("", 16),
        dates=gates.benchmarks.dates,
        cash=factors.cash,
        factors=dict(zip(("index", "surface"), factors.over_cash, strict=True)),
    )
    opinion = judge_backtests(backtests, 0, "high")
    assert opinion.search.critical_z == pytest.approx(gates.search.critical_z, abs=1e-4)
    for column, scored in enumerate(trials):
        inside, outside = gates.judge(scored), report_of(opinion, column)
        for figure in ("sharpe", "ir", "dsr", "needed_z"):
            assert getattr(outside.dsr, figure) == pytest.approx(getattr(inside.dsr, figure))
        assert outside.dsr.z <= inside.dsr.z
        assert outside.stages[Stage.PBO].detail == inside.stages[Stage.PBO].detail.replace("trend", "whole")
    assert opinion.reports[0].confirmation.walk_forward_ir == pytest.approx(
        gates.confirmations["trend"].walk_forward_ir, abs=0.1
    )


def test_a_ragged_variant_is_regressed_on_its_own_dates_and_z_is_the_intercepts_t_statistic():
    backtests = file_of(Kind("", 8, is_monthly=True, is_ragged=True, factors=3), variants=5)
    for returns, measured in zip(backtests.returns, measure_variants(backtests)[0], strict=True):
        has = np.isfinite(returns)
        design = np.column_stack([np.ones(has.sum()), *(own[has] for own in backtests.factors.values())])
        slopes, [squares], *_ = np.linalg.lstsq(design, returns[has])
        error = np.sqrt(squares / (has.sum() - 4) * np.linalg.inv(design.T @ design)[0, 0])
        assert (measured.bars, measured.loadings) == (has.sum(), pytest.approx(slopes[1:]))
        assert measured.moments.sharpe * np.sqrt(has.sum() * measured.precision) == pytest.approx(slopes[0] / error)


@pytest.mark.parametrize("per_year", [12, 52, 365])
def test_ratios_are_annual_by_the_files_own_frequency(per_year):
    returns = np.random.default_rng(0).normal(0.01, 0.02, 300)
    [report] = judge_backtests(only(returns, per_year=per_year), 0, "high").reports
    assert report.dsr.sharpe == report.dsr.ir == pytest.approx(returns.mean() / returns.std(ddof=1) * per_year**0.5)
    assert report.dsr.needed_ir == pytest.approx(3.083 * (per_year / 299) ** 0.5, rel=0.1)


@pytest.mark.parametrize("kind", [replace(DAILY, ir=2.5), replace(MONTHLY, ir=2.0, is_ragged=True)])
def test_a_planted_column_among_500_is_found_alone(kind):
    assert [report.name for report in judge_backtests(file_of(kind, variants=500), 0, "low").survivors] == ["v0"]


def test_a_late_starter_is_judged_on_the_dates_that_it_has():
    backtests = file_of(replace(DAILY, years=30, ir=3.0))
    backtests.returns[0, :-1260] = np.nan
    opinion = judge_backtests(backtests, 0, "low")
    assert ([report.name for report in opinion.survivors], len(opinion.reports[0].searched)) == (["v0"], 1260)


def test_edges_on_different_dates_do_not_cancel():
    backtests = file_of(replace(DAILY, ir=4.0))
    backtests.returns[1] += 4.0 * 0.08 / 252
    backtests.returns[0, 756:] = backtests.returns[1, :-756] = np.nan
    assert {report.name for report in judge_backtests(backtests, 0, "low").survivors} == {"v0", "v1"}


def test_an_edge_of_one_period_does_not_survive_on_anothers():
    backtests = file_of(replace(DAILY, ir=6.0))  # It wins every split, so that the search as a whole is sound.
    backtests.returns[1, 1000:1400] += 0.003
    opinion = judge_backtests(backtests, 0, "low")
    assert [report_of(opinion, column).stop for column in (0, 1)] == [None, Stage.ONE_PERIOD]


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        Kind("", 4),
        replace(MONTHLY, is_ragged=True),
        Kind("", 5, is_monthly=True, factors=5),
        Kind("", 4, active=0.02),
    ],
    ids=["daily", "ragged", "factors", "sparse"],
)
def test_noise_with_market_beta_passes_gate_1_no_more_often_than_stated(kind):
    opinions = (judge_backtests(file_of(kind, seed, 100), 0, "high") for seed in range(100))
    passed = sum(any(report.dsr.passed for report in opinion.reports) for opinion in opinions)
    assert passed <= stats.binom.ppf(0.999, 100, 0.05)


def test_without_its_benchmark_market_exposure_passes_for_skill():
    backtests = file_of(DAILY)
    backtests.returns[:] += 0.001 * measure_betas(backtests)
    backtests.factors["f0"][:] += 0.001
    blind = judge_backtests(replace(backtests, factors={}), 0, "low")
    assert judge_backtests(backtests, 0, "low").survivors == []
    assert blind.survivors
    assert (wording.NO_BENCHMARK in wording.warnings(blind), "no benchmark" in wording.headline(blind)) == (True, True)


def measure_betas(backtests):
    return np.array([measured.loadings for measured in measure_variants(backtests)[0]])


def test_an_edge_that_loses_to_its_benchmark_stops_there():
    backtests = file_of(replace(DAILY, ir=2.0))
    backtests.returns[:] += 0.004 * measure_betas(backtests)
    backtests.factors["f0"][:] += 0.004
    assert report_of(judge_backtests(backtests, 0, "low"), 0).stop == Stage.BENCHMARKS


def test_variants_that_were_not_kept_and_a_weaker_prior_raise_the_threshold():
    def needed(others, prior):
        return judge_backtests(file_of(MONTHLY, variants=1), others, prior).reports[0].dsr.needed_z

    assert needed(9999, "high") == pytest.approx(stats.norm.ppf(0.95 ** (1 / 10_000)), abs=0.001)
    assert needed(9999, "none") == pytest.approx(needed(9999, "high") + 1)


@pytest.mark.parametrize("bars", [3, 19, 20, 40])
def test_flat_empty_and_short_variants_get_a_reason(bars):
    returns = np.vstack([np.zeros(bars), np.full(bars, 0.01), np.full(bars, np.nan), np.sin(np.arange(bars)) / 50])
    for rows in (returns, returns[:3], returns[2:3]):
        opinion = judge_backtests(only(rows), 0, "low")
        assert [step.left for step in opinion.funnel] == [len(rows), 0, 0, 0, 0, 0]
        assert opinion.reports[0].name == ("v3" if len(rows) == 4 and bars > 3 else "v0")


def test_an_ir_that_is_too_good_to_be_true_is_flagged():
    opinion = judge_backtests(file_of(replace(DAILY, ir=6.0)), 0, "low")
    assert [report.name for report in opinion.reports if wording.is_implausible(report)] == ["v0"]
    assert "v0 looks too good to be true" in wording.warnings(opinion)[0]
