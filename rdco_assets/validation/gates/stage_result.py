"""What every stage returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StageResult:
    """`detail` gives the figure, and the threshold that it had to clear, in a sentence."""

    passed: bool
    detail: str
    figure: float | None = None
    threshold: float | None = None
