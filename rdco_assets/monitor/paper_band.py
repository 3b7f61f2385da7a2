"""A mandate's paper result beside what its backtest led one to expect."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from rdco_assets.core.units import Floats
from rdco_assets.core.words import counted

# A normal variable is within this many standard deviations of its mean 19 times in 20.
USUAL_DEVIATIONS = 1.96
EDGE = (
    "A strategy's edge is its return at full size, less what cash and its exposure to the market explain, so "
    "staying out of a fall counts too. The usual range would hold 19 in 20 results if the backtest were right."
)


@dataclass(frozen=True, eq=False)
class PaperBand:
    """Sums of residual returns, as in `Drift`, for each of `days`. `deviation` is that of one day on TRAIN."""

    mandate: str
    days: Sequence[date]
    cumulative: Floats
    expected: Floats
    floor: Floats
    deviation: float
    tripped: bool

    @property
    def usual_range(self) -> tuple[Floats, Floats]:
        """expected ± 1.96 · deviation · √sessions, which takes the days to be independent."""
        reach = USUAL_DEVIATIONS * self.deviation * np.sqrt(np.arange(1, len(self.days) + 1))
        return self.expected - reach, self.expected + reach

    @property
    def sentence(self) -> str:
        low, high = (edge[-1] for edge in self.usual_range)
        result = self.cumulative[-1]
        place = "below" if result < low else "above" if result > high else "within"
        alarm = "The drift alarm has tripped." if self.tripped else f"The drift alarm is at {self.floor[-1]:+z.1%}."
        return (
            f"Its edge over {counted(len(self.days), 'session')} is {result:+z.1%}, {place} its backtest's usual "
            f"range of {low:+z.1%} to {high:+z.1%}. {alarm}"
        )
