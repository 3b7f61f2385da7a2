"""A user who tunes a rule on its own results, for the `tuned` world: each trial depends on how the last ones did."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from rdco_assets.core.trial import Trial
from rdco_assets.validation.measure.measurement import ScoredTrial

HALF_MONTHS = 24
SOURCE = """
from dataclasses import dataclass

import numpy as np

from rdco_assets import Metadata, Strategy, indicators


@dataclass(frozen=True)
class Tuned(Strategy):
    stay_out: int = 0  # A bit for each half month of the year.
    stay_in: int = 0

    metadata = Metadata(family="trend", name="tuned", economic_prior="Trends have seasons.", prior_strength="high")
    param_space = {"stay_out": [0], "stay_in": [0]}

    def weights(self, market):
        half = np.asarray(2 * (market.dates.month - 1) + (market.dates.day > 15))[:, None]
        rising = indicators.trailing_return(market, 63) > 0
        kept_out, kept_in = (bits >> half & 1 == 1 for bits in (self.stay_out, self.stay_in))
        return indicators.equal_slots(market, rising & ~kept_out | kept_in)
"""


def tuned_trials(start: Trial, sweep: Callable[[Trial], ScoredTrial]) -> Iterator[ScoredTrial]:
    """48 trials of `SOURCE`. Each half month is tried always out and always in, and a change stays if the IR rises."""
    best, best_ir = start.candidate.params, -math.inf
    for half in range(HALF_MONTHS):
        for params in [{**best, name: int(best[name] or 0) | 1 << half} for name in ("stay_out", "stay_in")]:
            yield (scored := sweep(replace(start, candidate=replace(start.candidate, params=params))))
            if (ir := scored.measurement.ir) is not None and ir > best_ir:
                best, best_ir = params, ir
