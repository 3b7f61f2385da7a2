"""Telling a split of shares from a spin-off or from rounding."""

import math
from datetime import date
from fractions import Fraction

import polars as pl

# A ratio of rounded prices misses the true one by up to this.
RATIO_NOISE = 0.001


def simple_ratio(ratio: float) -> float | None:
    """The simple fraction that a ratio of rounded prices stands for, if there is one."""
    simple = float(
        Fraction(ratio).limit_denominator(10) if ratio > 1 else 1 / Fraction(1 / ratio).limit_denominator(10)
    )
    return simple if abs(math.log(simple / ratio)) < RATIO_NOISE else None


def share_splits(rows: pl.DataFrame) -> dict[date, float]:
    """The ratios in a `split` column, by date. Vendors list a spin-off as a split with an odd ratio, and it is none."""
    ratios = {day: simple_ratio(ratio) for day, ratio in rows.filter(rows["split"] != 1).select("date", "split").rows()}
    return {day: ratio for day, ratio in ratios.items() if ratio and ratio != 1}
