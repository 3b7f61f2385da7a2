import re

import numpy as np
import pytest

from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.diagnostics.evidence import bootstrap_intervals, gather_evidence
from rdco_assets.validation.diagnostics.evidence_text import episode_cells, evidence_lines
from rdco_assets.validation.measure.months import Months
from rdco_assets.validation.measure.walk_forward_steps import monthly_sums
from rdco_assets_tests.support import DATES, TREND, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import gates_of

SURFACE = synthetic_surface(["A"], bars=4000, true_ir=1.5)
GATES = gates_of(TREND, SURFACE)
EVIDENCE = gather_evidence(GATES, GATES.scored_trials[3], {"lookback": [42, 50, 56, 63, 70, 77, 84, 100]})
DAYS = np.array(DATES[:2520], dtype="datetime64[D]")


def test_the_bootstrap_interval_of_independent_returns_is_the_textbook_one():
    returns = np.random.default_rng(0).normal(5e-4, 0.01, 5040)
    centre, half = returns.mean() / returns.std() * np.sqrt(252), 1.96 * np.sqrt(252 / 5040)
    assert bootstrap_intervals(returns)[0] == pytest.approx((centre - half, centre + half), abs=0.08)


def spa_p_value(residuals, dates):
    sums = np.array([monthly_sums(own, dates) for own in residuals])
    return Months([], np.empty(0), sums, sums).spa_p_value


def test_spa_sees_one_edge_among_noise_and_seldom_one_in_noise_alone():
    searches = [np.random.default_rng(seed).normal(0, 0.01, (30, 2520)) for seed in range(20)]
    assert sum(spa_p_value(search, DAYS) < 0.05 for search in searches) <= 3
    assert spa_p_value([*searches[0], searches[1][0] / 50 + 3e-5], DAYS) < 0.01


def test_at_the_break_even_cost_the_edge_is_gone():
    costly = gates_of(TREND, SURFACE, engine=EngineSettings(cost_bps=EVIDENCE.break_even_bps))
    assert costly.scored_trials[3].measurement.ir == pytest.approx(0, abs=0.03)


def test_the_delay_test_is_the_same_rule_a_day_late():
    late = gates_of(TREND.replace("self.lookback) >", "self.lookback).shift(1) >"), SURFACE)
    assert EVIDENCE.delayed_ir == pytest.approx(late.scored_trials[3].measurement.ir, abs=0.01) != EVIDENCE.ir


def test_the_neighbourhood_is_one_grid_step_each_way():
    assert {neighbour.label for neighbour in EVIDENCE.neighbours} == {
        "trend(lookback=56) daily",
        "trend(lookback=70) daily",
    }


def test_each_episode_is_a_deep_fall_of_the_index():
    assert len(EVIDENCE.episodes) >= 2
    index = SURFACE.market.benchmark
    for line in EVIDENCE.episodes:
        fall = index[str(line.end)] / index.shift(1)[str(line.start)] - 1
        assert line.index_return == pytest.approx(fall, abs=1e-3)
        assert fall <= -0.15


def test_under_ten_fills_none_of_its_ratios_has_decimals():
    idle = gates_of(
        strategy_source("idle", "return market.members.mul(market.dates.year < 2000, axis=0) * 1.0"), SURFACE
    )
    [scored] = idle.scored_trials
    evidence = gather_evidence(idle, scored, {})
    told = dict(evidence_lines(evidence, idle.judge(scored).dsr))
    assert scored.measurement.fills == 2
    assert re.search(r"Sharpe ratio is -?\d to -?\d and its IR -?\d to -?\d, ", told["Bootstrap intervals"])
    assert re.search(r"from -?\d to -?\d\.$", told["One-day delay"])
    assert re.fullmatch(r"-?\d", episode_cells(evidence.episodes[0])[4])
    assert re.fullmatch(r"-?\d\.\d\d", episode_cells(EVIDENCE.episodes[0])[4])
