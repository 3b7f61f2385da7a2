import io
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from scipy import stats

from rdco_assets.data.feed import Feed
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.strategy.worker.threads import thread_for
from rdco_assets.validation.gates.family_search import cpcv_returns
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.measure.walk_forward_steps import Step, choose_steps, hit_rate, step_starts
from rdco_assets.validation.stats.residuals import Factors, fit_betas, residual_returns
from rdco_assets.validation.stats.selection import Selector
from rdco_assets_tests.support import DATES, TREND, edge_that_ends, planted_rows, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import finding, gates_of

PLANTED = synthetic_surface(["A"], bars=4000, true_ir=1.5)
DAYS = np.array(DATES, dtype="datetime64[D]")


def noise(bars, cells, seed=0):
    random = np.random.default_rng(seed)
    index, own = random.normal(0, 0.01, (2, bars))
    factors = Factors(np.full(bars, 1e-4), index, index + own)
    return random.normal(0, 0.01, (bars, cells)) + np.outer(index, random.random(cells)), factors


def test_selection_matches_a_regression_on_the_chosen_rows_alone():
    returns, factors = noise(400, 5)
    returns[:, 4] = factors.cash
    rows = np.random.default_rng(1).random(400) < 0.6
    design = np.column_stack([factors.index - factors.cash, factors.surface - factors.cash, np.ones(400)])[rows]
    excess = (returns - factors.cash[:, None])[rows, :4]
    residuals = excess - design[:, :2] @ np.linalg.lstsq(design, excess)[0][:2]
    expected = [*(residuals.mean(axis=0) / residuals.std(axis=0)), -np.inf]
    np.testing.assert_allclose(Selector(returns.T, factors).ratios(rows[None])[0], expected, rtol=1e-9)


@pytest.mark.parametrize("tracking", [0, 1e-7, 1e-3, 1])
@pytest.mark.parametrize("index_moves", [True, False])
def test_selection_drops_the_same_factors_as_the_gates_do(tracking, index_moves):
    returns, factors = noise(400, 3)
    index = factors.index if index_moves else factors.cash + 0.001
    factors = Factors(factors.cash, index, index + tracking * (factors.surface - factors.index))
    subsets = np.random.default_rng(1).random((4, 20)).repeat(20, axis=1) < 0.6
    for rows, ratios in zip(subsets, Selector(returns.T, factors).ratios(subsets), strict=True):
        known = Factors(factors.cash[rows], factors.index[rows], factors.surface[rows])
        residuals = np.array([residual_returns(cell, known, fit_betas(cell, known)) for cell in returns[rows].T])
        np.testing.assert_allclose(ratios, residuals.mean(axis=1) / residuals.std(axis=1), rtol=1e-6)


def test_cells_that_differ_only_on_other_bars_tie_and_the_first_wins():
    returns, factors = noise(400, 1)
    cells = np.repeat(returns.T, 37, axis=0)
    cells[:, 300:] += np.arange(37)[:, None] / 1000
    assert Selector(cells, factors).best(np.arange(400) < np.array([[100], [300], [400]])).tolist()[:2] == [0, 0]


def test_a_cell_that_shines_in_one_group_is_never_chosen_for_that_group():
    returns, factors = noise(1200, 2)
    returns[:, 0] += 0.003
    returns[400:600, 1] += 0.05
    paths = cpcv_returns(Selector(returns.T, factors), 21, ConfirmSettings())
    assert len(paths) == 5
    assert all((path[400:600] == returns[400:600, 0]).all() for path in paths)
    assert sum((path[:200] == returns[:200, 1]).all() for path in paths) == 4  # All splits but the one without it.


def test_cpcv_does_not_choose_on_the_purged_or_embargoed_bars():
    returns, factors = noise(1200, 2)
    returns[:, 0] += 0.001
    returns[380:400, 1] += 0.05
    returns[600:640, 1] += 0.05

    def third_group_is_the_steady_cell(holding_bars, embargo):
        paths = cpcv_returns(Selector(returns.T, factors), holding_bars, ConfirmSettings(embargo_bars=embargo))
        return all((path[400:600] == returns[400:600, 0]).all() for path in paths)

    assert [third_group_is_the_steady_cell(*gaps) for gaps in [(21, 21), (21, 0), (1, 41)]] == [True, False, False]


def test_steps_follow_the_calendar_or_the_given_cycles():
    assert DAYS[step_starts(DAYS[:1100], (), 300)].tolist() == [date(1994, 1, 3), date(1995, 1, 3), date(1996, 1, 2)]
    cycles = [date(1994, 7, 4), date(1992, 3, 1), date(2030, 1, 1)]
    assert DAYS[step_starts(DAYS[:1100], cycles, 300)].tolist() == [date(1994, 7, 5)]


def test_a_step_is_chosen_on_the_bars_before_it_alone():
    benchmarks = gates_of(TREND, PLANTED).benchmarks
    returns = np.random.default_rng(0).normal(0, 0.01, (len(benchmarks.dates), 2))
    returns[:1000, 0] += 0.003
    returns[1000:, 1] += 0.02
    steps = choose_steps(Selector(returns.T, benchmarks.factors), benchmarks, [1000, 2000])
    assert [(step.first, step.end, step.cell) for step in steps] == [(1000, 2000, 0), (2000, 3748, 1)]


def test_positions_are_carried_across_steps_and_a_change_of_cell_pays_only_for_the_difference():
    source = strategy_source("x", "return market.members * self.w", fields="w: float = 1.0", grid={"w": [1.0, 0.5]})
    gates = gates_of(source, PLANTED, horizons=("monthly",), engine=EngineSettings(cost_bps=100))
    whole, half = gates.scored_trials
    np.testing.assert_array_equal(
        gates.replays.walk_forward([(0, whole.trial), (510, whole.trial)]).returns, whole.returns
    )
    changed = gates.replays.walk_forward([(0, whole.trial), (510, half.trial)]).returns
    np.testing.assert_array_equal(changed[:510], whole.returns[:510])
    factors = gates.benchmarks.factors
    assert changed[510] == pytest.approx((factors.surface[510] + factors.cash[510]) / 2 - 0.5 * 0.01, abs=2e-4)


def test_two_workers_give_the_same_walk_forward(monkeypatch):
    rule = "import os; print(f' {os.getpid()} '); return (market.close > market.close.shift(self.n)) * 1.0"
    gates = gates_of(strategy_source("x", rule, fields="n: int = 5", grid={"n": [5, 20, 63]}), PLANTED)
    legs = [(300 * turn, gates.scored_trials[turn % 3].trial) for turn in range(8)]
    alone = replace(gates.replays, fresh={}).walk_forward(legs)
    monkeypatch.setattr("rdco_assets.discovery.sweep.WIDE_PRICES", 0)
    with thread_for(SECOND_WORKER) as thread:
        thread.submit(gates.replays.plugin_of(legs[0][1].candidate.code_id).weights, {}, PLANTED.market).result()
    with redirect_stdout(io.StringIO()) as printed:
        shared = replace(gates.replays, fresh={}).walk_forward(legs)
    np.testing.assert_array_equal(shared.returns, alone.returns)
    assert len(set(printed.getvalue().split())) == 2


def test_cycles_change_the_walk_forward_and_make_the_trials_new():
    cyclical = replace(PLANTED, cycle_starts=(date(1998, 6, 1), date(2003, 3, 3)))
    assert "over 2 steps" in finding(gates_of(TREND, cyclical), "walk_forward").detail
    assert cyclical.version != PLANTED.version


def test_the_hit_rate_floor_is_the_binomial_bound():
    dates = DAYS[np.datetime64("2002-01-01") > DAYS]
    januaries = np.where(dates.astype("datetime64[M]").astype(int) % 12 == 0, 1.0, -1.0)
    found = hit_rate(januaries, dates, [Step(0, 100, 0, 0.7), Step(100, 400, 0, 0.5)], 0.99)
    assert (found.months, found.realised, found.predicted) == (120, 1 / 12, pytest.approx(0.55))
    assert found.floor == stats.binom.ppf(0.01, 120, 0.55) / 120


def test_a_real_edge_is_confirmed_and_its_mirror_image_is_not():
    real, mirror = gates_of(TREND, PLANTED), gates_of(TREND.replace("> 0", "< 0"), PLANTED)
    for stage in ("walk_forward", "cpcv"):
        assert (finding(real, stage).passed, finding(mirror, stage).passed) == (True, False)


def test_a_walk_forward_that_cannot_be_computed_fails_with_its_reason():
    found = finding(gates_of(TREND, replace(PLANTED, cycle_starts=(date(1980, 1, 1),))), "walk_forward")
    assert (found.passed, "No step has 252 bars before it" in found.detail) == (False, True)


def test_picking_the_best_of_much_noise_predicts_no_more_than_chance():
    benchmarks = gates_of(TREND, PLANTED).benchmarks
    searches = (np.random.default_rng(seed).normal(8e-5, 0.01, (len(benchmarks.dates), 200)) for seed in range(30))
    predictions = [
        choose_steps(Selector(r.T, benchmarks.factors), benchmarks, [1260])[0].past_hit_rate for r in searches
    ]
    assert np.mean(predictions) == pytest.approx(0.5, abs=0.04)  # The winners' own rate is above 0.6.


def test_an_edge_that_dies_misses_its_predicted_hit_rate():
    dates = DATES[:4000]
    series = {"A": edge_that_ends(dates[2500])[:4000], "IDX": planted_rows(0.0, 1, dates)}
    faded = gates_of(TREND, Feed.of(series, dates[-1], "IDX", 2.0).surface(["A"], 252))
    assert (finding(faded, "hit_rate").passed, finding(gates_of(TREND, PLANTED), "hit_rate").passed) == (False, True)
