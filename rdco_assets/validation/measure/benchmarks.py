"""What every cell of a surface is measured against."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats, Mask
from rdco_assets.data.surface import Surface
from rdco_assets.engine.benchmarks import buy_and_hold
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import Backtest
from rdco_assets.engine.tax import cash_drag
from rdco_assets.validation.stats.residuals import Factors, fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import annual_sharpe

# Sharpe ratios this close differ by rounding alone.
TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Track:
    """An account's daily returns after costs, and the growth a year that tax takes from them."""

    returns: Floats
    tax_drag: float

    @classmethod
    def of(cls, backtest: Backtest) -> "Track":
        return cls(backtest.returns, backtest.tax_drag)

    def where(self, kept: Mask) -> "Track":
        return Track(self.returns[kept], self.tax_drag)


_known: "WeakKeyDictionary[Surface, dict[str, Benchmarks]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Benchmarks:
    """Over the scored dates: the factors, buying and holding the surface and the index, and the tax drag on cash."""

    dates: Dates
    factors: Factors
    surface_hold: Track
    index_hold: Track
    cash_drag: float
    # A thesis may tie the buy-and-hold of its own symbols.
    may_tie: bool = False
    per_year: float = BARS_PER_YEAR

    @classmethod
    def of(cls, surface: Surface, engine: EngineSettings) -> "Benchmarks":
        """They are worked out once for each surface, as a wide one's take longer than several cells."""
        known = _known.setdefault(surface, {})
        if (key := engine.model_dump_json()) not in known:
            known[key] = cls._worked_out(surface, engine)
        return known[key]

    @classmethod
    def _worked_out(cls, surface: Surface, engine: EngineSettings) -> "Benchmarks":
        scored = slice(surface.start, None)
        index = index_returns(surface)
        return cls(
            dates=surface.scored_dates,
            factors=Factors(surface.tape.cash_rate[scored], index[scored], surface.equal_weight_returns()[scored]),
            surface_hold=Track.of(buy_and_hold(surface.tape, engine, surface.start)),
            index_hold=Track.of(buy_and_hold(surface.index_tape, engine, surface.start)),
            cash_drag=cash_drag(surface.tape, engine, surface.start),
        )

    def where(self, kept: Mask) -> "Benchmarks":
        factors = Factors(self.factors.cash[kept], self.factors.index[kept], self.factors.surface[kept])
        surface, index = self.surface_hold.where(kept), self.index_hold.where(kept)
        return replace(self, dates=self.dates[kept], factors=factors, surface_hold=surface, index_hold=index)

    def sharpe(self, returns: Floats) -> float | None:
        """The annual Sharpe ratio of net returns over cash."""
        return annual_sharpe(returns - self.factors.cash, self.per_year)

    def after_tax(self, track: Track) -> Floats:
        """The tax drag, less that on cash, comes out of the mean. Volatility stays as it was before tax."""
        return track.returns - (track.tax_drag - self.cash_drag) / self.per_year

    def after_tax_sharpe(self, track: Track) -> float | None:
        return self.sharpe(self.after_tax(track))

    @cached_property
    def hold_sharpes(self) -> tuple[float | None, float | None]:
        """The after-tax Sharpe ratios of the surface's buy-and-hold and of the index's."""
        return self.after_tax_sharpe(self.surface_hold), self.after_tax_sharpe(self.index_hold)

    @property
    def best_hold(self) -> float | None:
        """The higher of the two, or None if either cannot be computed."""
        surface, index = self.hold_sharpes
        return None if surface is None or index is None else max(surface, index)

    def is_beaten_by(self, after_tax_sharpe: float | None) -> bool:
        """Whether it is above both buy-and-holds'. A figure that cannot be computed loses."""
        surface, index = self.hold_sharpes
        if after_tax_sharpe is None or surface is None or index is None:
            return False
        return after_tax_sharpe > max(index, surface - TIE * self.may_tie)

    def relative_volatility(self, residuals: Floats) -> float | None:
        """The volatility of residual returns, as a share of the surface's own."""
        surface = self.factors.surface_deviation
        return float(residuals.std()) / surface if surface > 0 else None


def own_residuals(returns: Floats, benchmarks: Benchmarks) -> Floats:
    """Residual returns, with betas fitted on these same dates."""
    return residual_returns(returns, benchmarks.factors, fit_betas(returns, benchmarks.factors))


def index_returns(surface: Surface) -> Floats:
    """The broad index's total return on each of the surface's bars."""
    return np.asarray(surface.market.benchmark.ffill().pct_change().fillna(0.0), dtype=np.float64)


def within(dates: Dates, spans: Iterable[tuple[date, date]]) -> Mask:
    """Marks the dates that lie in any of the spans, ends included."""
    inside = np.zeros(len(dates), dtype=np.bool_)
    for first, last in spans:
        inside |= (dates >= np.datetime64(first)) & (dates <= np.datetime64(last))
    return inside
