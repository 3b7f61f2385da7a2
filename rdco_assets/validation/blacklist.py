"""A holdout FAIL is permanent, for the candidate and for whatever is close to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.trial import Candidate, Param
from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.discovery.neighbourhood import is_neighbour


@dataclass(frozen=True, eq=False)
class Residuals:
    """A candidate's residual returns on TRAIN."""

    dates: Dates
    values: Floats

    def correlation(self, other: "Residuals") -> float | None:
        """Over the dates that both have, if they make a year and both vary."""
        _, mine, theirs = np.intersect1d(self.dates, other.dates, assume_unique=True, return_indices=True)
        one, two = self.values[mine], other.values[theirs]
        if len(one) < BARS_PER_YEAR or one.std() == 0 or two.std() == 0:
            return None
        return float(np.corrcoef(one, two)[0, 1])


@dataclass(frozen=True, eq=False)
class Failure:
    """A candidate that failed the holdout, and the grid that it came from."""

    candidate: Candidate
    grid: Mapping[str, Sequence[Param]]
    residuals: Residuals | None


def blacklisting(
    candidate: Candidate, residuals: Residuals | None, failures: Sequence[Failure], clone_correlation: float
) -> str | None:
    """Why a candidate is blacklisted, if it is. Without `residuals`, clones under another name are not looked for."""
    if any(failure.candidate.id == candidate.id for failure in failures):
        return "It failed the holdout, and a FAIL is permanent."
    for failure in failures:
        failed = f"{failure.candidate.label}, which failed the holdout"
        if is_neighbour(candidate, failure.candidate, failure.grid):
            return f"It is within one grid step of {failed}."
        correlation = residuals.correlation(failure.residuals) if residuals and failure.residuals else None
        if correlation is not None and correlation >= clone_correlation:
            return f"Its residual returns correlate {correlation:.2f} with those of {failed}."
    return None
