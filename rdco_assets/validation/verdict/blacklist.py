"""A holdout FAIL is permanent, for the candidate and for whatever is close to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from rdco_assets.core.trial import Candidate, Param
from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.discovery.neighbourhood import is_neighbour


@dataclass(frozen=True, eq=False)
class Residuals:
    """A candidate's residual returns on TRAIN, and for an ensemble its constituents' too, by candidate id."""

    dates: Dates
    values: Floats
    constituents: Mapping[str, "Residuals"] = field(default_factory=dict)

    @classmethod
    def gathered(cls, candidate: Candidate, kept: Mapping[str, "Residuals"]) -> "Residuals | None":
        """A candidate's, from series that are kept by candidate id."""
        parts = {cell.id: kept[cell.id] for cell in candidate.constituents if cell.id in kept}
        return replace(kept[candidate.id], constituents=parts) if candidate.id in kept else None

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
    """Why a candidate is blacklisted, if it is. Without `residuals`, clones under another name are not looked for.

    An ensemble shares its constituents' fate, and they share its, or either would be a second try at the other.
    """
    if any(failure.candidate.id == candidate.id for failure in failures):
        return "It failed the holdout, and a FAIL is permanent."
    for failure in failures:
        failed = f"{'a constituent of ' * bool(failure.candidate.constituents)}{_failed(failure)}"
        for cell in candidate.cells:
            subject = f"Its constituent {cell.label}" if candidate.constituents else "It"
            if cell.id == failure.candidate.id:
                return f"{subject} failed the holdout."
            if any(cell.id == other.id for other in failure.candidate.constituents):
                return f"{subject} is {failed}."
            if is_neighbour(cell, failure.candidate, failure.grid):
                return f"{subject} is within one grid step of {failed}."
        if residuals and (likeness := _likeness(candidate, residuals, failure, clone_correlation)):
            return likeness
    return None


def _likeness(candidate: Candidate, residuals: Residuals, failure: Failure, clone_correlation: float) -> str | None:
    if failure.residuals is None:
        return None
    own = {"Its residual returns": residuals} | {
        f"The residual returns of its constituent {cell.label}": residuals.constituents[cell.id]
        for cell in candidate.constituents
        if cell.id in residuals.constituents
    }
    failed = [("", failure.residuals), *(("a constituent of ", own) for own in failure.residuals.constituents.values())]
    for (subject, mine), (part, theirs) in product(own.items(), failed):
        if (correlation := mine.correlation(theirs)) is not None and correlation >= clone_correlation:
            return f"{subject} correlate {correlation:.2f} with those of {part}{_failed(failure)}."
    return None


def _failed(failure: Failure) -> str:
    return f"{failure.candidate.label}, which failed the holdout"
