"""Times the as-traded backtest of momentum over 5,000 synthetic bars, in seconds of CPU."""

import time
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.surface import build_surface
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.as_traded import backtest_as_traded
from rdco_assets.sizing.settings import SizingSettings

WARMUP, BARS = 252, 5000


def seconds(symbols: int, held: int) -> float:
    """Holds the `held` strongest symbols, if they are rising, with weekly decisions."""
    random, dates = np.random.default_rng(0), sessions_after(date(1999, 12, 31), WARMUP + BARS)
    returns = random.normal(3e-4, 0.01, (len(dates), 1)) + random.normal(0, 0.012, (len(dates), symbols))
    rows = {f"S{n}": bar_rows(dates, 100 * np.cumprod(1 + returns[:, n]), random) for n in range(symbols)}
    features = pl.DataFrame({"date": dates}).with_columns(cash_rate=1e-4, vix=np.nan)
    surface = build_surface(rows, rows["S0"], features, WARMUP, {})
    growth = surface.market.close / surface.market.close.shift(126)
    weights = ((growth > 1) & (growth.rank(axis=1, ascending=False) <= held)).to_numpy() / held
    began = time.process_time()
    backtest_as_traded(surface, weights, "weekly", "satellite", SizingSettings(), EngineSettings())
    return time.process_time() - began


if __name__ == "__main__":
    for symbols, held in [(1, 1), (9, 9), (600, 60)]:
        print(f"{symbols} symbols, up to {held} held: {seconds(symbols, held):.1f} s")
