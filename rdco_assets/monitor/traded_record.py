"""Pairs an as-traded backtest with the judged one and its factor returns, and summarises it."""

from dataclasses import dataclass

from rdco_assets.core.figures import spell_percent, spell_sharpe
from rdco_assets.core.words import counted
from rdco_assets.engine.simulate import Backtest
from rdco_assets.execution.as_traded import AsTraded
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.monitor.drift import fit_bands
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.sizing.book import Bound, SizingMethod
from rdco_assets.sizing.targets import LIMITS
from rdco_assets.sizing.words import whole_dollars
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.validation.stats.sharpe import annual_growth, annual_sharpe, max_drawdown

MOST_BOUNDS_NAMED = 3
_BOUNDS: dict[Bound, str] = LIMITS | {
    "weight": "the signal's weight",
    "risk": "the risk to the stop",
    "unit": "a thesis's unit",
}


@dataclass(frozen=True, eq=False)
class TradedRecord:
    """With no `capital`, it had the whole account."""

    traded: AsTraded
    factors: Factors
    judged: Backtest
    method: SizingMethod
    capital: float | None

    def bands(self, settings: DriftSettings) -> DriftBands | None:
        return fit_bands(self.traded.signal_returns, self.factors, settings)

    @property
    def summary(self) -> str:
        traded, capital = self.traded, f" with {whole_dollars(self.capital)} of capital" if self.capital else ""
        growth, judged, cash = map(annual_growth, (traded.returns, self.judged.returns, self.factors.cash))
        sharpe = spell_sharpe(annual_sharpe(traded.returns - self.factors.cash), len(traded.fills))
        return (
            f"{'Following its weights' if self.method == 'follow' else 'Managed with stops and caps'}{capital}, on "
            f"TRAIN it grows {growth:.1%} a year against {judged:.1%} as judged and {cash:.1%} for cash, with a Sharpe "
            f"of {sharpe} and a worst fall of {spell_percent(abs(max_drawdown(traded.returns)))}. It is "
            f"{traded.exposure.mean():.0%} invested on average, with {counted(len(traded.fills), 'fill')}. "
            f"{self.constraints}"
        )

    @property
    def constraints(self) -> str:
        """What departed from the judged weights, and how often."""
        traded = self.traded
        if self.method == "follow":
            found = [
                f"{LIMITS[bound]} binds on {counted(days, 'day')} ({_share(days / len(traded.returns))})"
                for bound, days in traded.bounds.items()
            ]
            found += [f"the kill switch fires {counted(traded.halts, 'time')}"] * bool(traded.halts)
            return f"Of TRAIN's {len(traded.returns):,} days, {', '.join(found)}." if found else "No limit binds."
        bounds = [
            f"{_BOUNDS.get(bound, bound)} ({count / sum(traded.bounds.values()):.0%})"
            for bound, count in list(traded.bounds.items())[:MOST_BOUNDS_NAMED]
            if count / sum(traded.bounds.values()) > 0.005
        ]
        events = f"It has {counted(traded.causes.get('stop', 0), 'stop')} and {counted(traded.halts, 'halt')}."
        return events + (f" Its size is set by {', '.join(bounds)}." if bounds else "")


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
