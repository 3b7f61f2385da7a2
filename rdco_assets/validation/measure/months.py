"""A surface's trials month by month: what the gates and pages need of all of them, from one pass over their returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.walk_forward_steps import month_starts
from rdco_assets.validation.stats.bootstrap import superior_ability

# The mean length of a resampled run.
BLOCK_MONTHS = 3


@dataclass(frozen=True, eq=False)
class Months:
    """Trials by calendar months: the factor by which each grew, and the sum of its residual returns.

    `bars` is how many each month has.
    """

    trial_ids: Sequence[str]
    bars: Floats
    growth: Floats
    residuals: Floats

    @classmethod
    def of(cls, trials: Sequence[ScoredTrial], benchmarks: Benchmarks) -> "Months":
        starts = month_starts(benchmarks.dates)
        growth, residuals = np.empty((2, len(trials), len(starts)))
        for row, scored in enumerate(trials):
            growth[row] = np.multiply.reduceat(1 + (returns := scored.returns), starts)
            residuals[row] = np.add.reduceat(scored.measurement.residuals(returns, benchmarks), starts)
        bars = np.diff(starts, append=len(benchmarks.dates)).astype(np.float64)
        return cls([scored.trial.id for scored in trials], bars, growth, residuals)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.trial_ids)}

    @cached_property
    def spa_p_value(self) -> float | None:
        """Of "no trial has a positive mean residual return".

        Unlike DSR it allows for how alike the trials are, but it counts only those that it is given.
        """
        varying = self.residuals[np.ptp(self.residuals, axis=1) > 0]
        return superior_ability(varying.T, BLOCK_MONTHS) if len(varying) else None
