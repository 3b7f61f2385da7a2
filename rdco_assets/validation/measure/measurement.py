"""The figures of one trial that do not depend on N, and so are worked out once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data.surface import Surface
from rdco_assets.engine.simulate import Backtest
from rdco_assets.strategy.null_tests import NullResult
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.residuals import Betas, fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import Moments, annual, annual_growth, effective_bars, max_drawdown, moments

Status = Literal["ok", "crashed", "lookahead"]


@dataclass(frozen=True)
class Measurement:
    """A row of `sweep_results`, where the columns are described. Figures that cannot be computed are None."""

    trial_id: str
    status: Status
    fault: str | None = None
    retry: bool = False
    null_claim: str | None = None
    null_statistic: float | None = None
    null_p_value: float | None = None
    null_holds: bool = False
    bars: int = 0
    fills: int = 0
    turnover: float | None = None
    exposure: float | None = None
    growth: float | None = None
    max_drawdown: float | None = None
    sharpe: float | None = None
    tax_drag: float | None = None
    after_tax_sharpe: float | None = None
    beta_index: float = 0.0
    beta_surface: float = 0.0
    relative_volatility: float | None = None
    ir: float | None = None
    skewness: float = 0.0
    kurtosis: float = 3.0
    effective_bars: float = 0.0
    screening: str | None = None
    null_is_own: bool = False

    def is_outdated(self, surface: Surface) -> bool:
        """Whether it was computed while other bars counted as tradable. A crash or a leak stands regardless."""
        return self.status == "ok" and self.screening != surface.screening

    @property
    def per_year(self) -> float:
        """The bars in a year, by which its ratios are annual."""
        return BARS_PER_YEAR

    @property
    def betas(self) -> Betas:
        return Betas(self.beta_index, self.beta_surface)

    @property
    def moments(self) -> Moments | None:
        """Of the residual returns, with the effective number of bars in place of their count."""
        if self.ir is None or self.effective_bars <= 1:
            return None
        return Moments(self.ir / annual(1.0, self.per_year), self.skewness, self.kurtosis, self.effective_bars)

    def residuals(self, returns: Floats, benchmarks: Benchmarks) -> Floats:
        return residual_returns(returns, benchmarks.factors, self.betas)


def measure(trial_id: str, backtest: Backtest, null: NullResult, benchmarks: Benchmarks) -> Measurement:
    returns = backtest.returns
    betas = fit_betas(returns, benchmarks.factors)
    residuals = residual_returns(returns, benchmarks.factors, betas)
    measured = Measurement(
        trial_id,
        "ok",
        null_claim=null.claim,
        null_statistic=null.statistic,
        null_p_value=null.p_value,
        null_holds=null.holds,
        bars=len(returns),
        fills=backtest.fills,
        turnover=backtest.turnover,
        exposure=backtest.exposure,
        growth=annual_growth(returns),
        max_drawdown=max_drawdown(returns),
        sharpe=benchmarks.sharpe(returns),
        tax_drag=backtest.tax_drag,
        after_tax_sharpe=benchmarks.after_tax_sharpe(Track.of(backtest)),
        beta_index=betas.index,
        beta_surface=betas.surface,
        relative_volatility=benchmarks.relative_volatility(residuals),
    )
    shape = moments(residuals)
    if shape is None:
        return measured
    return replace(
        measured,
        ir=annual(shape.sharpe),
        skewness=shape.skewness,
        kurtosis=shape.kurtosis,
        effective_bars=effective_bars(residuals),
    )


@dataclass(frozen=True, eq=False)
class ScoredTrial:
    """`source` has its `returns`, or gives them by its id, so that thousands of trials' need not be in memory."""

    trial: Trial
    family: str
    prior_strength: str
    mode: str
    measurement: Measurement
    source: Floats | Callable[[str], Floats]

    @property
    def returns(self) -> Floats:
        """Daily and net. They are empty if it did not run."""
        return self.source(self.trial.id) if callable(self.source) else self.source

    @property
    def track(self) -> Track:
        return Track(self.returns, self.measurement.tax_drag or 0.0)

    @property
    def candidate(self) -> Candidate:
        return self.trial.candidate
