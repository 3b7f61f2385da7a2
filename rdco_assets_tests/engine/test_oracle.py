"""The engine against its slow twin."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import HORIZONS
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets_tests.engine import oracle
from rdco_assets_tests.engine.markets import random_tape, random_weights, reordered

SETTINGS = {
    "default": EngineSettings(),
    "marketable": EngineSettings(limit_offset_bps=40, cost_bps=12, delisting_haircut=0.3, band=0.05),
    "passive": EngineSettings(limit_offset_bps=-60, delisting_haircut=1.0, band=0.5),
    "frictionless": EngineSettings(cost_bps=0, band=0),
}


def assert_agrees(tape, weights, horizon, settings, start):
    found = simulate(tape, weights, horizon, settings, start)
    expected = oracle.backtest(tape, weights, horizon, settings, start)
    assert found.fills == expected.fills > 20
    np.testing.assert_allclose(found.returns, expected.returns, rtol=0, atol=1e-9)
    assert found.turnover == pytest.approx(expected.turnover, rel=1e-9)
    assert found.exposure == pytest.approx(expected.exposure, rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("horizon", HORIZONS)
def test_random_markets(horizon, settings, seed):
    tape = random_tape(seed)
    assert_agrees(tape, random_weights(seed, tape.close.shape), horizon, settings, start=1 + 25 * seed)


@pytest.mark.parametrize("symbols", [1, 9])
def test_markets_with_untradable_bars(symbols):
    tape = reordered(random_tape(0), list(range(symbols)))
    tape = replace(tape, tradable=np.random.default_rng(0).random(tape.close.shape) > 0.2)
    assert_agrees(tape, random_weights(1, tape.close.shape), "daily", SETTINGS["frictionless"], start=1)


@pytest.mark.skipif(not os.environ.get("RDCO_REAL_DATA"), reason="RDCO_REAL_DATA names no folder of real prices")
def test_momentum_on_real_funds():
    bars = pd.read_parquet(Path(os.environ["RDCO_REAL_DATA"]) / "prices" / "etfs.parquet")
    bars = bars[bars["symbol"].isin(["SPY", "QQQ", "IWM", "TLT", "GLD", "XLE", "XLF", "BIL"])]
    wide = bars.pivot(index="date", columns="symbol").drop(columns="volume", level=0).astype(float)
    close = wide["close"]
    tape = Tape(
        dates=np.array(close.index, dtype="datetime64[D]"),
        symbols=tuple(close.columns),
        dividend=np.ascontiguousarray(wide["dividend"].fillna(0.0)),
        cash_rate=np.full(len(close), 0.02 / 252),
        **{name: np.ascontiguousarray(wide[name]) for name in ("open", "high", "low", "close")},
    )
    leaders = (close / close.shift(126)).rank(axis=1, ascending=False) <= 3
    assert_agrees(tape, (leaders / 3).to_numpy(), "weekly", EngineSettings(), start=252)
