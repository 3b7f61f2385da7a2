import numpy as np
import pytest

from rdco_assets.core.tape import Tape
from rdco_assets.engine.holdings import Holdings
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate, statement

DATES = np.arange("2024-01-01", "2025-01-01", dtype="datetime64[D]")


def close_only(close, dividend, rate=0.0):
    unknown, symbols = np.full(close.shape, np.nan), tuple("ABCDE"[: close.shape[1]])
    return Tape(DATES[: len(close)], symbols, unknown, unknown, unknown, close, dividend, np.full(len(close), rate))


def test_round_trips_by_hand():
    close = np.array([[100.0], [100], [110], [120], [100], [90]])
    tape = close_only(close, np.array([[0.0], [5], [2], [1], [5], [0]]))
    weights, settings = np.array([[0.5], [0.5], [0], [0.5], [0.5], [0.5]]), EngineSettings(cost_bps=10)
    first, second = Holdings(tape, statement(tape, weights, "daily", settings, 1), 1).round_trips().rows(named=True)
    # 500 shares from 100 to 120, with the dividends of the two days after the purchase, less fees of 50 and 60.
    assert (first["entry"], first["exit"], first["bars"]) == (DATES[1].item(), DATES[3].item(), 2)
    assert (first["bought"], first["profit"]) == pytest.approx((50_000, 10_000 + 1_500 - 110))
    assert (second["entry"], second["exit"], second["bars"]) == (DATES[4].item(), None, 1)


@pytest.mark.parametrize("seed", range(10))
def test_holdings_add_up_to_the_engines_figures_through_gaps_and_delistings(seed):
    random = np.random.default_rng(seed)
    close = 100 * np.cumprod(1 + random.normal(0, 0.02, (300, 5)), axis=0)
    close[random.random(close.shape) < 0.03] = close[:40, 3] = close[200:, 4] = np.nan
    tape = close_only(close, (random.random(close.shape) < 0.02) * np.isfinite(close) * 0.5, 1e-4)
    weights = np.repeat(random.random((30, 5)) * (random.random((30, 5)) < 0.6) / 5, 10, axis=0)
    arguments = tape, weights, "daily", EngineSettings(band=0.02, delisting_haircut=0.3), 5
    backtest, account = simulate(*arguments), Holdings(tape, statement(*arguments), 5)

    np.testing.assert_allclose(account.returns, backtest.returns, atol=1e-12)
    assert account.weights.sum(axis=1).mean() == pytest.approx(backtest.exposure)
    assert (account.turnover.mean() * 252, len(account.fills())) == pytest.approx((backtest.turnover, backtest.fills))
    cash = account.opening_equity - np.append(0, account.values.sum(axis=1)[:-1])
    trips = account.round_trips()
    assert trips["profit"].sum() + cash.sum() * 1e-4 == pytest.approx(account.equity[-1] - 100_000)
    assert trips["exit"].null_count() == (account.weights[-1] > 1e-9).sum()
    assert (account.shares >= 0).all()
