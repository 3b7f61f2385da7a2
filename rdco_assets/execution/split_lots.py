"""Puts adopted lots in today's shares. A trade confirmation gives them in the shares of their own day."""

import math
from collections.abc import Mapping
from datetime import date

import polars as pl

from rdco_assets.core.words import listed
from rdco_assets.sizing.book import Lot, shares

# A purchase lies within this factor of its day's close.
NEAR_CLOSE = 1.15
# With no split on record, a cost this far from its day's close is worth a warning.
FAR_FROM_CLOSE = 1.4


def in_todays_shares(
    lot: Lot, rows: pl.DataFrame, scale: float, splits: Mapping[date, float]
) -> tuple[Lot, str | None]:
    """The lot, and what the owner should be told of it. `scale` turns the closes of `rows` into today's dollars.

    Its price tells which shares it is in: those before all the later splits, between two of them, or today's.
    """
    later = [(day, ratio) for day, ratio in sorted(splits.items()) if day > lot.bought_on]
    closes = rows.filter(pl.col("date") <= lot.bought_on, pl.col("close") > 0)["close"]
    excess = math.log(lot.price / (closes[-1] * scale)) if len(closes) and lot.price > 0 else math.nan
    subject = f"The lot of {lot.bought_on}"
    remedy = "`rdco retire --keep-shares` its mandate, and adopt it again in today's shares"
    if not later:
        far = abs(excess) > math.log(FAR_FROM_CLOSE)
        return lot, f"{subject} cost far from that day's close. If it has split since, {remedy}." if far else None

    ratios = [math.prod(ratio for _, ratio in later[first:]) for first in range(len(later) + 1)]
    fitting = [first for first, ratio in enumerate(ratios) if abs(excess - math.log(ratio)) < math.log(NEAR_CLOSE)]
    if fitting == [len(later)]:
        return lot, None
    if len(fitting) != 1:
        return lot, (
            f"{subject} is older than {_named(later)}, and its price does not show which shares it is in. It is "
            f"taken as it is given. If those are the old shares, {remedy}."
        )
    ratio = ratios[fitting[0]]
    today = lot.but(quantity=shares(lot.quantity * ratio), price=lot.price / ratio)
    return today, (
        f"{subject} is priced before {_named(later[fitting[0] :])}, so its {lot.quantity:g} shares are taken as "
        f"{today.quantity:g} at {today.price:,.2f}."
    )


def _named(splits: list[tuple[date, float]]) -> str:
    sizes = [(day, f"{ratio:g}-for-1" if ratio > 1 else f"1-for-{1 / ratio:g}") for day, ratio in splits]
    return listed(f"the {size} split of {day}" for day, size in sizes)
