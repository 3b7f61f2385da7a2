from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from rdco_assets.data.feed import Feed
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.stats.sharpe import annual_sharpe, probabilistic_sharpe
from rdco_assets.workflows.admin.demo import BENCHMARK, PLANTED_SYMBOL, demo_series
from rdco_assets_tests.support import NULL_HOLDS, TREND, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import INDEPENDENT, finding, gates_of, stops

NOISE = synthetic_surface(["A"], bars=4000)
PLANTED = synthetic_surface(["A"], bars=4000, true_ir=1.5)
COIN = """
tosses = np.random.default_rng(self.seed).random((len(market.dates) // self.every + 1, len(market.symbols)))
held = pd.DataFrame(np.repeat(tosses, self.every, axis=0)[: len(market.dates)], market.dates, market.symbols)
"""


def coin_source(cells, every, last_line):
    fields = f"seed: int = 0; every: int = {every}"
    return strategy_source("coin", COIN + last_line, fields=fields, grid={"seed": list(range(cells))}, extra=NULL_HOLDS)


def test_the_best_of_a_100_cell_noise_sweep_is_rejected():
    gates = gates_of(coin_source(100, 21, "return (held > 0.5) * 1.0"), NOISE)
    best = max(gates.scored_trials, key=lambda scored: scored.measurement.ir)
    assert probabilistic_sharpe(best.measurement.moments) > 0.95  # Alone, it would look like a discovery.
    assert set(stops(gates)) == {"prior", "dsr"}


def test_a_random_picker_of_the_demo_stocks_is_rejected():
    series = {series.symbol: series.rows for series in demo_series() if series.symbol != PLANTED_SYMBOL}
    feed = Feed.of(series, series[BENCHMARK]["date"][-1], BENCHMARK, 2.0)
    stocks = feed.surface(set(series) - {BENCHMARK}, 252)
    gates = gates_of(coin_source(20, 63, "return (held.rank(axis=1) > 10) / 10"), stocks)
    factors = gates.benchmarks.factors
    index, over_cash = factors.index - factors.cash, [scored.returns - factors.cash for scored in gates.scored_trials]
    against_the_index_alone = [annual_sharpe(r - np.polyfit(index, r, 1)[0] * index) for r in over_cash]
    assert np.median(against_the_index_alone) > 0.75  # Survivorship, which would pass for skill.
    assert set(stops(gates)) == {"prior", "dsr"}


def test_a_planted_ir_of_one_and_a_half_survives():
    gates = gates_of(TREND, PLANTED)
    true_cell = next(i for i, e in enumerate(gates.scored_trials) if e.trial.candidate.params == {"lookback": 63})
    assert stops(gates)[true_cell] is None
    assert gates.scored_trials[true_cell].measurement.ir == pytest.approx(1.5, abs=3 * np.sqrt(252 / 3748))


def test_dsr_matches_the_formula_worked_from_the_returns():
    gates = gates_of(TREND, NOISE, n=300)
    scored, factors = gates.scored_trials[0], gates.benchmarks.factors
    design = np.column_stack([factors.index - factors.cash, factors.surface - factors.cash, np.ones(len(factors.cash))])
    excess = scored.returns - factors.cash
    residual = excess - design[:, :2] @ np.linalg.lstsq(design, excess)[0][:2]
    centred = residual - residual.mean()
    echo = sum((1 - lag / 11) * (centred[lag:] @ centred[:-lag]) / (centred @ centred) for lag in range(1, 11))
    bars, ratio = len(residual) / max(1, 1 + 2 * echo), residual.mean() / residual.std(ddof=1)
    spread = 1 - stats.skew(residual) * ratio + (stats.kurtosis(residual, fisher=False) - 1) / 4 * ratio**2
    expected = stats.norm.cdf((ratio * np.sqrt(bars - 1) - 2.895502) / np.sqrt(spread))
    assert gates.judge(scored).dsr.dsr == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("settings", [None, INDEPENDENT])
def test_n_is_never_under_fifty_and_a_larger_one_raises_the_bar(settings):
    gates = gates_of(TREND, PLANTED, settings=settings)
    few, floor, many = (replace(gates, ledger_n=n).judge(gates.scored_trials[0]).dsr for n in (1, 50, 10**6))
    assert (few.dsr, few.needed_ir, few.n) == (floor.dsr, floor.needed_ir, 50)
    assert many.dsr < floor.dsr
    assert many.needed_ir > floor.needed_ir


@pytest.mark.parametrize(("prior", "bar"), [("high", 0.80), ("med", 0.90), ("low", 0.95), ("none", 0.99)])
def test_the_prior_sets_the_independent_rules_bar(prior, bar):
    gates = gates_of(strategy_source("x", "return market.close * 0", prior=prior), NOISE, settings=INDEPENDENT)
    assert finding(gates, "dsr").threshold == bar


def test_a_flat_cell_fails_alone():
    source = coin_source(6, 21, "return (held > 0.5) * float(self.seed > 0)")
    gates = gates_of(source, NOISE)
    flat, *others = (gates.judge(scored).dsr for scored in gates.scored_trials)
    assert (flat.dsr, flat.passed, stops(gates)[0]) == (None, False, "prior")
    assert all(0 <= other.dsr <= 1 for other in others)


def test_too_few_fills_fail_whatever_the_dsr():
    found = finding(gates_of(TREND, PLANTED, settings=GateSettings(min_fills=10_000)), "dsr", 3)
    assert (found.figure > 0.99, found.passed) == (True, False)


@pytest.mark.parametrize("grid", ["[56, 63, 70]", "[63] * 3"])
def test_among_a_handful_of_cells_the_loss_share_alone_decides(grid):
    found = finding(gates_of(TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", grid), PLANTED), "pbo")
    assert (found.figure, found.passed, "not informative" in found.detail) == (None, True, True)


def test_a_family_of_noise_fails_gate_2_whole():
    gates = gates_of(coin_source(30, 5, "return (held > 0.5) * 1.0"), NOISE)
    assert {finding(gates, "pbo", position).passed for position in range(30)} == {False}


def test_a_prior_that_points_the_wrong_way_stops_at_the_independent_rules_gate_0():
    mislabelled = TREND.replace("family='trend'", "family='reversion'")
    assert set(stops(gates_of(mislabelled, PLANTED, settings=INDEPENDENT))) == {"prior"}


def test_a_leak_in_one_cell_that_the_sample_misses_condemns_the_code():
    body = "return (market.returns.shift(-1 if (self.a, self.b) == (1, 2) else 0) > 0) * 1.0"
    grid = {"a": [0, 1, 2], "b": [0, 1, 2]}
    gates = gates_of(strategy_source("x", body, fields="a: int = 0; b: int = 0", grid=grid), NOISE)
    assert [scored.measurement.status for scored in gates.scored_trials].count("lookahead") == 1
    assert set(stops(gates)) == {"sweep"}


def test_a_cell_that_raises_fails_alone():
    gates = gates_of(TREND.replace("self.lookback)", "self.lookback + 0 // (self.lookback - 42))"), PLANTED)
    assert [stage == "sweep" for stage in stops(gates)] == [True] + [False] * 7


def test_after_tax_sharpe_takes_the_drag_less_that_on_cash_out_of_the_mean():
    gates = gates_of(TREND, PLANTED)
    found, excess = gates.scored_trials[3].measurement, gates.scored_trials[3].returns - gates.benchmarks.factors.cash
    assert gates.benchmarks.cash_drag == pytest.approx(0.24 * 0.0202, rel=0.01)
    expected = (excess.mean() * 252 - (found.tax_drag - gates.benchmarks.cash_drag)) / (excess.std(ddof=1) * 252**0.5)
    assert found.after_tax_sharpe == pytest.approx(expected) == finding(gates, "benchmarks", 3).figure
    assert found.after_tax_sharpe < found.sharpe


def test_tax_can_be_what_loses_to_buy_and_hold():
    def beats(**tax):
        return finding(gates_of(TREND, PLANTED, engine=EngineSettings(tax=TaxSettings(**tax))), "benchmarks", 3).passed

    assert (beats(account="tax-free"), beats(short_term_rate=0.95, long_term_rate=0.0)) == (True, False)


def test_holding_the_surface_does_not_beat_holding_it():
    assert not finding(gates_of(strategy_source("x", "return market.members * 1.0"), PLANTED), "benchmarks").passed
