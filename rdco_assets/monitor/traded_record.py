"""Pairs an as-traded backtest with its factor returns, and summarises it."""

from dataclasses import dataclass

import numpy as np

from rdco_assets.core.figures import spell_percent, spell_sharpe
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.core.words import counted
from rdco_assets.execution.as_traded import AsTraded
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.monitor.drift import fit_bands
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.validation.stats.sharpe import annual_sharpe, max_drawdown

MOST_BOUNDS_NAMED = 3
_BOUNDS = {
    "weight": "the signal's weight",
    "volatility": "the volatility target",
    "risk": "the risk to the stop",
    "unit": "a thesis's unit",
    "overlay": "the overlay",
    "name": "the cap on a name",
    "cluster": "the cap on a correlation cluster",
    "heat": "the cap on heat",
}


@dataclass(frozen=True, eq=False)
class TradedRecord:
    traded: AsTraded
    factors: Factors

    def bands(self, settings: DriftSettings) -> DriftBands | None:
        return fit_bands(self.traded.signal_returns, self.factors, settings)

    @property
    def summary(self) -> str:
        traded = self.traded
        growth, cash = (np.prod(1 + r) ** (BARS_PER_YEAR / len(r)) - 1 for r in (traded.returns, self.factors.cash))
        sharpe = spell_sharpe(annual_sharpe(traded.returns - self.factors.cash), len(traded.fills))
        bounds = [
            f"{_BOUNDS.get(bound, bound)} ({count / sum(traded.bounds.values()):.0%})"
            for bound, count in list(traded.bounds.items())[:MOST_BOUNDS_NAMED]
            if count / sum(traded.bounds.values()) > 0.005
        ]
        return (
            f"Sized and managed as it would be traded, on TRAIN it grows {growth:.1%} a year against {cash:.1%} for "
            f"cash, with a Sharpe of {sharpe} and a worst fall of {spell_percent(abs(max_drawdown(traded.returns)))}. "
            f"It is {traded.exposure.mean():.0%} invested on average, with {counted(len(traded.fills), 'fill')}, "
            f"{counted(traded.causes.get('stop', 0), 'stop')} and {counted(traded.halts, 'halt')}."
            + (f" Its size is set by {', '.join(bounds)}." if bounds else "")
        )
