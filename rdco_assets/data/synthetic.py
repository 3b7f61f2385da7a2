"""Seeded markets with a known edge, or none."""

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


def reference_closes(bars: int, true_ir: float, random: np.random.Generator) -> Floats:
    """Closes with fat tails, clustered volatility (GJR-GARCH), and a drift that follows the 63-bar trend."""
    usual_variance = VOLATILITY**2 / BARS_PER_YEAR
    drift = DRIFT_FOR_IR[true_ir] * VOLATILITY / BARS_PER_YEAR
    shocks = random.standard_t(7, bars) * np.sqrt(5 / 7)
    closes = np.full(bars, 100.0)
    variance = usual_variance
    for bar in range(1, bars):
        trend = 0 if bar <= TREND_BARS else 1 if closes[bar - 1] > closes[bar - 1 - TREND_BARS] else -1
        surprise = np.sqrt(variance) * shocks[bar]
        closes[bar] = closes[bar - 1] * (1 + (CASH_RATE + RISK_PREMIUM) / BARS_PER_YEAR + drift * trend + surprise)
        variance = 0.02 * usual_variance + (0.02 + 0.10 * (surprise < 0)) * surprise**2 + 0.91 * variance
    return closes


def reference_rows(dates: Sequence[date], true_ir: float, random: np.random.Generator) -> pl.DataFrame:
    """A reference series as stored rows. Each bar opens at the last close."""
    close = reference_closes(len(dates), true_ir, random)
    opening = np.concatenate([close[:1], close[:-1]])
    volume = np.round(random.lognormal(14, 0.4, len(dates)))
    columns = (dates, opening, np.maximum(opening, close), np.minimum(opening, close), close, 0 * close, volume)
    return pl.DataFrame(dict(zip(SERIES_SCHEMA, columns, strict=True)), schema=SERIES_SCHEMA)
