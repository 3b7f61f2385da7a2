import numpy as np
import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.evaluate import target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets_tests.support import strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=800).market
ABOVE = "(market.close > market.close.shift(5)) / 4"
SIGNAL = """
def signal(self, market):
    close = market.close
    return {symbol: 0.25 for symbol in close if len(close) > 5 and close[symbol].iloc[-1] > close[symbol].iloc[-6]}
"""
FITTED = """
mode = "B"
def fit(self, past):
    return replace(self, share=len(past.dates) / 10_000)
"""


def cell(body, **more):
    return execute(strategy_source("x", body, **more)).cell({})


def test_the_base_class_supplies_weights_from_signal_and_signal_from_weights():
    by_frame, by_day = cell(f"return {ABOVE}"), cell("", extra=SIGNAL)
    np.testing.assert_array_equal(target_weights(by_day, MARKET.head(60)), target_weights(by_frame, MARKET.head(60)))
    assert by_frame.signal(MARKET).tolist() == target_weights(by_frame, MARKET)[-1].tolist()


def test_a_missing_weight_row_or_column_is_zero():
    weights = target_weights(cell("return pd.DataFrame({'C': [0.5, np.nan]}, market.dates[3:5])"), MARKET)
    assert (weights[3, 2], weights.sum()) == (0.5, 0.5)


def test_every_block_of_rows_is_cleaned_and_the_first_fault_is_dated(monkeypatch):
    monkeypatch.setattr("rdco_assets.core.row_blocks.BLOCK_VALUES", 28)
    dusty = "return pd.DataFrame([[1e-10, -1e-10, np.nan, 0.5]] * 800, market.dates, market.symbols)"
    assert target_weights(cell(dusty), MARKET).tolist() == [[0, 0, 0, 0.5]] * 800
    faulty = "held = market.members / 4; held.iloc[100] = 1; held.iloc[[500, 700], 1] = -1; return held"
    with pytest.raises(StrategyError, match=f"On {MARKET.dates[500]:%Y-%m-%d} it has a negative"):
        target_weights(cell(faulty), MARKET)


def test_the_universe_bars_symbols_by_date():
    universe = "def universe(self, asof): return ['A'] if asof.year == 1992 else None"
    weights = target_weights(cell("return market.members / 4", extra=universe), MARKET)
    assert (weights[0].tolist(), weights[-1].tolist()) == ([0.25, 0, 0, 0], [0.25] * 4)


def test_mode_b_is_fitted_before_each_year_on_the_past_alone():
    rule = cell("return market.members * self.share", fields="share: float = 0.0", extra=FITTED)
    bars_before = {year: int((MARKET.dates.year < year).sum()) for year in (1993, 1994, 1995)}
    weights = target_weights(rule, MARKET)[:, 0]
    for year, bars in bars_before.items():
        assert set(weights[MARKET.dates.year == year]) == {bars / 10_000}
    assert target_weights(rule, MARKET, unseen=range(300, 340))[-1, 0] == (bars_before[1995] - 40) / 10_000


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return market.members * -0.1", "long-only"),
        ("return market.members * 0.3", "more than 1"),
        ("return market.members * np.inf", "more than 1"),
        ("return market.close.values * 0", "not ndarray"),
        ("return pd.DataFrame({'ZZZ': 1.0}, market.dates)", "ZZZ"),
        ("return (market.close * 0).reset_index(drop=True)", "own dates"),
        ("return 1 / 0", "ZeroDivisionError at line 12"),
        ("market.close.values[0, 0] = 2", "read-only"),
        ("return market.feature('vix')", "not served"),
        ("return market.until('2030-01-01')", "HoldoutAccessError"),
    ],
)
def test_weights_that_break_the_contract_are_named(body, cause):
    with pytest.raises(StrategyError, match=cause):
        target_weights(cell(body), MARKET)


def test_a_universe_given_as_one_string_is_refused():
    with pytest.raises(StrategyError, match="list of symbols"):
        target_weights(cell("return market.members / 4", extra="def universe(self, asof): return 'AB'"), MARKET)
