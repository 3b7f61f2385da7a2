"""Seeded markets with a known edge, or none."""

import math
from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data.series import SERIES_SCHEMA

VOLATILITY = 0.16
RISK_PREMIUM = 0.06
CASH_RATE = 0.02
TREND_BARS = 63

# The drift that gives the rule "hold while above the close 63 bars ago" each true information ratio.
DRIFT_FOR_IR = {0.0: 0.0, 0.5: 0.45, 0.75: 0.69, 1.0: 0.95, 1.5: 1.47}


def garch_surprises(bars: int, random: np.random.Generator) -> Floats:
    """Returns of mean zero with fat tails, whose volatility clusters and rises most after falls (GJR-GARCH)."""
    usual_variance = variance = VOLATILITY**2 / BARS_PER_YEAR
    surprises = (random.standard_t(7, bars) * math.sqrt(5 / 7)).tolist()
    for bar in range(1, bars):
        surprise = surprises[bar] = math.sqrt(variance) * surprises[bar]
        variance = 0.02 * usual_variance + (0.02 + 0.10 * (surprise < 0)) * surprise**2 + 0.91 * variance
    return np.array([0.0, *surprises[1:]])


def ruled_closes(surprises: Floats, drift: Floats, lookback: int = TREND_BARS) -> Floats:
    """Closes that gain each bar's `drift` while above the close `lookback` bars before, and lose it otherwise."""
    growth, drifts = (1 + (CASH_RATE + RISK_PREMIUM) / BARS_PER_YEAR + surprises).tolist(), drift.tolist()
    closes = [100.0]
    for bar in range(1, len(surprises)):
        trend = 0 if bar <= lookback else 1 if closes[-1] > closes[-1 - lookback] else -1
        closes.append(closes[-1] * (growth[bar] + drifts[bar] * trend))
    return np.array(closes)


def reference_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """The reference world: a trend edge of this IR, which must be one of those in `DRIFT_FOR_IR`."""
    drift = DRIFT_FOR_IR[true_ir] * VOLATILITY / BARS_PER_YEAR
    return ruled_closes(garch_surprises(bars, random), np.full(bars, drift))


def reference_rows(dates: Sequence[date], true_ir: float, random: np.random.Generator) -> pl.DataFrame:
    return bar_rows(dates, reference_closes(len(dates), true_ir, random), random)


def bar_rows(dates: Sequence[date], close: Floats, random: np.random.Generator) -> pl.DataFrame:
    """Closes as stored rows. Each bar opens at the last close."""
    opening = np.concatenate([close[:1], close[:-1]])
    volume = np.round(random.lognormal(14, 0.4, len(dates)))
    columns = (dates, opening, np.maximum(opening, close), np.minimum(opening, close), close, 0 * close, volume)
    return pl.DataFrame(dict(zip(SERIES_SCHEMA, columns, strict=True)), schema=SERIES_SCHEMA)
