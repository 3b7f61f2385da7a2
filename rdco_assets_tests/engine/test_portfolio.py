import numpy as np
import pandas as pd
import pytest
import vectorbt

from rdco_assets.core.units import HORIZONS
from rdco_assets.engine.portfolio import as_portfolio
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import STARTING_CASH, simulate, statement
from rdco_assets.validation.stats.sharpe import annual_sharpe
from rdco_assets_tests.engine.markets import random_tape, random_weights, table, tape_of, without_income

pytestmark = pytest.mark.slow

SETTINGS = EngineSettings(delisting_haircut=0.3)
START = 20


@pytest.mark.parametrize("horizon", HORIZONS)
def test_vectorbt_given_the_same_fills_finds_the_same_returns(horizon):
    tape = without_income(random_tape(0))
    arguments = (tape, random_weights(0, tape.close.shape), horizon, SETTINGS, START)
    fills = statement(*arguments)
    size, price = np.full((2, *tape.close.shape), np.nan)
    size[fills.bars, fills.columns] = fills.quantities
    price[fills.bars, fills.columns] = fills.prices
    portfolio = vectorbt.Portfolio.from_orders(
        pd.DataFrame(tape.close),
        size,
        price=price,
        fees=0.0005,
        direction="longonly",
        init_cash=STARTING_CASH,
        cash_sharing=True,
        call_seq=np.argsort(np.nan_to_num(size), axis=1),
    )
    assert len(portfolio.order_records) == len(fills.bars) > 20
    np.testing.assert_allclose(portfolio.returns()[START:], simulate(*arguments).returns, rtol=0, atol=1e-9)


@pytest.mark.parametrize("horizon", HORIZONS)
def test_the_portfolio_is_the_backtest_with_its_interest_and_dividends(horizon):
    tape = random_tape(1)
    arguments = (tape, random_weights(1, tape.close.shape), horizon, SETTINGS, START)
    backtest, portfolio = simulate(*arguments), as_portfolio(*arguments)
    equity = STARTING_CASH * np.cumprod(1 + backtest.returns)
    assert isinstance(portfolio, vectorbt.Portfolio)
    assert portfolio.value().index.equals(pd.DatetimeIndex(tape.dates[START:]))
    np.testing.assert_allclose(portfolio.value(), equity, rtol=1e-9)
    np.testing.assert_allclose(portfolio.copy().value(), equity, rtol=1e-9)
    assert portfolio.final_value() == pytest.approx(equity[-1], rel=1e-9)
    assert portfolio.cash().min() > -1e-6
    assert len(portfolio.order_records) == backtest.fills


def test_a_year_has_252_bars():
    returns = np.tile([0.011, -0.009], 252)
    tape = tape_of(np.cumprod([100, 1, *(1 + returns)]))
    portfolio = as_portfolio(tape, np.ones(tape.close.shape), "daily", EngineSettings(cost_bps=0), 1)
    # The first bar only buys, and its return of zero costs the third decimal.
    assert portfolio.sharpe_ratio() == pytest.approx(1.586, abs=0.003)
    assert portfolio.returns_acc.ann_factor == pytest.approx(252)


def test_the_sharpe_ratio_is_over_cash_wherever_vectorbt_shows_it():
    tape = random_tape(1)
    arguments = (tape, random_weights(1, tape.close.shape), "weekly", SETTINGS, START)
    returns, portfolio = simulate(*arguments).returns, as_portfolio(*arguments)
    shown = [
        portfolio.sharpe_ratio(),
        portfolio.copy().sharpe_ratio(),
        portfolio.stats("sharpe_ratio").item(),
        portfolio.returns_stats(metrics="sharpe_ratio").item(),
    ]
    assert shown == pytest.approx([annual_sharpe(returns - tape.cash_rate[START:])] * 4, abs=1e-9)
    assert portfolio.sharpe_ratio(risk_free=0.0) == pytest.approx(annual_sharpe(returns), abs=1e-9)


def test_income_is_not_a_trade():
    tape = tape_of([100, 100, 100, 110], dividend=[0, 0, 1, 0], cash_rate=0.001)
    trades = as_portfolio(tape, table([0.5, 0.5, 0, 0]), "daily", EngineSettings(cost_bps=0), 1).trades
    assert trades.values["pnl"] == pytest.approx([5000])


def test_a_backtest_that_never_trades_opens():
    portfolio = as_portfolio(tape_of([100] * 3, cash_rate=0.001), table([0] * 3), "daily", SETTINGS, 1)
    assert portfolio.value().tolist() == pytest.approx([100_100, 100_200.1])
