"""Tests whether a mandate's paper results have fallen short of its as-traded backtest.

Both sides are signal returns (see `Profit`), less what the betas of TRAIN earn from the index and the surface. The test
is Page's (1954) one-sided CUSUM of those residuals, in standard deviations:

    S_t = max(0, S_(t-1) + (reference - residual_t) / deviation_t),   S_0 = 0

deviation_t is TRAIN's, or the recent one where that is higher, so that a turbulent month is not taken for a lost edge.
"""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.validation.stats.residuals import Factors, fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE

# The test looks for the loss of the whole edge, or of this much annual IR where the edge is less.
LEAST_IR_DROP = 0.5
RESAMPLES = 1000
# Long enough to keep a spell of high volatility in one piece.
BLOCK_BARS = 63
# RiskMetrics' daily decay of a variance.
VARIANCE_MEMORY = 0.94


@dataclass(frozen=True, eq=False)
class Drift:
    """Each array has one entry for each session on paper."""

    cumulative: Floats
    """The sum of the residual returns so far."""

    expected: Floats
    """What the backtest's edge would have added up to."""

    floor: Floats
    """The band: the alarm trips when `cumulative` falls to it. It trails the best stretch so far."""

    score: Floats
    """The CUSUM, as a share of its threshold."""

    tripped_at: int | None
    """The first session on which the score reached 1. The alarm stays on from there."""


def fit_bands(signal_returns: Floats, factors: Factors, settings: DriftSettings) -> DriftBands | None:
    """Bands from the as-traded backtest on TRAIN, or None if that is under a year long or has no residual risk.

    The threshold comes from a circular block bootstrap with a fixed seed. Each resample's mean is also moved by the
    error of the edge's estimate, since a healthy edge is the true one and not the backtest's.
    """
    if len(signal_returns) < BARS_PER_YEAR:
        return None
    betas = fit_betas(signal_returns + factors.cash, factors)
    residuals = residual_returns(signal_returns + factors.cash, factors, betas)
    edge, deviation = float(residuals.mean()), float(residuals.std(ddof=1))
    if not deviation > ROUNDING_NOISE:
        return None
    reference = edge - max(edge, LEAST_IR_DROP * deviation / math.sqrt(BARS_PER_YEAR)) / 2

    random = np.random.default_rng(0)
    starts = random.integers(len(residuals), size=(RESAMPLES, math.ceil(settings.alarm_bars / BLOCK_BARS), 1))
    bars = (starts + np.arange(BLOCK_BARS)).reshape(RESAMPLES, -1)[:, : settings.alarm_bars] % len(residuals)
    errors = random.standard_normal((RESAMPLES, 1)) / math.sqrt(len(residuals))
    shortfalls = (reference - residuals[bars]) / deviation + errors
    highest = _cusum(shortfalls / _turbulence(shortfalls)).max(axis=1)
    threshold = max(float(np.quantile(highest, 1 - settings.false_alarm_rate)), 1.0)
    return DriftBands(
        index_beta=betas.index,
        surface_beta=betas.surface,
        edge=edge,
        deviation=deviation,
        reference=reference,
        threshold=threshold,
    )


def measure_drift(bands: DriftBands, signal_returns: Floats, factors: Factors) -> Drift:
    """The test over a mandate's sessions on paper, oldest first. A new session changes no earlier entry."""
    residuals = bands.residuals(signal_returns, factors)
    shortfalls = (bands.reference - residuals) / bands.deviation
    turbulence = _turbulence(shortfalls)
    statistic = _cusum(shortfalls / turbulence)
    cumulative = residuals.cumsum()
    alarms = np.flatnonzero(statistic >= bands.threshold)
    return Drift(
        cumulative=cumulative,
        expected=bands.edge * np.arange(1.0, len(residuals) + 1),
        floor=cumulative - (bands.threshold - statistic) * bands.deviation * turbulence,
        score=statistic / bands.threshold,
        tripped_at=int(alarms[0]) if len(alarms) else None,
    )


def _turbulence(shortfalls: Floats) -> Floats:
    """deviation_t over TRAIN's, along the last axis. It uses earlier days only, so a first shock counts in full."""
    surprises = np.moveaxis((1 - VARIANCE_MEMORY) * (shortfalls**2 - 1), -1, 0)
    means = accumulate(surprises, lambda mean, new: new + VARIANCE_MEMORY * mean, initial=np.zeros(surprises.shape[1:]))
    excess = np.moveaxis(np.array(list(means))[:-1], 0, -1)
    ratios: Floats = np.sqrt(1 + np.maximum(excess, 0.0))
    return ratios


def _cusum(steps: Floats) -> Floats:
    """S_t = max(0, S_(t-1) + step_t) along the last axis: the rise of the running sum from its lowest point."""
    sums = steps.cumsum(axis=-1)
    rises: Floats = sums - np.minimum(np.minimum.accumulate(sums, axis=-1), 0.0)
    return rises
