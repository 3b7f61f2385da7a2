"""What every stage returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StageResult:
    """`detail` opens with the plain conclusion, and then gives the figure and the threshold that it had to clear."""

    passed: bool
    detail: str
    figure: float | None = None
    threshold: float | None = None
