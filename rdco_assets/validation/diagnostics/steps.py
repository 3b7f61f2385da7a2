"""One trial's figures at each step from a paper's backtest to the one that would be traded. None of it is gated."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum

from rdco_assets.core.units import Floats
from rdco_assets.engine.settings import EngineSettings, TaxSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.stats.sharpe import annual_growth, max_drawdown


class Step(StrEnum):
    """In order. `COSTS` is the judged backtest, and both later steps start from it."""

    SAME_CLOSE = "same_close"
    NEXT_OPEN = "next_open"
    LIMIT_ORDERS = "limit_orders"
    COSTS = "costs"
    TAX = "tax"
    AS_TRADED = "as_traded"


@dataclass(frozen=True)
class Figures:
    """Compound growth a year, the annual Sharpe ratio over cash, and the deepest fall, from -1 to 0."""

    growth: float
    sharpe: float | None
    max_drawdown: float

    @classmethod
    def of(cls, returns: Floats, benchmarks: Benchmarks) -> "Figures":
        return cls(annual_growth(returns), benchmarks.sharpe(returns), max_drawdown(returns))

    @classmethod
    def judged(cls, found: Measurement) -> "Figures":
        return cls(found.growth or 0.0, found.sharpe, found.max_drawdown or 0.0)

    @classmethod
    def after_tax(cls, found: Measurement) -> "Figures":
        """Tax changes no daily return, so the drawdown stays as it was."""
        judged = cls.judged(found)
        return replace(judged, growth=judged.growth - (found.tax_drag or 0.0), sharpe=found.after_tax_sharpe)


@dataclass(frozen=True)
class Steps:
    """`figures` has the steps that apply, in order, over the dates `first` to `last`. `fills` are the judged ones.

    `as_traded` has that step's daily returns, if it was run.
    """

    first: date
    last: date
    fills: int
    figures: Mapping[Step, Figures]
    notes: tuple[str, ...]
    as_traded: Floats | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, judged: Measurement, returns: Mapping[Step, Floats], benchmarks: Benchmarks, notes: tuple[str, ...]
    ) -> "Steps":
        """`returns` are those of the steps that the judged measurement does not give."""
        found = {step: Figures.of(daily, benchmarks) for step, daily in returns.items()}
        found |= {Step.COSTS: Figures.judged(judged), Step.TAX: Figures.after_tax(judged)}
        ordered = {step: found[step] for step in Step if step in found}
        first, last = benchmarks.dates[[0, -1]].tolist()
        return cls(first, last, judged.fills, ordered, notes, returns.get(Step.AS_TRADED))

    def change(self, step: Step) -> float | None:
        """Its growth less that of the step that it starts from, or None if there is no such step."""
        earlier = dict(zip(list(Step)[1:], Step, strict=False)) | {Step.AS_TRADED: Step.COSTS}
        if step not in earlier or earlier[step] not in self.figures:
            return None
        return self.figures[step].growth - self.figures[earlier[step]].growth


def without_costs(engine: EngineSettings) -> EngineSettings:
    """The settings of `Step.LIMIT_ORDERS`."""
    free = {"cost_bps": 0.0, "delisting_haircut": 0.0, "tax": TaxSettings(account="tax-free")}
    return engine.model_copy(update=free)
