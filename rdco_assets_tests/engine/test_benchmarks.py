import numpy as np
import pytest

from rdco_assets.engine.benchmarks import buy_and_hold, drifting_weights
from rdco_assets.engine.settings import EngineSettings
from rdco_assets_tests.engine.markets import first_bars, random_tape, tape_of

NAN = np.nan
FREE = EngineSettings(cost_bps=0)

# On a tape from Monday 29 January 2024, bar 3 is the first of February, and its orders fill on bar 4.
LATE_JANUARY = "2024-01-29"


def wealth(backtest):
    return np.cumprod(1 + backtest.returns)


def test_holdings_drift_and_are_never_rebalanced():
    close = np.exp(np.random.default_rng(0).normal(0, 0.02, (500, 4)).cumsum(axis=0))
    close[1] = close[0]
    backtest = buy_and_hold(tape_of(close), EngineSettings(), 1)
    assert backtest.fills == 4
    np.testing.assert_allclose(wealth(backtest), (close[1:] / close[0]).mean(axis=1) / 1.0005, rtol=1e-12)


def test_a_later_listing_gets_an_equal_share_from_the_others_pro_rata():
    close = [[10, 10, NAN], [10, 10, NAN], [30, 10, 5], [30, 10, 5], [30, 10, 5], [30, 10, 10]]
    tape = tape_of(close, first=LATE_JANUARY)
    assert drifting_weights(tape, 1)[3] == pytest.approx([0.75 * 2 / 3, 0.25 * 2 / 3, 1 / 3])
    assert wealth(buy_and_hold(tape, FREE, 1)) == pytest.approx([1, 2, 2, 2, 2 * 4 / 3])


def test_dividends_are_reinvested_in_the_next_month():
    tape = tape_of([100, 100, 99, 99, 99, 198], dividend=[0, 0, 1, 0, 0, 0], first=LATE_JANUARY)
    assert wealth(buy_and_hold(tape, FREE, 1)) == pytest.approx([1, 1, 1, 1, 2])


def test_delisting_proceeds_are_reinvested_in_the_next_month():
    tape = tape_of([[10, 10], [10, 10], [4, 10], [NAN, 10], [NAN, 10], [NAN, 20]], first=LATE_JANUARY)
    assert wealth(buy_and_hold(tape, FREE, 1)) == pytest.approx([1, 0.7, 0.7, 0.7, 1.4])


def test_a_gap_on_a_decision_day_sells_nothing():
    tape = tape_of([[10, 10], [10, 10], [20, 10], [NAN, 10], [20, 10], [20, 10]], first=LATE_JANUARY)
    assert buy_and_hold(tape, FREE, 1).fills == 2


def test_with_nothing_listed_it_holds_cash():
    backtest = buy_and_hold(tape_of([NAN] * 6, cash_rate=0.001, first=LATE_JANUARY), FREE, 1)
    assert backtest.returns == pytest.approx([0.001] * 5)


def test_later_listings_delistings_and_prices_change_no_return():
    tape = random_tape(1)
    whole = buy_and_hold(tape, EngineSettings(), 5).returns
    trading = ~np.isnan(tape.close)
    in_gap = ~trading & np.maximum.accumulate(trading) & np.maximum.accumulate(trading[::-1])[::-1]
    cuts = 6 + np.flatnonzero(~in_gap[5:].any(axis=1))
    assert len(cuts) > 100
    for bars in cuts:
        prefix = buy_and_hold(first_bars(tape, bars), EngineSettings(), 5).returns
        np.testing.assert_array_equal(prefix, whole[: bars - 5])
