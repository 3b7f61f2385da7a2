"""Anchored walk-forward: at each step, trade the cell that was best on all the dates before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy.special import bdtr

from rdco_assets.core.units import Dates, Floats
from rdco_assets.validation.residuals import fit_betas, residual_returns
from rdco_assets.validation.selection import Selector
from rdco_assets.validation.yardstick import Mask, Yardstick

FOLDS = 4


@dataclass(frozen=True)
class Step:
    """The cell that trades the scored bars from `first` up to `end`, and the hit rate that its past predicts."""

    first: int
    end: int
    cell: int
    past_hit_rate: float


@dataclass(frozen=True)
class HitRate:
    """Out-of-sample months with a positive residual return, against what each step's past predicted."""

    months: int
    predicted: float
    realised: float
    floor: float


def step_starts(dates: Dates, cycle_starts: Sequence[date], min_past_bars: int) -> list[int]:
    """The first bar of each calendar year, or of each cycle if there are any, that has enough bars before it."""
    if cycle_starts:
        starts = np.searchsorted(dates, np.array(cycle_starts, dtype="datetime64[D]"))
    else:
        starts = np.flatnonzero(np.diff(dates.astype("datetime64[Y]").astype(np.int64))) + 1
    return sorted({int(bar) for bar in starts if min_past_bars <= bar < len(dates)})


def choose_steps(selector: Selector, yardstick: Yardstick, starts: Sequence[int]) -> list[Step]:
    rows = np.arange(len(yardstick.dates))
    return [
        Step(first, end, selector.best(rows < first), _cross_validated_hit_rate(selector, yardstick, rows < first))
        for first, end in zip(starts, [*starts[1:], len(rows)], strict=True)
    ]


def _cross_validated_hit_rate(selector: Selector, yardstick: Yardstick, past: Mask) -> float:
    """The share of past months won by the cell that is best on the past's other folds of months.

    The winner's own hit rate would not do: picking it inflates that, so even a steady edge would fall short of it.
    """
    known = yardstick.where(past)
    month = np.unique(yardstick.dates.astype("datetime64[M]"), return_inverse=True)[1]
    hits = []
    for fold in range(FOLDS):
        cell = selector.best(past & (month % FOLDS != fold))
        hits.append(monthly_sums(own_residuals(selector.returns[past, cell], known), known.dates)[fold::FOLDS] > 0)
    return float(np.concatenate(hits).mean())


def own_residuals(returns: Floats, yardstick: Yardstick) -> Floats:
    """Residual returns, with betas fitted on these same dates."""
    return residual_returns(returns, yardstick.factors, fit_betas(returns, yardstick.factors))


def monthly_sums(returns: Floats, dates: Dates) -> Floats:
    """By calendar month."""
    return np.add.reduceat(returns, np.unique(dates.astype("datetime64[M]"), return_index=True)[1])


def hit_rate(residuals: Floats, dates: Dates, steps: Sequence[Step], confidence: float) -> HitRate:
    """The floor is the binomial's one-sided bound: a true rate as predicted falls under it less than 1 - confidence."""
    hits = monthly_sums(residuals, dates) > 0
    months = len(hits)
    predicted = float(np.average([step.past_hit_rate for step in steps], weights=[s.end - s.first for s in steps]))
    fewest = int(np.argmax(bdtr(np.arange(months + 1), months, predicted) >= 1 - confidence))
    return HitRate(months, predicted, int(hits.sum()) / months, fewest / months)
