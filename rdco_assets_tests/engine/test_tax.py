"""Tax drag through `simulate`: accounts worked by hand, invariants, and the slow twin."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from rdco_assets.core.units import HORIZONS
from rdco_assets.engine.benchmarks import buy_and_hold
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.engine.simulate import simulate, statement
from rdco_assets.engine.tax import cash_drag
from rdco_assets_tests.engine import tax_twin
from rdco_assets_tests.engine.markets import random_tape, random_weights, table, tape_of, tape_of_years

TAX_FREE = EngineSettings(tax={"account": "tax-free"})
# Years of daily trading can cut so many pieces that the engine pools some. The twin never does.
POOLING_ERROR = 2e-4


def free(**tax):
    return EngineSettings(cost_bps=0, tax=tax)


def steps(*levels):
    """Values on a `tape_of_years`, from pairs of the first bar and the value; the last item is the number of years."""
    *pairs, years = levels
    values = np.zeros(1 + 252 * years)
    for bar, value in pairs:
        values[bar:] = value
    return values


def drag(prices, weights, settings, **tables):
    return simulate(tape_of_years(prices, **tables), table(weights), "daily", settings, 1).tax_drag


def between(before, after, years):
    """The drag between two final values of $100,000."""
    return pytest.approx((before / 1e5) ** (1 / years) - (after / 1e5) ** (1 / years), abs=1e-12)


def test_cash_loses_the_ordinary_rate_on_its_yield():
    tape = tape_of_years(steps((0, 100), 10), cash_rate=1.04 ** (1 / 252) - 1)
    assert cash_drag(tape, EngineSettings(), 1) == pytest.approx(0.04 * 0.24, abs=1e-12)
    assert cash_drag(tape, EngineSettings(), 1 + 3 * 252) == pytest.approx(0.04 * 0.24, abs=1e-12)


def test_cash_drag_is_that_of_a_backtest_which_never_trades():
    tape = random_tape(0, bars=900)
    idle = simulate(tape, np.zeros(tape.close.shape), "daily", EngineSettings(), 100)
    assert cash_drag(tape, EngineSettings(), 100) == pytest.approx(idle.tax_drag, abs=1e-12)
    assert idle.tax_drag > 0.005


@pytest.mark.parametrize(("years", "rate"), [(1, 0.24), (2, 0.15), (10, 0.15)])
def test_buy_and_hold_pays_once_at_the_end(years, rate):
    tape = tape_of_years(steps((0, 100), (100, 200), years))
    assert buy_and_hold(tape, free(), 1).tax_drag == between(200_000, 200_000 - rate * 100_000, years)


@pytest.mark.parametrize(("share", "rate"), [(1, 0.15), (0, 0.24), (0.5, 0.195)])
def test_reinvested_dividends_lose_their_rate_each_year(share, rate):
    dividend = np.zeros(1 + 5 * 252)
    dividend[30::252] = 3
    tape = tape_of_years(steps((0, 100), 5), dividend=dividend)
    assert buy_and_hold(tape, free(qualified_dividend_share=share), 1).tax_drag == pytest.approx(0.03 * rate)


def test_a_captured_dividend_is_ordinary_income():
    dividend = steps((10, 3), (11, 0), 1)
    found = drag(steps((0, 100), 1), steps((0, 1), (20, 0), 1), free(), dividend=dividend)
    assert found == pytest.approx(0.03 * 0.24)


def test_tax_paid_early_stops_compounding():
    # Two short-term gains of 50%, one in each year.
    prices, weights = steps((0, 100), (50, 150), (350, 225), 2), steps((0, 1), (100, 0), (300, 1), (400, 0), 2)
    assert drag(prices, weights, free()) == pytest.approx(0.5 * 0.24)


def test_shares_sold_to_pay_tax_realise_their_gain():
    # $10,000 is realised, then $110,000 doubles. The $2,400 of tax takes shares that hold $1,200 of short-term gain.
    prices, weights = steps((0, 100), (10, 110), (200, 220), 2), steps((0, 1), (20, 0), (100, 1), 2)
    assert drag(prices, weights, free()) == between(220_000, 220_000 - 2400 - 0.24 * 1200 - 0.15 * 108_800, 2)


@pytest.mark.parametrize(("value", "deducted"), [(100_000, 9000), (10_000, 2000), (1_000_000, 9000)])
def test_the_offset_is_a_fixed_sum_each_year(value, deducted):
    # A fifth of the account is lost in the first of three years.
    found = drag(steps((0, 100), (10, 80), 3), steps((0, 1), (20, 0), 3), free(account_value=value))
    assert found == between(80_000, 80_000 + 0.24 * deducted * 100_000 / value, 3)


def test_a_loss_carried_forward_shelters_a_later_gain():
    # $20,000 is lost and $3,000 of it deducted; the next year gains $40,000.
    prices, weights = steps((0, 100), (10, 80), (350, 120), 2), steps((0, 1), (20, 0), (300, 1), (400, 0), 2)
    assert drag(prices, weights, free()) == between(120_000, 120_000 + 0.24 * 3000 - 0.24 * 23_000, 2)


def test_a_wash_sale_puts_off_the_deduction():
    # Sold at a loss in December and bought back in January, so only the second year has an offset.
    prices, weights = steps((0, 100), (10, 80), 2), steps((0, 1), (248, 0), (255, 1), 2)
    assert drag(prices, weights, free()) == between(80_000, 80_000 + 0.24 * 3000, 2)


def test_a_bill_larger_than_the_account_takes_all_of_it():
    # The crash is still unrealised when the tax on the earlier gain falls due.
    prices, weights = steps((0, 100), (10, 1000), (200, 10), 2), steps((0, 1), (20, 0), (100, 1), 2)
    assert drag(prices, weights, free()) == between(10_000, 0, 2)


def test_a_ruined_account_has_no_drag():
    settings = EngineSettings(cost_bps=0, delisting_haircut=1)
    assert drag(steps((0, 100), (10, np.nan), 2), steps((0, 1), 2), settings) == 0


def test_the_drag_is_finite_when_costs_grind_the_account_to_nothing():
    weights = np.arange(1 + 3 * 252) % 2
    assert np.isfinite(drag(steps((0, 100), 3), weights, EngineSettings(cost_bps=1000)))


def test_the_drag_is_finite_for_a_huge_gain_in_two_bars():
    assert np.isfinite(simulate(tape_of([1, 1, 1e6]), table([1, 1, 1]), "daily", free(), 1).tax_drag)


@pytest.mark.parametrize("horizon", HORIZONS)
def test_tax_changes_nothing_but_the_drag(horizon):
    tape = random_tape(0, bars=600)
    weights = random_weights(0, tape.close.shape)
    taxed, untaxed = (simulate(tape, weights, horizon, settings, 10) for settings in (EngineSettings(), TAX_FREE))
    np.testing.assert_array_equal(taxed.returns, untaxed.returns)
    assert (taxed.fills, taxed.turnover, taxed.exposure) == (untaxed.fills, untaxed.turnover, untaxed.exposure)
    assert taxed.tax_drag != 0
    assert untaxed.tax_drag == cash_drag(tape, TAX_FREE, 10) == buy_and_hold(tape, TAX_FREE, 10).tax_drag == 0


@pytest.mark.parametrize("seed", range(5))
def test_one_rate_with_full_relief_taxes_each_dollar_of_profit_once(seed):
    # Prices stop moving before the first tax is paid, so when the rest of it is paid cannot matter.
    rng = np.random.default_rng(seed)
    prices = np.exp(rng.normal(0.002, 0.02, (1 + 3 * 252, 4)).cumsum(axis=0))
    prices[252:] = prices[252]
    settings = free(short_term_rate=0.3, long_term_rate=0.3, loss_offset=1e12)
    backtest = simulate(tape_of_years(prices), random_weights(seed, prices.shape), "monthly", settings, 1)
    before = 100_000 * np.prod(1 + backtest.returns)
    assert backtest.tax_drag == between(before, before - 0.3 * (before - 100_000), 3)


def drags(tape, weights, horizon, settings, start):
    """The engine's and the twin's."""
    backtest, moves = (run(tape, weights, horizon, settings, start) for run in (simulate, statement))
    fills = np.column_stack([moves.bars, moves.columns, moves.quantities, moves.prices, moves.fees])
    return backtest.tax_drag, tax_twin.drag(tape, fills, backtest.returns, moves.income, settings.tax)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("horizon", HORIZONS)
def test_random_markets_match_the_twin(horizon, seed):
    tape = random_tape(seed, bars=1100)
    tax = TaxSettings(account_value=30_000 * (1 + seed), qualified_dividend_share=1 - seed / 10)
    settings = EngineSettings(delisting_haircut=0.3, tax=tax)
    found, expected = drags(tape, random_weights(seed, tape.close.shape), horizon, settings, 1 + 40 * seed)
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("lookback", "horizon", "days"), [(126, "monthly", 6000), (5, "daily", 1500)])
def test_trend_on_real_funds_matches_the_twin(real_data, lookback, horizon, days):
    bars = pd.read_parquet(real_data / "prices" / "etfs.parquet")
    wide = bars[bars["symbol"].isin(["SPY", "TLT", "XLE"])].pivot(index="date", columns="symbol").tail(days)
    close, dividend = wide["close"].astype(float), wide["dividend"].astype(float).fillna(0.0)
    tape = replace(tape_of(close, dividend=dividend), dates=np.array(close.index, dtype="datetime64[D]"))
    found, expected = drags(tape, (close > close.shift(lookback)).to_numpy() / 3, horizon, EngineSettings(), 252)
    assert found == pytest.approx(expected, abs=1e-12 if horizon == "monthly" else POOLING_ERROR)


@pytest.mark.parametrize(
    "change",
    [
        {"account": "roth"},
        {"short_term_rate": 24},
        {"long_term_rate": -0.1},
        {"loss_offset": -1},
        {"account_value": 0},
        {"qualified_dividend_share": 1.1},
    ],
)
def test_settings_out_of_bounds_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        EngineSettings(tax=change)


def test_cash_drag_refuses_a_window_that_the_tape_does_not_cover():
    tape = tape_of([1, 1, 1])
    with pytest.raises(ValueError, match="start must lie between 1 and 2"):
        cash_drag(tape, EngineSettings(), 3)
    with pytest.raises(ValueError, match="cash rate"):
        cash_drag(replace(tape, cash_rate=np.zeros(2)), EngineSettings(), 1)
