"""Compares the signals that were stored day by day with a backtest over the same dates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from rdco_assets.core.units import Dates, Floats

# Weights that differ by less come from a vendor's rounding, not from another decision.
WEIGHT_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Mismatch:
    day: date
    symbol: str
    live: float
    backtest: float


def compare_signals(
    live: Mapping[date, Mapping[str, float]], dates: Dates, symbols: Sequence[str], weights: Floats
) -> list[Mismatch]:
    """Each stored weight that `weights` (dates by symbols) does not repeat. Whatever is missing counts as zero.

    A mismatch means that the bars were revised, or that the strategy depends on more than its past.
    """
    if weights.shape != (len(dates), len(symbols)):
        raise ValueError(f"weights must have {len(dates)} dates and {len(symbols)} symbols, not shape {weights.shape}.")
    rows = {day: row for row, day in enumerate(dates.astype("datetime64[D]").tolist())}
    mismatches = []
    for day in sorted(live):
        again = dict(zip(symbols, np.nan_to_num(weights[rows[day]]).tolist(), strict=True)) if day in rows else {}
        stored = dict(zip(live[day], np.nan_to_num(list(live[day].values())).tolist(), strict=True))
        for symbol in sorted(stored.keys() | again.keys()):
            then, now = stored.get(symbol, 0.0), again.get(symbol, 0.0)
            if abs(then - now) > WEIGHT_TOLERANCE:
                mismatches.append(Mismatch(day, symbol, then, now))
    return mismatches
