"""Picks a family's best cell on any subset of dates, as a researcher who had only those dates would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.units import Floats, Mask
from rdco_assets.validation.stats.residuals import COINCIDENCE, Factors
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE


@dataclass(frozen=True, eq=False)
class Selector:
    """`cells` has each cell's daily net returns. `subsets` are subsets by bars, true for the bars that are in one."""

    cells: Sequence[Floats] | Floats
    factors: Factors

    def ratios(self, subsets: Mask) -> Floats:
        """Subsets by cells: the per-bar IR, with betas fitted on that subset alone. Minus infinity where it is flat.

        Subsets are made of long runs of bars, so a series is summed once over each run, and then run by run.
        """
        runs = np.flatnonzero(np.append(True, (subsets[:, 1:] != subsets[:, :-1]).any(axis=0)))
        shares = subsets[:, runs] / subsets.sum(axis=1, keepdims=True)

        def means(*series: Floats) -> Floats:
            found: Floats = np.stack([np.add.reduceat(values, runs) for values in series]) @ shares.T
            return found

        index_level, surface_level = (float(factor.mean()) for factor in self.factors.over_cash)
        index, surface = self.factors.over_cash[0] - index_level, self.factors.over_cash[1] - surface_level
        index_mean, surface_mean, index_square, product, surface_square = means(
            index, surface, index * index, index * surface, surface * surface
        )
        index_variance, surface_variance = _variance(index_mean, index_square), _variance(surface_mean, surface_square)
        # The second regressor is the surface's own part: what the index leaves of it, as in `Factors.estimator`.
        overlap = _slope(product - index_mean * surface_mean, index_variance)
        own_variance = surface_variance - overlap**2 * index_variance
        own_variance *= own_variance > (ROUNDING_NOISE + COINCIDENCE * np.sqrt(surface_variance)) ** 2

        excesses = (returns - self.factors.cash for returns in self.cells)
        mean, square, with_index, with_surface = np.stack(
            [means(excess, excess * excess, excess * index, excess * surface) for excess in excesses], axis=1
        )
        index_covariance = with_index - mean * index_mean
        own_covariance = with_surface - mean * surface_mean - overlap * index_covariance
        on_index, on_own = _slope(index_covariance, index_variance), _slope(own_covariance, own_variance)
        variance = _variance(mean, square, explained=on_index * index_covariance + on_own * own_covariance)
        index_mean, surface_mean = index_mean + index_level, surface_mean + surface_level
        alpha = mean - on_index * index_mean - on_own * (surface_mean - overlap * index_mean)
        return np.where(variance > 0, _slope(alpha, np.sqrt(variance)), -np.inf).T

    def best(self, subsets: Mask) -> NDArray[np.intp]:
        """For each subset, the cell with the highest IR; the first, in a tie."""
        ratios = self.ratios(subsets)
        winners: NDArray[np.intp] = (ratios >= ratios.max(axis=1, keepdims=True) - ROUNDING_NOISE).argmax(axis=1)
        return winners


def _variance(mean: Floats, mean_square: Floats, explained: Floats | float = 0.0) -> Floats:
    """Zero where no more is left than the noise of the subtraction and of the returns themselves."""
    variance = mean_square - mean**2 - explained
    return np.where(variance > ROUNDING_NOISE * mean_square + ROUNDING_NOISE**2, variance, 0.0)


def _slope(covariance: Floats, variance: Floats) -> Floats:
    """Zero on a regressor that does not vary."""
    return covariance / np.where(variance > 0, variance, np.inf)
