from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.units import HORIZONS
from rdco_assets.engine.exact_weights import exact_returns
from rdco_assets.engine.schedule import decision_days
from rdco_assets_tests.engine.markets import random_tape, random_weights, table, tape_of
from rdco_assets_tests.engine.paper_twin import paper_returns

START = 20
NAN = np.nan
BOTH = pytest.mark.parametrize("at", ["same_close", "next_open"])


@BOTH
@pytest.mark.parametrize("horizon", HORIZONS)
def test_a_pandas_twin_agrees_with_dividends_interest_drift_and_close_only_bars(horizon, at):
    tape = random_tape(2)
    tape = replace(tape, close=pd.DataFrame(tape.close).ffill().bfill().to_numpy())
    weights = random_weights(2, tape.close.shape)
    expected = paper_returns(tape, weights, decision_days(tape, horizon), START, at)
    # The engine makes no trade under a millionth of equity, and a day moves a price by under a tenth.
    np.testing.assert_allclose(exact_returns(tape, weights, horizon, START, at), expected, rtol=0, atol=1e-7)


def test_the_overnight_move_and_the_dividend_go_to_whoever_held_at_the_close():
    opens = [100, 104, 121, 130]
    tape = tape_of([100, 110, 125, 140], open=opens, high=[200] * 4, low=[50] * 4, dividend=[0, 2, 1.1, 0])
    weights = table([1, 0, 0, 0])
    assert exact_returns(tape, weights, "daily", 1, "same_close") == pytest.approx([0.12, 0, 0])
    assert exact_returns(tape, weights, "daily", 1, "next_open") == pytest.approx([110 / 104 - 1, 0.11, 0])


def test_with_only_closes_the_next_open_is_the_next_close():
    tape, weights = tape_of([100, 110, 121, 242]), table([1, 0, 0, 0])
    assert exact_returns(tape, weights, "daily", 1, "next_open") == pytest.approx([0, 0.1, 0])


def test_a_trade_on_a_missing_bar_waits_for_the_next_price():
    tape, days = tape_of([100, 110, NAN, 132, 66]), np.array([True, False, True, False, False])
    returns = exact_returns(tape, table([1, 1, 0, 0, 0]), days, 1, "same_close")
    assert returns == pytest.approx([0.1, 0, 0.2, 0])


def test_a_holding_whose_bars_end_becomes_cash_at_its_last_price():
    tape = tape_of([100, 110, NAN, NAN], cash_rate=0.01)
    assert exact_returns(tape, table([1] * 4), "daily", 1, "same_close") == pytest.approx([0.1, 0, 0.01])


@BOTH
def test_only_members_are_bought(at):
    tape = replace(tape_of([100, 110, 121, 242]), members=table([0, 0, 1, 1]) > 0)
    assert exact_returns(tape, table([1] * 4), "daily", 1, at) == pytest.approx([0, 0, 1])
