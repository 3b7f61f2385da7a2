"""Decides whether a mandate's paper results qualify it for Kelly sizing, and at what multiple."""

import math
from dataclasses import dataclass, replace

from rdco_assets.core.units import Floats
from rdco_assets.core.words import counted
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.monitor.drift import measure_drift
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.validation.stats.sharpe import effective_bars, moments, probabilistic_sharpe


@dataclass(frozen=True)
class PaperCalibration:
    """`kelly` is the full-Kelly multiple of the mandate's weights, or None while it is not earned."""

    kelly: float | None
    psr: float | None
    reason: str


def calibrate_on_paper(
    bands: DriftBands,
    signal_returns: Floats,
    factors: Factors,
    fills: int,
    settings: DriftSettings,
    earned: bool = False,
) -> PaperCalibration:
    """Judges a mandate's sessions on paper. The backtest's edge can lower the result, and never raises it.

        kelly = min(paper edge - its standard error, backtest's edge) / variance of the signal returns

    The edge is the mean residual, so beta earns nothing. The variance is the whole of it, since nothing is hedged.
    Once `earned`, Kelly is not held to the PSR again: it lasts until drift trips or no edge is left.
    """
    if measure_drift(bands, signal_returns, factors).tripped_at is not None:
        return PaperCalibration(None, None, "The drift alarm has tripped, which revokes Kelly.")
    if len(signal_returns) < settings.kelly_bars or fills < settings.kelly_fills:
        has = f"{counted(len(signal_returns), 'session')} and {counted(fills, 'fill')}"
        return PaperCalibration(
            None, None, f"It has {has}; Kelly needs {settings.kelly_bars} and {settings.kelly_fills}."
        )
    residuals = bands.residuals(signal_returns, factors)
    found, bars = moments(residuals), effective_bars(residuals)
    if found is None or moments(signal_returns) is None:
        return PaperCalibration(None, None, "Its paper returns do not vary, so no edge can be measured.")
    psr = probabilistic_sharpe(replace(found, bars=bars))
    if psr < settings.kelly_psr and not earned:
        return PaperCalibration(None, psr, f"Its paper PSR is {psr:.3f}; Kelly needs {settings.kelly_psr:g}.")
    edge = min(float(residuals.mean() - residuals.std(ddof=1) / math.sqrt(bars)), bands.edge)
    if edge <= 0:
        return PaperCalibration(None, psr, "No edge is left once the backtest and the paper's error are allowed for.")
    return PaperCalibration(edge / float(signal_returns.var(ddof=1)), psr, f"Earned, at a paper PSR of {psr:.3f}.")
