"""Picks a family's best cell on any subset of dates, as a researcher who had only those dates would."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.validation.residuals import Factors
from rdco_assets.validation.sharpe import ROUNDING_NOISE
from rdco_assets.validation.yardstick import Mask


@dataclass(frozen=True, eq=False)
class Selector:
    """`returns` are daily net returns, bars by cells."""

    returns: Floats
    factors: Factors

    @cached_property
    def _excess(self) -> Floats:
        return self.returns - self.factors.cash[:, None]

    @cached_property
    def _squares(self) -> Floats:
        return self._excess**2

    def ratios(self, rows: Mask) -> Floats:
        """Each cell's per-bar IR on these rows, with betas fitted on them alone. Minus infinity where it is flat."""
        factors, bars = self.factors, int(rows.sum())
        known = Factors(factors.cash[rows], factors.index[rows], factors.surface[rows])
        regressors = np.stack([known.index - known.cash, known.surface - known.cash])
        means = regressors.mean(axis=1)
        # One product gives every cell's betas, its covariances with the factors, and its mean.
        loadings = np.zeros((5, len(rows)))
        loadings[:, rows] = np.vstack([known.estimator, (regressors - means[:, None]) / bars, np.full(bars, 1 / bars)])
        sums = loadings @ self._excess
        betas, covariances, mean = sums[:2], sums[2:4], sums[4]
        mean_square = loadings[4] @ self._squares
        variance = mean_square - mean**2 - (betas * covariances).sum(axis=0)
        flat = variance <= ROUNDING_NOISE * mean_square + ROUNDING_NOISE**2
        return np.where(flat, -np.inf, (mean - means @ betas) / np.sqrt(np.where(flat, 1.0, variance)))

    def best(self, rows: Mask) -> int:
        """The column with the highest IR; the first, in a tie."""
        return int(self.ratios(rows).argmax())
