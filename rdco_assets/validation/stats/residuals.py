"""Residual returns: what is left of a strategy once cash, the broad index and its own surface are taken out.

    r - cash = alpha + beta_index * (index - cash) + beta_surface * (surface - cash) + noise

This is Jensen's (1968) regression with a second factor. All returns are daily fractions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE

# The surface coincides with the index when the index explains all but this share of its volatility. It is above the
# rounding of prices kept in single precision, and far below the tracking error between two funds.
COINCIDENCE = 1e-4


@dataclass(frozen=True, eq=False)
class Factors:
    """Daily returns over the scored bars. `index` and `surface` are total returns, not yet over cash."""

    cash: Floats
    index: Floats
    surface: Floats

    def __post_init__(self) -> None:
        if self.cash.ndim != 1 or not self.cash.shape == self.index.shape == self.surface.shape:
            raise ValueError("cash, index and surface must each hold one return for each of the same bars.")

    @cached_property
    def over_cash(self) -> tuple[Floats, Floats]:
        """The index's and the surface's returns over cash."""
        return self.index - self.cash, self.surface - self.cash

    @cached_property
    def surface_deviation(self) -> float:
        return float(self.surface.std())

    @cached_property
    def estimator(self) -> Floats:
        """The two rows that turn returns over cash into betas. They are worked out once for a whole surface."""
        if len(self.cash) == 0:
            return np.zeros((2, 0))
        index, surface = self.over_cash
        index, surface = index - index.mean(), surface - surface.mean()
        on_index = _slope_weights(index, ROUNDING_NOISE)
        overlap = on_index @ surface
        on_surface = _slope_weights(surface - overlap * index, ROUNDING_NOISE + COINCIDENCE * float(surface.std()))
        return np.stack([on_index - overlap * on_surface, on_surface])


@dataclass(frozen=True)
class Betas:
    """A strategy's exposure to each factor."""

    index: float
    surface: float


def fit_betas(returns: Floats, factors: Factors) -> Betas:
    """Ordinary least squares, with an intercept, of returns over cash on the two factors over cash.

    A surface that coincides with the index, and a factor that is constant, get a beta of 0.
    """
    index, surface = factors.estimator @ _over_cash(returns, factors)
    return Betas(float(index), float(surface))


def residual_returns(returns: Floats, factors: Factors, betas: Betas) -> Floats:
    """Returns over cash, less what `betas` earn from the factors. The intercept stays in: it is the edge."""
    index, surface = factors.over_cash
    return _over_cash(returns, factors) - (betas.index * index + betas.surface * surface)


def _over_cash(returns: Floats, factors: Factors) -> Floats:
    if returns.shape != factors.cash.shape:
        raise ValueError(f"returns must cover the factors' {len(factors.cash)} bars, not have shape {returns.shape}.")
    return returns - factors.cash


def _slope_weights(centred: Floats, least_deviation: float) -> Floats:
    """The weights whose product with a series is its slope on `centred`; zeros if `centred` hardly varies."""
    if centred.std() <= least_deviation:
        return np.zeros_like(centred)
    return centred / float(centred @ centred)
