from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.errors import LookaheadError
from rdco_assets.core.market import Market
from rdco_assets.core.trial import Candidate
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.strategy.evaluate import null_result, target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.lookahead import check_lookahead
from rdco_assets.strategy.plugin import load
from rdco_assets_tests.engine import oracle
from rdco_assets_tests.ensembles import averaged, source_of, trend_weights
from rdco_assets_tests.support import TREND, strategy_source, synthetic_surface


def ensemble_of(**cells):
    return execute(source_of(**cells))


SURFACE = synthetic_surface(("A", "B"), bars=560)
MARKET, CLOSE = SURFACE.market, SURFACE.market.close

# It raises if it is asked before the warm-up's last close.
YEAR_AGO = strategy_source(
    "year", "", extra="def signal(self, market): return (market.close.iloc[-1] > market.close.iloc[-252]) / 2"
)
FITTED = strategy_source(
    "fitted",
    "return (market.close > market.close.shift(5)) * self.size",
    fields="size: float = 0.0",
    extra="mode = 'B'\ndef fit(self, past): return replace(self, size=len(past.dates) / 2000)",
)
MIXED_SOURCE = source_of(daily=(TREND, {"lookback": 10}), weekly=(FITTED, {}), monthly=(YEAR_AGO, {}))
MIXED = execute(MIXED_SOURCE)


def twin(cut=0):
    """`cut` bars are missing from the past that `FITTED` learns from."""
    bars = pd.Series(np.arange(len(CLOSE)), CLOSE.index)
    past_bars = bars.groupby(CLOSE.index.year).transform("first").clip(lower=251)
    fitted = (CLOSE.shift(5) < CLOSE).mul((past_bars - cut) / 2000, axis=0)
    return averaged(daily=trend_weights(CLOSE, 10), weekly=fitted, monthly=trend_weights(CLOSE, 251)).iloc[251:]


def with_inputs(**changes):
    return Market(MARKET.dates, MARKET.symbols, replace(MARKET.inputs, **changes))


def test_each_constituent_is_held_from_its_own_decision_day_and_refitted_as_it_would_be_alone():
    weights = target_weights(MIXED.cell({}), MARKET, 251)
    np.testing.assert_allclose(weights[251:], twin(), atol=1e-15)
    assert not weights[:251].any()


def test_an_episode_that_is_left_out_is_hidden_from_its_constituents_fits():
    np.testing.assert_allclose(target_weights(MIXED.cell({}), MARKET, 251, range(100, 150))[251:], twin(cut=50))


def test_its_backtest_is_the_oracles_of_the_twins_weights():
    engine = EngineSettings()
    weights = candidate_weights(load(MIXED_SOURCE), Candidate("", "", {}, (), "daily", engine.model_dump()), SURFACE)
    backtest = simulate(SURFACE.tape, weights, "daily", engine, SURFACE.start)
    expected = oracle.backtest(SURFACE.tape, twin().reindex(CLOSE.index).to_numpy(), "daily", engine, 252)
    np.testing.assert_allclose(backtest.returns, expected.returns, atol=1e-12)
    assert backtest.fills == expected.fills


def test_the_signal_from_each_days_past_alone_is_the_backtests_row():
    days = range(495, 535)  # Over a new year, which falls in the middle of a refitted constituent's week.
    live = [target_weights(MIXED.cell({}), MARKET.head(day + 1), day)[day] for day in days]
    np.testing.assert_allclose(live, twin().iloc[days.start - 251 : days.stop - 251], atol=1e-15)


def test_a_symbol_that_leaves_the_surface_is_not_held_until_the_months_end():
    everything = strategy_source("all", "return market.members / 2")
    members = MARKET.inputs.members.copy()
    members[300:, 1] = 0
    cell = ensemble_of(weekly=(everything, {}), monthly=(everything, {})).cell({})
    assert target_weights(cell, with_inputs(members=members), 251)[299:301].tolist() == [[0.5, 0.5], [0.5, 0.0]]


def test_a_constituent_is_not_served_a_feature_that_only_another_asked_for():
    body = "return market.members * (0.4 if market.has_feature('vix') else 0.1)"
    asks = strategy_source("asks", body, extra="optional_features = ['vix']")
    plugin = ensemble_of(daily=(asks, {}), weekly=(strategy_source("other", body), {}))
    market = with_inputs(features={"vix": np.full(len(CLOSE), 20.0)}).with_features(plugin.features)
    assert target_weights(plugin.cell({}), market, 251)[-1].tolist() == [0.25, 0.25]


def test_its_null_test_and_its_prior_are_those_of_its_weakest_constituent():
    def claiming(claim, p_value, holds, prior):
        test = f"def null_test(self, market): return NullResult({claim!r}, 1.0, {p_value}, {holds})"
        return strategy_source(claim, "return market.members / 2", prior=prior, extra=test), {}

    strong, weak = claiming("strong", 0.01, True, "low"), claiming("weak", 0.4, True, "high")
    holding, failing = (
        ensemble_of(daily=strong, weekly=weak, **more) for more in ({}, {"monthly": claiming("no", None, False, "med")})
    )
    assert [null_result(plugin.cell({}), MARKET).claim for plugin in (holding, failing)] == ["weak", "no"]
    assert failing.strategy.metadata.prior_strength == "low"


def test_a_leak_in_one_constituent_is_caught():
    leak = strategy_source("leak", "return (market.close.shift(-1) > market.close) / 2")
    with pytest.raises(LookaheadError, match=r"leak\(\) looks ahead"):
        check_lookahead(ensemble_of(weekly=(FITTED, {}), monthly=(leak, {})), {}, MARKET, 251)


def test_an_authors_text_stays_text_in_its_source():
    text = "'''\"\"\" {constituents} \\ é\n"
    source = strategy_source("x", f"return market.members * (self.note == {text!r}) / 2", fields="note: str = ''")
    cell = ensemble_of(daily=(source, {"note": text}), weekly=(source, {"note": None})).cell({})
    assert target_weights(cell, MARKET, 251)[-1].tolist() == [0.25, 0.25]


def test_the_source_that_ledgers_already_hold_still_runs():
    frozen = f"""from rdco_assets.discovery.ensembles import Constituent, Ensemble
class Average(Ensemble):
    opening_bar = 251
    constituents = (Constituent.of('daily', {{}}, {TREND!r}), Constituent.of('weekly', {{'lookback': 5}}, {TREND!r}))
"""
    expected = averaged(daily=trend_weights(CLOSE, 63), weekly=trend_weights(CLOSE, 5))
    np.testing.assert_array_equal(execute(frozen).cell({}).weights(MARKET).iloc[251:], expected.iloc[251:])
