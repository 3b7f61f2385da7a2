"""Measures how closely new symbols move with known ones on the same dates, and so how much data they add."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdco_assets.core.units import BARS_PER_YEAR


@dataclass(frozen=True)
class Likeness:
    """The known symbol that moves most like a held-out one, or against it, and the size of their correlation."""

    symbol: str
    closest: str
    correlation: float


def likenesses(held_out: pd.DataFrame, known: pd.DataFrame) -> list[Likeness]:
    """From daily returns, dates by symbols, with NaN where there is none.

    A pair counts if it shares a year of dates. A held-out symbol with no such pair is left out.
    """
    (x, has_x), (y, has_y) = ((f.fillna(0.0).to_numpy(), f.notna().to_numpy(np.float64)) for f in (held_out, known))
    shared, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
    spread = (shared * ((x * x).T @ has_y) - sum_x**2) * (shared * (has_x.T @ (y * y)) - sum_y**2)
    usable = (shared >= BARS_PER_YEAR) & (spread > 0)
    sizes = np.where(usable, np.abs(shared * (x.T @ y) - sum_x * sum_y) / np.sqrt(np.where(usable, spread, 1.0)), -1.0)
    return [
        Likeness(symbol, known.columns[int(row.argmax())], min(1.0, float(row.max())))
        for symbol, row in zip(held_out.columns, sizes, strict=True)
        if row.max(initial=-1.0) >= 0
    ]


def discounted_bars(bars: int, correlation: float) -> int:
    """The length of a date block with the same power: L (1 - rho) / (1 + rho).

    Take two return series with the same mean and volatility. Hedging one with the other leaves 1 - rho of its mean and
    sqrt(1 - rho^2) of its volatility, and power depends on the square of their ratio, times the length.
    """
    return round(bars * (1 - correlation) / (1 + correlation))
