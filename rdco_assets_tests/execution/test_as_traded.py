from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.surface import build_surface
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.execution.as_traded import HALT_BARS, backtest_as_traded
from rdco_assets.sizing.book import Following
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets_tests.engine.markets import random_weights

START = 30
ENGINE = EngineSettings(delisting_haircut=0.3)
# Leaves the weights as they are.
UNMANAGED = SizingSettings(
    volatility_target=1, risk=0.02, stop_atrs=0.01, r_dollars=1e9, heat_cap=1, kill_drawdown=1, band=0.99
)


def surface_of(*closes, membership=None):
    dates, random = sessions_after(date(2019, 12, 31), len(closes[0])), np.random.default_rng(0)
    rows = {
        f"S{n}": bar_rows(dates[: len(close)], np.array(close, dtype=float), random) for n, close in enumerate(closes)
    }
    features = pl.DataFrame({"date": dates}).with_columns(cash_rate=1e-4, vix=np.nan)
    return build_surface(rows, rows["S0"], features, START, {}, membership)


def walk(seed, bars=200, first=100.0):
    return np.round(first * np.exp(np.random.default_rng(seed).normal(0, 0.01, bars).cumsum()), 2)


def test_with_nothing_binding_it_earns_what_the_engine_does():
    surface = surface_of(walk(0), walk(1), walk(2, bars=120))
    surface.tape.dividend[60::21, 0] = 0.5
    weights = 0.2 * (np.arange(200)[:, None] // [11, 17, 23] % 2)
    engine = ENGINE.model_copy(update={"band": 0.99})
    traded = backtest_as_traded(surface, weights, "weekly", "index", UNMANAGED, engine)
    research = simulate(surface.tape, weights, "weekly", engine, START)
    np.testing.assert_allclose(traded.returns, research.returns, atol=1e-10)
    assert (len(traded.fills), traded.exposure.mean()) == (research.fills, pytest.approx(research.exposure))
    assert [fill.kind for fill in traded.fills].count("delisting") == 1
    assert set(traded.bounds) == {"weight", "frozen"}


@pytest.mark.parametrize(("seed", "horizon"), list(enumerate(("daily", "weekly", "monthly", "month-end") * 2)))
def test_followed_with_nothing_binding_it_earns_what_the_engine_does(seed, horizon):
    surface = surface_of(walk(seed, 300), walk(seed + 10, 300), walk(seed + 20, 300), walk(seed + 30, 170))
    random, tape = np.random.default_rng(seed), surface.tape
    tape.dividend[60::21, 0] = 0.5
    tape.open[:] = np.round(tape.open * np.exp(random.normal(0, 0.01, tape.open.shape)), 2)
    tape.high[:], tape.low[:] = np.maximum(tape.open, tape.close) + 0.005, np.minimum(tape.open, tape.close) - 0.005
    weights = np.nan_to_num(random_weights(seed, tape.close.shape))
    engine = ENGINE.model_copy(update={"band": 0.2 * (seed < 4)})
    rules = Following(band=engine.band, limit_offset_bps=0)
    traded = backtest_as_traded(
        surface, weights, horizon, "satellite", UNMANAGED, engine, cash=1e7, capital=4e6, following=rules
    )
    research = simulate(tape, weights, horizon, engine, START)
    assert (traded.bounds, traded.halts) == ({}, 0)
    np.testing.assert_allclose(traded.returns, research.returns, atol=1e-6)


def test_caps_bind_and_later_bars_change_nothing():
    weights, settings = np.ones((200, 1)), SizingSettings()
    whole = backtest_as_traded(surface_of(walk(3)), weights, "daily", "satellite", settings, ENGINE)
    cut = backtest_as_traded(surface_of(walk(3)[:120]), weights[:120], "daily", "satellite", settings, ENGINE)
    np.testing.assert_array_equal(whole.returns[:90], cut.returns)
    assert max(whole.bounds, key=whole.bounds.get) == "name"
    assert whole.causes["stop"] > 0
    assert 0 < whole.exposure.max() < 0.13


def test_a_limit_that_always_binds_does_so_on_each_day_of_train_and_no_more():
    rules = Following(band=0.2, limit_offset_bps=0)
    arguments = surface_of(walk(3)), np.ones((200, 1)), "daily", "satellite", SizingSettings(), ENGINE
    traded = backtest_as_traded(*arguments, capital=90_000, following=rules)
    assert traded.bounds["name"] == len(traded.returns)


def test_prices_adjusted_to_pennies_trade_like_dollars():
    dollars, pennies = (
        backtest_as_traded(surface_of(close), np.ones((200, 1)), "daily", "satellite", SizingSettings(), ENGINE)
        for close in (walk(4, first=50), walk(4, first=50) / 1000)
    )
    np.testing.assert_allclose(pennies.returns, dollars.returns, atol=1e-9)
    assert pennies.fills[0].price == pytest.approx(dollars.fills[0].price / 1000)


def test_a_non_member_is_not_bought():
    surface = surface_of(walk(0), membership=np.arange(200)[:, None] >= 100)
    traded = backtest_as_traded(surface, np.ones((200, 1)), "daily", "satellite", SizingSettings(), ENGINE)
    assert traded.fills[0].day == surface.tape.dates[101].item()


def test_trading_resumes_a_month_after_the_kill_switch():
    close = np.tile([100, 100.1], 60) * np.where(np.arange(120) < 50, 1, 0.8)
    traded = backtest_as_traded(
        surface_of(close), np.ones((120, 1)), "daily", "satellite", SizingSettings(), ENGINE, benchmark="S0"
    )
    flat = np.flatnonzero(traded.exposure == 0) + START
    assert (traded.halts, flat.tolist()) == (1, list(range(51, 51 + HALT_BARS)))


def test_a_thesis_adds_on_confirmations_and_exits_with_its_weights():
    bars = np.arange(200)
    surface, weights = replace(surface_of(walk(0)), start=40), (bars < 150)[:, None].astype(float)
    traded = backtest_as_traded(
        surface, weights, "monthly", "conviction-core", SizingSettings(), ENGINE, confirmations=bars == 90
    )
    assert traded.causes == {"entry": 1, "confirmation": 1, "anchors": 1}
