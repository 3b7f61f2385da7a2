"""How high the best t statistic of a search would be by luck alone, given how alike its trials are.

With no edge, the trials' t statistics are jointly normal, with the correlations of their returns. Projecting each
trial's monthly returns on one set of standard normals is a draw from that distribution: the Gaussian multiplier
bootstrap of Chernozhukov, Chetverikov and Kato (2013). A month's normals never change, so trials of any dates, added at
any time, share their draws. A copy then adds nothing, and no trial can lower a draw's maximum.
"""

import math
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from threading import Thread

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.distributions import normal_cdf
from rdco_assets.core.units import Dates, Floats
from rdco_assets.validation.stats.sharpe import ROUNDING_NOISE

DRAWS = 20_000
CONFIDENCE = 0.95
# Trials that are projected at once, which bounds the memory.
_BATCH = 500
# No search of fewer than 10^20 trials has a critical value beyond it.
_WIDEST_Z = 10.0
_BISECTIONS = 45


@dataclass(frozen=True, eq=False)
class Draws:
    """For each draw, the highest projection over these trials. Minus infinity while there are none."""

    trial_ids: frozenset[str] = frozenset()
    maxima: Floats = field(default_factory=lambda: np.full(DRAWS, -np.inf))

    def including(self, trial_ids: Collection[str], dates: Dates, monthly_sums: Floats) -> "Draws":
        """`monthly_sums` are trials by the calendar months of `dates`. A trial without a row adds nothing."""
        months, bars = _months(dates)
        centred = monthly_sums - monthly_sums.sum(axis=1, keepdims=True) * (bars / bars.sum())
        lengths = np.linalg.norm(centred, axis=1)
        units = (centred[lengths > ROUNDING_NOISE] / lengths[lengths > ROUNDING_NOISE, None]).astype(np.float32)
        with ThreadPoolExecutor(2) as pool:
            maxima, normals = self.maxima, np.array(list(pool.map(_normals, months)))
        for first in range(0, len(units), _BATCH):
            maxima = np.maximum(maxima, (units[first : first + _BATCH] @ normals).max(axis=0))
        return Draws(self.trial_ids.union(trial_ids), maxima)


@dataclass(frozen=True, eq=False)
class Search:
    """`n` trials. Those that `draws` lacks count as independent of all others."""

    n: int
    draws: Draws = field(default_factory=Draws)

    def chance_under(self, z: float) -> float:
        """F(z), the chance that no worthless trial's t statistic is above z: share(M <= z) * Phi(z)^U."""
        share = int(np.searchsorted(self._sorted, z, side="right")) / DRAWS
        return share * normal_cdf(z) ** max(self.n - len(self.draws.trial_ids), 0)

    @cached_property
    def critical_z(self) -> float:
        """The least z at which F(z) reaches `CONFIDENCE`."""
        low, high = -_WIDEST_Z, _WIDEST_Z
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if self.chance_under(middle) >= CONFIDENCE else (middle, high)
        return high

    @cached_property
    def independent_trials(self) -> float:
        """How many independent trials would have the same critical value. It is at most `n`."""
        return min(float(self.n), math.log(CONFIDENCE) / math.log(normal_cdf(self.critical_z)))

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.draws.maxima)


def draw_ahead(dates: Dates) -> None:
    """Have another thread draw the normals that `Draws.including` will need for these dates. Returns at once."""
    months, _ = _months(dates)
    Thread(target=list, args=[map(_normals, months)]).start()


def _months(dates: Dates) -> tuple[list[int], NDArray[np.intp]]:
    """Their calendar months, numbered as `_normals` takes them, and the bars in each."""
    months, bars = np.unique(dates.astype("datetime64[M]").astype(np.int64), return_counts=True)
    return months.tolist(), bars


@lru_cache(maxsize=600)
def _normals(month: int) -> NDArray[np.float32]:
    """For a month counted from January 1970. Its seed is its number counted from the year 0."""
    return np.random.default_rng(12 * 1970 + month).standard_normal(DRAWS, dtype=np.float32)
