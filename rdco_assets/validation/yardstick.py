"""What every cell of a surface is measured against."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Dates, Floats
from rdco_assets.data.surface import Surface
from rdco_assets.engine.benchmarks import buy_and_hold
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.validation.residuals import Factors
from rdco_assets.validation.sharpe import annual_sharpe


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Over the scored dates: the factors, and the net returns of buying and holding the surface and the index."""

    dates: Dates
    factors: Factors
    surface_hold: Floats
    index_hold: Floats

    @classmethod
    def of(cls, surface: Surface, engine: EngineSettings) -> "Yardstick":
        scored = slice(surface.start, None)
        index = np.asarray(surface.market.benchmark.ffill().pct_change().fillna(0.0), dtype=np.float64)
        factors = Factors(surface.tape.cash_rate[scored], index[scored], surface.equal_weight_returns()[scored])
        holds = (buy_and_hold(tape, engine, surface.start).returns for tape in (surface.tape, surface.index_tape))
        return cls(surface.scored_dates, factors, *holds)

    def where(self, kept: NDArray[np.bool_]) -> "Yardstick":
        factors = Factors(self.factors.cash[kept], self.factors.index[kept], self.factors.surface[kept])
        return Yardstick(self.dates[kept], factors, self.surface_hold[kept], self.index_hold[kept])

    def sharpe(self, returns: Floats) -> float | None:
        """The annual Sharpe ratio of net returns over cash."""
        return annual_sharpe(returns - self.factors.cash)

    def relative_volatility(self, residuals: Floats) -> float | None:
        """The volatility of residual returns, as a share of the surface's own."""
        surface = float(self.factors.surface.std())
        return float(residuals.std()) / surface if surface > 0 else None


def beats(sharpe: float | None, *benchmarks: float | None) -> bool:
    """Whether a Sharpe ratio is above every benchmark's. A figure that cannot be computed loses."""
    return sharpe is not None and all(benchmark is not None and sharpe > benchmark for benchmark in benchmarks)
