"""Each variant of a file against its factors, on the dates that it has."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data.readers.backtests import Backtests
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.stats.residuals import COINCIDENCE
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE, annual, annual_sharpe, effective_bars, moments


@dataclass(frozen=True)
class VariantMeasurement(Measurement):
    """`fills` counts the periods in which it moved. `precision` is what is left of T - 1 once betas are estimated."""

    periods_a_year: float = BARS_PER_YEAR
    loadings: tuple[float, ...] = ()
    benchmark_sharpe: float | None = None
    precision: float = 1.0

    @property
    def per_year(self) -> float:
        return self.periods_a_year

    @property
    def cautious(self) -> "VariantMeasurement":
        """As Gate 1 takes it. A short or sparse record would otherwise pass too often.

        Positive skewness earns no credit, since a few lucky periods give a high mean and a high skewness together. And
        the betas' own error is allowed for, which matters with several factors on a few years of months.
        """
        bars = 1 + (self.effective_bars - 1) * self.precision
        return replace(self, skewness=min(self.skewness, 0.0), effective_bars=bars)


@dataclass(frozen=True, eq=False)
class _Regression:
    """On the factors, over one set of dates."""

    factors: Floats
    estimator: Floats
    precision: float
    benchmark_sharpe: float | None

    @classmethod
    def of(cls, factors: Floats, per_year: float, packed_dates: bytes) -> "_Regression":
        """`factors` are dates by factors. One that the others all but explain gets no beta of its own."""
        factors = factors[np.frombuffer(packed_dates, np.bool_)]
        bars, count = factors.shape
        if not (bars > 1 and count):
            return cls(factors, np.zeros((count, bars)), 1.0, None)
        estimator = np.linalg.pinv(factors - (means := factors.mean(axis=0)), rcond=COINCIDENCE)
        # The intercept's variance is 1 + T |means @ estimator|^2 times that of a plain mean.
        inflation = 1 + bars * float(((means @ estimator) ** 2).sum())
        precision = max(bars - 1 - count, 0) / (bars - 1) / inflation
        return cls(factors, estimator, precision, annual_sharpe(factors[:, 0], per_year))


def measure_variants(backtests: Backtests) -> tuple[list[VariantMeasurement], Floats]:
    """Their figures, and their residual returns as variants by dates, with 0 where one has no return."""
    per_year, residuals, measured = backtests.per_year, np.zeros(backtests.returns.shape), []
    factors = np.array(list(backtests.factors.values())).reshape(-1, len(backtests.dates)).T
    regression_on = lru_cache(maxsize=16)(partial(_Regression.of, factors, per_year))
    for name, returns, row in zip(backtests.names, backtests.returns, residuals, strict=True):
        regression = regression_on((has := np.isfinite(returns)).tobytes())
        excess = (returns - backtests.cash)[has]
        betas = regression.estimator @ excess
        own = excess - regression.factors @ betas
        found = VariantMeasurement(
            name,
            "ok",
            bars=len(own),
            fills=int(((np.abs(excess) > ROUNDING_NOISE) & (returns[has] != 0)).sum()),
            sharpe=annual_sharpe(excess, per_year),
            periods_a_year=per_year,
            loadings=tuple(betas.tolist()),
            benchmark_sharpe=regression.benchmark_sharpe,
            precision=regression.precision,
        )
        if found.sharpe is not None and regression.precision > 0 and (shape := moments(own)):
            row[has], ir = own, annual(shape.sharpe, per_year)
            found = replace(
                found, ir=ir, skewness=shape.skewness, kurtosis=shape.kurtosis, effective_bars=effective_bars(own)
            )
        measured.append(found)
    return measured, residuals
