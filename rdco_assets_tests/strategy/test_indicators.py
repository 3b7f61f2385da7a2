import pandas as pd

from rdco_assets import indicators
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
