"""Everything that a trial's tear sheet shows. All its series are of TRAIN, and all it has of the holdout is a word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rdco_assets.core.units import Dates, Floats, Mask
from rdco_assets.core.words import marked
from rdco_assets.report.trading_summary import TradingSummary
from rdco_assets.validation.diagnostics.answer import Answer
from rdco_assets.validation.diagnostics.comparison import Comparison
from rdco_assets.validation.diagnostics.evidence import Evidence
from rdco_assets.validation.diagnostics.performance import Performance
from rdco_assets.validation.diagnostics.steps import Steps
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio
from rdco_assets.validation.measure.measurement import Measurement


@dataclass(frozen=True, eq=False)
class Curve:
    """An account over the scored dates. `role` sets its colour. Its tax is not known if `tax_drag` is None."""

    name: str
    role: str
    returns: Floats
    tax_drag: float | None


@dataclass(frozen=True, eq=False)
class Backtest:
    """A trial that ran. It has no `trading` if its strategy no longer gives the same returns."""

    returns: Floats
    measurement: Measurement
    benchmarks: Benchmarks
    index_symbol: str
    steps: Steps
    step_rows: Sequence[tuple[str, ...]]
    trading: TradingSummary | None
    has_cycles: bool
    comparison_portfolio: ComparisonPortfolio | None = None
    regimes: Mapping[str, Mask] = field(default_factory=dict)

    @property
    def dates(self) -> Dates:
        return self.benchmarks.dates

    @property
    def excess_returns(self) -> Floats:
        return self.returns - self.benchmarks.factors.cash

    @cached_property
    def holds(self) -> list[Curve]:
        return hold_curves(self.benchmarks, self.index_symbol, self.comparison_portfolio)

    @cached_property
    def curves(self) -> list[Curve]:
        as_traded = [] if self.steps.as_traded is None else [Curve("As traded", "traded", self.steps.as_traded, None)]
        return [Curve("As judged", "trial", self.returns, self.measurement.tax_drag), *as_traded, *self.holds]

    def performance(self, curve: Curve) -> Performance:
        return Performance.of(curve.returns, self.benchmarks.factors.cash, self.dates)

    def after_tax_sharpe(self, curve: Curve) -> float | None:
        return (
            None if curve.tax_drag is None else self.benchmarks.after_tax_sharpe(Track(curve.returns, curve.tax_drag))
        )


@dataclass(frozen=True, eq=False)
class TearSheet:
    """`result` and `gate_report` are at today's N, on the TRAIN that it ran on. `why` is why a report holds it."""

    result: GateResult
    answer: Answer
    prior: str
    prior_strength: str
    mode: str
    synthetic: bool
    warnings: Sequence[str]
    gate_report: GateReport | None
    backtest: Backtest | None
    evidence: Evidence | None
    constituents: Comparison | None
    why: str = ""

    @property
    def name(self) -> str:
        return f"{self.result.named} on {marked(self.result.surface, self.synthetic)}"


def hold_curves(benchmarks: Benchmarks, index_symbol: str, portfolio: ComparisonPortfolio | None) -> list[Curve]:
    """Both buy-and-holds, which are one if the surface is the index alone, and any comparison portfolio."""
    surface, index = benchmarks.surface_hold, benchmarks.index_hold
    curves = [Curve(f"Buy and hold: {index_symbol}", "index", index.returns, index.tax_drag)]
    if not np.array_equal(surface.returns, index.returns):
        curves.insert(0, Curve("Buy and hold: the surface", "surface", surface.returns, surface.tax_drag))
    if portfolio and portfolio.track:
        curves.append(Curve(portfolio.label, "portfolio", portfolio.track.returns, portfolio.track.tax_drag))
    return curves
