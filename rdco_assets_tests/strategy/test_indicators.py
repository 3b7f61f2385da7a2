from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rdco_assets import Market, indicators
from rdco_assets_tests.support import synthetic_surface

MARKET = synthetic_surface(bars=300).market


def test_a_position_is_held_from_an_entry_to_the_next_exit():
    entries, exits = pd.DataFrame([0, 1, 0, 1, 0, 1, 1, 0]) > 0, pd.DataFrame([0, 0, 0, 0, 1, 1, 0, 0]) > 0
    assert indicators.held_between(entries, exits)[0].astype(int).tolist() == [0, 1, 1, 1, 0, 0, 1, 1]


def test_slots_leave_cash_and_full_investment_does_not():
    held = pd.DataFrame({"C": True, "A": True}, MARKET.dates[1:])
    assert indicators.equal_slots(MARKET, held).iloc[:2].to_numpy().tolist() == [[0] * 4, [0.25, 0, 0.25, 0]]
    assert indicators.fully_invested(MARKET, held).iloc[1].tolist() == [0.5, 0, 0.5, 0]


def test_windows_by_hand():
    close = MARKET.close["A"].tolist()
    assert indicators.trailing_return(MARKET, 5, 2)["A"].iloc[9] == close[7] / close[4] - 1
    assert indicators.prior_high(MARKET, 4)["A"].iloc[9] == max(close[5:9])
    assert indicators.prior_low(MARKET, 4)["A"].iloc[9] == min(close[5:9])


def test_one_cells_edit_of_an_indicator_does_not_reach_the_next():
    spoiled = indicators.moving_average(MARKET, 3)
    spoiled.iloc[5] = -1.0
    assert (indicators.moving_average(MARKET, 3).iloc[5] > 0).all()


def gappy_market():
    close = MARKET.inputs.close.round(2)
    close[np.random.default_rng(0).random(close.shape) < 0.02] = np.nan
    close[:40] = np.nan
    return Market(MARKET.dates, MARKET.symbols, replace(MARKET.inputs, close=close))


@pytest.mark.parametrize("window", [1, 2, 3, 8, 21, 299, 300, 1000])
def test_windows_equal_those_of_pandas(window):
    market = gappy_market()
    rolling = market.close.rolling(window)
    assert_frame_equal(indicators.prior_high(market, window), rolling.max().shift(1), check_exact=True)
    assert_frame_equal(indicators.prior_low(market, window), rolling.min().shift(1), check_exact=True)
    assert_frame_equal(indicators.moving_average(market, window), rolling.mean(), check_exact=True)


def test_slots_equal_dividing_by_the_number_of_members(monkeypatch):
    monkeypatch.setattr("rdco_assets.core.row_blocks.BLOCK_VALUES", 28)
    members = np.random.default_rng(0).random(MARKET.close.shape) < 0.6
    market = Market(MARKET.dates, MARKET.symbols, replace(MARKET.inputs, members=members * 1.0))
    held = market.returns > 0
    plain = (held & members).div(members.sum(axis=1).clip(1), axis=0)
    assert_frame_equal(indicators.equal_slots(market, held), plain, check_exact=True)


def test_full_investment_equals_dividing_by_the_number_held(monkeypatch):
    monkeypatch.setattr("rdco_assets.core.row_blocks.BLOCK_VALUES", 28)
    held = MARKET.returns > 0
    plain = held.div(held.sum(axis=1).clip(lower=1), axis=0)
    assert_frame_equal(indicators.fully_invested(MARKET, held), plain, check_exact=True)


@pytest.mark.parametrize("symbols", [1, 8, 20])
@pytest.mark.parametrize("often", [0.003, 0.3])
def test_held_between_equals_carrying_the_last_event_forward(often, symbols):
    entries, exits = (pd.DataFrame(draws < often) for draws in np.random.default_rng(0).random((2, 700, symbols)))
    last_event = (entries & ~exits).astype(float).where(entries | exits).ffill()
    assert_frame_equal(indicators.held_between(entries, exits), last_event == 1)


def test_highest_equals_ranking_with_ties_and_gaps():
    close = gappy_market().close
    places = pd.Series(np.random.default_rng(0).choice([np.nan, -1, 0, 1, 2, 2.5, 3, 9], 300), close.index)
    ranks = close.rank(axis=1, ascending=False, method="min")
    assert_frame_equal(indicators.highest(close, places), ranks.le(places, axis=0))


@pytest.mark.parametrize(
    ("lookback", "skip"), [(1, 0), (21, 5), (5, 21), (0, 0), (-3, 0), (4, -2), (300, 0), (-400, 1)]
)
def test_a_trailing_return_is_that_of_two_shifts(lookback, skip):
    expected = MARKET.close.shift(skip) / MARKET.close.shift(lookback) - 1
    assert_frame_equal(indicators.trailing_return(MARKET, lookback, skip), expected, check_exact=True)
