from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rdco_assets.data.feed import Feed
from rdco_assets.data.synthetic import bar_rows, garch_surprises, ruled_closes
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.measure.episodes import drawdown_spans
from rdco_assets_tests.support import DATES, NULL_HOLDS, TREND, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import INDEPENDENT, finding, gates_of, stops

NOISE = synthetic_surface(["A"], bars=4000)
PLANTED = synthetic_surface(["A"], bars=4000, true_ir=1.5)
DIPS = strategy_source("dips", "return (market.returns < 0) * 1.0", family="reversion")


def regression(gates, returns, kept=slice(None)):
    """Residual returns with the intercept kept, by NumPy's least squares."""
    factors = gates.benchmarks.factors
    design = np.column_stack([factors.index - factors.cash, factors.surface - factors.cash, np.ones(len(returns))])[
        kept
    ]
    excess = (returns - factors.cash)[kept]
    return excess - design[:, :2] @ np.linalg.lstsq(design, excess)[0][:2]


def with_drift(drift, index_volatility=1.0):
    random, dates = np.random.default_rng(0), DATES[: len(drift)]
    closes = {
        "A": ruled_closes(garch_surprises(len(drift), random), drift * 0.16 / 252),
        "IDX": ruled_closes(index_volatility * garch_surprises(len(drift), random), 0 * drift),
    }
    series = {symbol: bar_rows(dates, own, random) for symbol, own in closes.items()}
    return Feed.of(series, dates[-1], "IDX", 2.0).surface(["A"], 252)


@pytest.mark.parametrize(("source", "surface"), [(TREND, PLANTED), (TREND, NOISE), (DIPS, NOISE)])
def test_gate_0_is_the_sign_flip_test_of_a_backtest_without_costs(source, surface):
    free = gates_of(source, surface, engine=EngineSettings(cost_bps=0))
    residuals = pd.Series(regression(free, free.scored_trials[0].returns), pd.DatetimeIndex(free.benchmarks.dates))
    months = residuals.resample("ME").sum()
    found = finding(gates_of(source, surface), "prior")
    # Costs are given back evenly, and not in the months that paid them.
    expected = pytest.approx(months.sum() / np.sqrt((months**2).sum()), rel=0.02, abs=0.04)
    assert stats.norm.isf(found.figure) == expected
    assert (found.passed, found.threshold) == (found.figure <= 0.10, 0.10)


@pytest.mark.parametrize("family", ["reversion", "seasonal"])
def test_gate_0_goes_by_the_rule_and_not_by_its_label(family):
    gates = gates_of(TREND.replace("family='trend'", f"family={family!r}"), PLANTED)
    assert stops(gates)[3] is None
    assert ("Not gated: its prior expects VR(5) < 1" in finding(gates, "prior", 3).detail) == (family == "reversion")


def test_an_authors_own_null_test_gates_as_well():
    fails = TREND.replace("    def weights", f"    {NULL_HOLDS.replace('True', 'False')}\n    def weights")
    holds = TREND.replace("    def weights", f"    {NULL_HOLDS}\n    def weights")
    assert [stops(gates_of(source, PLANTED))[3] for source in (fails, holds)] == ["prior", None]
    assert set(stops(gates_of(holds.replace("> 0", "< 0"), PLANTED))) == {"prior"}


def test_a_null_test_is_the_authors_if_the_class_has_one_however_it_came_by_it():
    base = f"class Checked:\n    {NULL_HOLDS.replace('True', 'False')}\n@dataclass"
    inherited = TREND.replace("@dataclass", base).replace("Rule(Strategy)", "Rule(Checked, Strategy)")
    only_named = TREND.replace("family='trend'", "family='seasonal'") + "null_test = None"
    assert [stops(gates_of(source, PLANTED))[3] for source in (inherited, only_named)] == ["prior", None]


@pytest.mark.parametrize(("prior", "margin"), [("high", 0.0), ("med", 0.2), ("low", 0.4), ("none", 1.0)])
def test_the_prior_adds_its_margin_to_a_critical_value_of_at_least_3_08(prior, margin):
    source = TREND.replace("'high'", repr(prior))
    gates = gates_of(source, NOISE, settings=GateSettings(min_trials=1))
    assert gates.dsr(gates.scored_trials[0]).needed_z == pytest.approx(3.083 + margin, abs=1e-3)


def test_gate_1_keeps_dsr_and_shows_the_joint_one():
    joint, independent = (gates_of(TREND, NOISE, n=308, settings=own) for own in (None, INDEPENDENT))
    found, before = (gates.dsr(gates.scored_trials[0]) for gates in (joint, independent))
    assert (found.dsr, before.joint_dsr) == (before.dsr, None)
    assert 300 < found.independent_trials <= 308  # The eight cells are worth a few.
    assert found.needed_z == pytest.approx(stats.norm.ppf(0.95 ** (1 / 304)), abs=0.01)
    bars = joint.scored_trials[0].measurement.effective_bars
    assert found.luck_ir == pytest.approx((found.needed_z - 0.8416) * np.sqrt(252 / (bars - 1)), rel=1e-4)


def test_the_joint_dsr_is_never_kinder_than_for_fifty_independent_trials():
    gates = gates_of(TREND, synthetic_surface(["A"], bars=4000, true_ir=0.75))
    for found in map(gates.dsr, gates.scored_trials):
        assert found.joint_dsr == pytest.approx(stats.norm.cdf(found.z) ** 50)
        assert found.passed == (found.joint_dsr >= 0.95) == (found.dsr >= found.bar)
        assert stats.norm.ppf(found.dsr) - stats.norm.ppf(found.bar) == pytest.approx(found.z - found.needed_z)


def test_copies_raise_only_the_independent_rules_threshold():
    def needed(copies, settings):
        gates = gates_of(TREND, PLANTED, settings=settings)
        sums = np.tile(gates.months.residuals, (copies // 8, 1))
        draws = gates.draws.including(list(map(str, range(copies))), gates.benchmarks.dates, sums)
        return replace(gates, ledger_n=8 + copies, draws=draws).dsr(gates.scored_trials[0]).needed_ir

    assert needed(2000, None) == needed(0, None)
    assert needed(2000, INDEPENDENT) > 1.3 * needed(0, INDEPENDENT)


def test_a_dsr_threshold_that_is_raised_still_stops_a_trial():
    gates = gates_of(TREND, PLANTED, settings=GateSettings(dsr={"high": 0.999999}))
    found, stage = gates.dsr(gates.scored_trials[3]), finding(gates, "dsr", 3)
    assert (found.z > found.needed_z, stage.passed, stage.threshold) == (True, False, 0.999999)
    assert stage.detail.endswith("`gates.dsr` asks 0.999999.")


def test_leaving_a_period_out_matches_a_search_that_is_made_again_each_time():
    gates = gates_of(TREND, PLANTED)
    blocks, best = np.array_split(np.arange(len(gates.benchmarks.dates)), 18), []
    for first in range(15):
        kept = np.concatenate(blocks[:first] + blocks[first + 4 :])
        residuals = [regression(gates, scored.returns, kept) for scored in gates.scored_trials]
        best.append(stats.ttest_1samp(residuals, 0, axis=1).statistic.max())
    found = finding(gates, "one_period")
    assert (found.figure, found.passed) == (pytest.approx(min(best), abs=0.03), True)


def test_an_edge_that_lives_in_one_period_stops_there_and_is_dated():
    drift = np.zeros(4000)
    drift[600:1200] = 9.0
    gates = gates_of(TREND, surface := with_drift(drift))
    assert (finding(gates, "dsr", 3).passed, finding(gates, "one_period", 3).passed) == (True, False)
    search = gates.confirmations["trend"]
    assert search.period_start < surface.tape.dates[700].item() < surface.tape.dates[1100].item() < search.period_end
    assert "one_period" not in gates_of(TREND, surface, settings=INDEPENDENT).judge(gates.scored_trials[3]).stages


def test_a_calm_train_is_rehearsed_on_its_two_deepest_falls():
    surface = with_drift(np.full(4000, 3.0), index_volatility=0.3)
    gates = gates_of(TREND, surface)
    index = gates.benchmarks.factors.index
    falls = sorted(1 - np.prod(1 + index[first:end]) for first, end in drawdown_spans(index, 0.01))
    assert falls[-1] < 0.15
    assert sorted(episode.fall for episode in gates.episodes) == pytest.approx(falls[-2:])
    assert f"a fall of {falls[-2]:.0%} in the index" in finding(gates, "stress", 3).detail
    assert "Too few crises" in finding(gates_of(TREND, surface, settings=INDEPENDENT), "stress", 3).detail


def test_a_cell_that_only_the_joint_rule_could_pass_is_checked_for_lookahead():
    """The sample misses it, and among so many trials its DSR is under one half."""
    body = """
    peek = (market.returns.shift(-1) > 0) & (np.arange(len(market.dates)) % 60 == 0)[:, None]
    return peek * float((self.a, self.b) == (1, 2))
    """
    source = strategy_source("x", body, fields="a: int = 0; b: int = 0", grid={"a": [0, 1, 2], "b": [0, 1, 2]})
    statuses = [scored.measurement.status for scored in gates_of(source, NOISE, n=10**15).scored_trials]
    assert statuses.count("lookahead") == 1
