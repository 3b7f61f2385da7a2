from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.data.feed import Feed
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.gates.cycles import check, cycle_masks, leave_each_out
from rdco_assets.validation.gates.walk_forward import walk_forward_residuals
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.measure.measurement import Measurement, ScoredTrial
from rdco_assets.validation.measure.thesis_backtest import thesis_backtest, thesis_benchmarks
from rdco_assets.validation.stats.residuals import Factors, fit_betas
from rdco_assets_tests.support import DATES, planted_rows, synthetic_surface
from rdco_assets_tests.theses import THESIS

FREE = EngineSettings(cost_bps=0)


def backtest(closes, stakes):
    """Each bar opens at the last close, so an order fills at the price it was decided on. Cash earns nothing."""
    close = np.array(closes, dtype=float)
    opening = np.concatenate([close[:1], close[:-1]])
    prices = {"open": opening, "high": np.maximum(opening, close), "low": np.minimum(opening, close), "close": close}
    rows = planted_rows(0.0, 0, DATES[: len(close)]).with_columns(**{k: pl.Series(v) for k, v in prices.items()})
    surface = Feed.of({"SYN": rows, "IDX": rows}, DATES[len(close) - 1], "IDX", 0.0).surface(["SYN"], 1)
    return thesis_backtest(THESIS, np.array(stakes, dtype=float), surface, FREE)


def test_no_price_path_trades_it_and_a_confirmation_never_trims_a_winner():
    # Half of $1 in shares, which then make up 10/11 of equity: above the new stake of 3/4.
    result = backtest([1, 10, 10, 1, 0.1, 5], [0.5, 0.5, 0.75, 0.75, 0.75, 0.75])
    assert result.fills == 1
    assert np.cumprod(1 + result.returns) == pytest.approx([5.5, 5.5, 1, 0.55, 3])


def test_an_add_buys_up_to_the_stake_and_an_exit_sells_all_at_the_next_bar():
    # At 0.5 equity is 0.75, so 3/4 of it is 1.125 shares, which leaves 0.1875 in cash.
    result = backtest([1, 0.5, 2, 4, 1], [0.5, 0.75, 0, 0, 0])
    assert result.fills == 3
    assert np.cumprod(1 + result.returns) == pytest.approx([0.75, 2.4375, 2.4375, 2.4375])


def test_it_is_regressed_on_the_index_alone_and_may_tie_its_own_hold_but_not_the_index():
    surface = synthetic_surface(("SYN",), bars=600)
    stakes = np.full(600, 0.75)
    track = Track.of(thesis_backtest(THESIS, stakes, surface, FREE))
    benchmarks = thesis_benchmarks(THESIS, stakes, surface, FREE)
    sharpe, poor = benchmarks.after_tax_sharpe(track), Track(track.returns - 0.001, track.tax_drag)
    assert fit_betas(track.returns, benchmarks.factors).surface == 0
    assert replace(benchmarks, index_hold=poor).is_beaten_by(sharpe)
    assert not replace(benchmarks, index_hold=poor).is_beaten_by(sharpe - 0.001)
    assert not replace(benchmarks, index_hold=poor, may_tie=False).is_beaten_by(sharpe)
    assert not replace(benchmarks, index_hold=track).is_beaten_by(sharpe)


@pytest.fixture
def three_cycles():
    dates = np.array(DATES[:900], dtype="datetime64[D]")
    index = np.tile([0.01, -0.01], 450)
    benchmarks = Benchmarks(dates, Factors(0 * index, index, index), Track(index, 0), Track(index, 0), 0)
    return benchmarks, cycle_masks(dates, [DATES[0], DATES[300], DATES[600], date(2030, 1, 1)], 252)


def test_each_cycle_is_hedged_at_the_beta_of_those_before_it(three_cycles):
    benchmarks, cycles = three_cycles
    index = benchmarks.factors.index
    residuals = walk_forward_residuals(index * np.repeat([1, 2, 4], 300), benchmarks, cycles)
    assert residuals == pytest.approx(index[300:] * np.repeat([2 - 1, 4 - 1.5], 300))


@pytest.mark.parametrize(("edges", "held"), [((1, 1, 1), [True] * 3), ((-1, 9, -1), [True, False, True])])
def test_a_thesis_that_owes_all_to_one_cycle_fails(three_cycles, edges, held):
    benchmarks, cycles = three_cycles
    returns = np.repeat(edges, 300) * 1e-3 + np.tile([0.01, 0.01, -0.01, -0.01], 225)
    trial = Trial(Candidate("cycle", "code", {}, ("SYN",), "daily", {}), "main", DATES[899], "v")
    told = leave_each_out(
        ScoredTrial(trial, "cycle", "med", "A", Measurement(trial.id, "ok"), returns), benchmarks, cycles
    )
    assert [cycle.holds_without for cycle in told] == held
    assert check(told).passed == all(held)
