"""The engine's rules, worked by hand on an account of $100,000, and the properties that any backtest must have."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from pydantic import ValidationError

from rdco_assets.core.units import HORIZONS
from rdco_assets.engine.portfolio import as_portfolio
from rdco_assets.engine.schedule import decision_days
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate, statement
from rdco_assets_tests.engine.markets import TABLES, first_bars, random_tape, random_weights, reordered, table, tape_of

NAN = np.nan
FREE = EngineSettings(cost_bps=0)


def equity(tape, weights, horizon="daily", settings=FREE):
    return 100_000 * np.cumprod(1 + simulate(tape, table(weights), horizon, settings, 1).returns)


def assert_fills(expected, tape, weights, horizon="daily", settings=FREE):
    """`expected` lists bar, column, signed shares and price."""
    found = statement(tape, table(weights), horizon, settings, 1)
    rows = np.column_stack([found.bars, found.columns, found.quantities, found.prices])
    np.testing.assert_allclose(rows, np.reshape(expected, (-1, 4)), rtol=1e-12)


def test_a_round_trip_with_costs():
    tape = tape_of([100, 102, 104], open=[100, 99, 103], high=[100, 103, 105], low=[100, 98, 101])
    weights = [0.5, 0, 0]
    # 500 shares bought at 99 for a fee of 24.75, and sold at 103 for a fee of 25.75.
    assert equity(tape, weights, settings=EngineSettings()) == pytest.approx([101_475.25, 101_949.50], abs=1e-6)
    backtest = simulate(tape, table(weights), "daily", EngineSettings(), 1)
    assert backtest.fills == 2
    assert backtest.turnover == pytest.approx((49_500 / 100_000 + 51_500 / 101_475.25) * 252 / 2)
    assert backtest.exposure == pytest.approx(51_000 / 101_475.25 / 2)


def test_a_full_position_pays_its_costs_without_borrowing():
    assert_fills([(1, 0, 1000 / 1.0005, 100)], tape_of([100] * 3), [1] * 3, settings=EngineSettings())


def test_the_offset_moves_the_limit():
    tape = tape_of([100, 101], open=[100, 101], high=[100, 101], low=[100, 100.2])
    assert_fills([], tape, [0.5, 0.5])
    assert_fills([(1, 0, 500, 100.5)], tape, [0.5, 0.5], settings=EngineSettings(limit_offset_bps=50))


def test_an_unfilled_order_is_resized_and_repriced_to_the_target_it_was_given():
    tape = tape_of([100, 125, 126], open=[100, 120, 126], high=[100, 125, 127], low=[100, 120, 124])
    assert_fills([(2, 0, 400, 125)], tape, [0.5, 0.9, 0.9], "weekly")


def test_the_next_decision_day_drops_an_unfilled_order():
    tape = tape_of([100, 125, 126], open=[100, 120, 126], high=[100, 125, 127], low=[100, 120, 124])
    assert_fills([], tape, [0.5, 0, 0])


def test_a_weekly_account_decides_at_its_start_and_then_on_mondays():
    tape = tape_of([100] * 6, first="2024-01-03")
    assert_fills([(1, 0, 500, 100), (4, 0, -500, 100)], tape, [0.5, 1, 1, 0, 1, 1], "weekly")


def test_an_array_marks_the_decision_days():
    tape, weights = tape_of([100] * 6), [0.5, 1, 0.2, 1, 0, 0]
    days = np.array([False, False, True, False, False, False])
    assert_fills([(1, 0, 500, 100), (3, 0, -300, 100)], tape, weights, days)
    assert as_portfolio(tape, table(weights), days, FREE, 1).orders.values["idx"].tolist() == [0, 2]


@pytest.mark.parametrize("horizon", HORIZONS)
def test_a_horizons_days_stand_for_its_name(horizon):
    tape = random_tape(0)
    weights = random_weights(0, tape.close.shape)
    named, marked = (simulate(tape, weights, days, FREE, 10) for days in (horizon, decision_days(tape, horizon)))
    np.testing.assert_array_equal(marked.returns, named.returns)
    assert marked.tax_drag == named.tax_drag


@pytest.mark.parametrize("days", [np.ones(2, dtype=bool), np.ones((3, 1), dtype=bool), np.arange(3)])
def test_decision_days_that_are_not_a_boolean_a_bar_are_refused(days):
    with pytest.raises(ValueError, match="must be 3 booleans"):
        simulate(tape_of([1, 1, 1]), table([1, 1, 1]), days, FREE, 1)


def test_only_a_weight_outside_the_band_is_resized():
    # Held at 0.5: that is 18% under 0.61, 19% over 0.42, and 22% over 0.41.
    assert_fills([(1, 0, 500, 100), (4, 0, -90, 100)], tape_of([100] * 5), [0.5, 0.61, 0.42, 0.41, 0.41])


def test_dust_is_not_traded():
    settings = EngineSettings(cost_bps=0, band=0)
    assert_fills([(1, 0, 500, 100)], tape_of([100] * 3), [0.5, 0.5 + 1e-7, 0], settings=settings)


def test_a_holding_that_has_shrunk_to_dust_is_still_closed():
    tape = tape_of([1, 1, 0.001, 0.001])
    assert_fills([(1, 0, 1, 1), (3, 0, -1, 0.001)], tape, [1e-5, 1e-5, 0, 0])


def test_cash_earns_interest():
    assert equity(tape_of([100] * 3, cash_rate=0.001), [0] * 3) == pytest.approx([100_100, 100_200.1], abs=1e-6)


def test_a_dividend_makes_up_for_the_fall_in_price():
    tape = tape_of([100, 100, 99], dividend=[0, 0, 1])
    assert equity(tape, [1] * 3) == pytest.approx([100_000, 100_000], abs=1e-6)


def test_a_dividend_goes_to_whoever_held_at_the_previous_close():
    tape = tape_of([100] * 3, dividend=[0, 1, 2])
    assert statement(tape, table([1, 0, 0]), "daily", FREE, 1).income == pytest.approx([0, 2000])


def test_a_missing_bar_trades_nothing_and_keeps_its_mark():
    tape, weights = tape_of([100, 100, NAN, 110]), [1, 0, 0, 0]
    assert_fills([(1, 0, 1000, 100), (3, 0, -1000, 110)], tape, weights)
    assert equity(tape, weights) == pytest.approx([100_000, 100_000, 110_000])


def test_sells_fund_the_same_days_buys():
    expected = [(1, 1, 5000, 20), (2, 1, -5000, 20), (2, 0, 10_000, 10)]
    assert_fills(expected, tape_of([[10, 20]] * 3), [[0, 1], [1, 0], [1, 0]])


def test_a_missing_weight_is_zero():
    expected = [(1, 0, 10_000, 10), (2, 0, -10_000, 10), (2, 1, 5000, 20)]
    assert_fills(expected, tape_of([[10, 20]] * 3), [[1, 0], [NAN, 1], [NAN, 1]])


@pytest.mark.parametrize("prices", [[10, 20, 40, 50, 100], [100, 50, 40, 20, 10], [40, 100, 10, 50, 20]])
def test_weights_are_shares_of_equity_not_of_remaining_cash(prices):
    expected = [(1, column, 20_000 / price, price) for column, price in enumerate(prices)]
    assert_fills(expected, tape_of([prices] * 2), [[0.2] * 5] * 2)


def test_buys_that_cash_cannot_cover_are_scaled_alike_and_then_left():
    # $75,000 and $50,000 are needed, so each gets four fifths.
    tape = tape_of([[10, 10], [15, 10], [15, 10]])
    assert_fills([(1, 0, 4000, 15), (1, 1, 4000, 10)], tape, [[0.5, 0.5]] * 3, "weekly")


def test_a_buy_cut_short_by_an_unfilled_sell_is_finished_later():
    tape = tape_of([[10, 10], [10, 10], [NAN, 10], [10, 10]], first="2024-01-05")
    expected = [(1, 0, 6000, 10), (2, 1, 4000, 10), (3, 0, -6000, 10), (3, 1, 6000, 10)]
    assert_fills(expected, tape, [[0.6, 0], [0, 1], [0, 1], [0, 1]], "weekly")


@pytest.mark.parametrize(("haircut", "expected"), [(0, 70_000), (0.25, 65_000), (1, 50_000)])
def test_a_delisted_holding_is_sold_and_never_bought_again(haircut, expected):
    tape = tape_of([[10, 10], [10, 10], [4, 10], [NAN, 10], [NAN, 10]])
    settings = EngineSettings(cost_bps=0, delisting_haircut=haircut)
    weights = [[0.5, 0.5]] * 5
    sale = (3, 0, -5000, 4 * (1 - haircut))
    assert_fills([(1, 0, 5000, 10), (1, 1, 5000, 10), sale], tape, weights, "weekly", settings)
    assert equity(tape, weights, "weekly", settings)[-1] == pytest.approx(expected)


def test_a_forced_sale_pays_costs():
    found = statement(tape_of([10, 10, NAN, NAN]), table([0.5] * 4), "daily", EngineSettings(), 1)
    assert found.fees == pytest.approx([25, 25])


def test_a_ruined_account_returns_nothing_afterwards():
    tape = tape_of([[10, 10], [10, 10], [NAN, 10], [NAN, 11]])
    weights = table([[1, 0], [1, 0], [0, 1], [0, 1]])
    backtest = simulate(tape, weights, "daily", EngineSettings(cost_bps=0, delisting_haircut=1), 1)
    assert backtest.returns.tolist() == [0, -1, 0]
    assert backtest.exposure == pytest.approx(1 / 3)


@pytest.mark.parametrize("horizon", HORIZONS)
@pytest.mark.parametrize("seed", range(5))
def test_column_order_changes_nothing(horizon, seed):
    tape = random_tape(seed)
    weights = random_weights(seed, tape.close.shape)
    columns = np.random.default_rng(seed).permutation(len(tape.symbols))
    plain = simulate(tape, weights, horizon, EngineSettings(), 10)
    shuffled = simulate(reordered(tape, columns), weights[:, columns], horizon, EngineSettings(), 10)
    assert shuffled.fills == plain.fills
    np.testing.assert_allclose(shuffled.returns, plain.returns, rtol=0, atol=1e-13)


@pytest.mark.parametrize("horizon", HORIZONS)
def test_later_bars_and_the_last_days_weights_change_no_return(horizon):
    tape = random_tape(0)
    weights = random_weights(0, tape.close.shape)
    whole = simulate(tape, weights, horizon, EngineSettings(), 10).returns
    # A tape that stops inside a symbol's gap says that the symbol has ended, which is a different market.
    trading = ~np.isnan(tape.close)
    in_gap = ~trading & np.maximum.accumulate(trading) & np.maximum.accumulate(trading[::-1])[::-1]
    cuts = 11 + np.flatnonzero(~in_gap[10:].any(axis=1))
    assert len(cuts) > 100
    for bars in cuts:
        known = weights[:bars].copy()
        known[-1] = 0.1
        prefix = simulate(first_bars(tape, bars), known, horizon, EngineSettings(), 10).returns
        np.testing.assert_array_equal(prefix, whole[: bars - 10])


def test_weights_may_be_read_only_and_in_any_layout():
    tape = random_tape(0)
    weights = random_weights(0, tape.close.shape)
    awkward = np.asfortranarray(weights)
    awkward.flags.writeable = False
    expected = simulate(tape, weights, "daily", FREE, 1).returns
    tape.close.flags.writeable = False
    np.testing.assert_array_equal(simulate(tape, awkward, "daily", FREE, 1).returns, expected)


@pytest.mark.parametrize("start", [-1, 0, 3])
def test_a_start_outside_the_tape_is_refused(start):
    with pytest.raises(ValueError, match="start must lie between 1 and 2"):
        simulate(tape_of([1, 1, 1]), table([1, 1, 1]), "daily", FREE, start)


def test_arrays_of_the_wrong_shape_are_refused():
    tape = tape_of([1, 1, 1])
    with pytest.raises(ValueError, match="weights must have"):
        simulate(tape, table([1, 1]), "daily", FREE, 1)
    with pytest.raises(ValueError, match="tape's arrays"):
        simulate(replace(tape, cash_rate=np.zeros(2)), table([1, 1, 1]), "daily", FREE, 1)


@pytest.mark.parametrize(
    "change", [{"cost_bps": -1}, {"band": 1}, {"delisting_haircut": 1.1}, {"limit_offset_bps": -10_000}]
)
def test_settings_out_of_bounds_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        EngineSettings(**change)


@pytest.mark.parametrize("horizon", ["daily", "weekly", "monthly"])
@pytest.mark.parametrize("column", range(9))
def test_a_lone_symbol_trades_exactly_as_it_does_beside_one_that_is_never_held(column, horizon):
    """One symbol has a loop of its own."""
    tape, settings = random_tape(column), EngineSettings(delisting_haircut=0.3)
    rng = np.random.default_rng(column)
    weights = np.column_stack([np.repeat(rng.choice([np.nan, 0, 0.4, 0.45, 1], 26), 10), np.zeros(260)])

    def run(columns):
        part = {name: getattr(tape, name)[:, columns].copy() for name in TABLES}
        narrow = replace(tape, symbols=tuple(map(str, columns)), **part)
        return astuple(simulate(narrow, weights[:, : len(columns)], horizon, settings, 5))

    np.testing.assert_equal(run([column]), run([column, 0]))
