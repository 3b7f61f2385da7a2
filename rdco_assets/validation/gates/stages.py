"""The stages that a trial passes through, and what each one found."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal[
    "sweep",
    "prior",
    "dsr",
    "pbo",
    "benchmarks",
    "worth",
    "walk_forward",
    "cpcv",
    "null",
    "hit_rate",
    "stress",
    "cycles",
    "blacklist",
    "constituents",
    "listing",
]

STAGE_TITLES: dict[Stage, str] = {
    "sweep": "Ran, without lookahead",
    "prior": "Gate 0: prior and null test",
    "dsr": "Gate 1: deflated Sharpe",
    "pbo": "Gate 2: overfitting (PBO)",
    "benchmarks": "Beats both buy-and-holds",
    "worth": "Thesis: beats the index, and at least ties its buy-and-hold",
    "walk_forward": "Confirm: walk-forward",
    "cpcv": "Confirm: CPCV",
    "null": "Rehearsal 1: null test",
    "hit_rate": "Rehearsal 2: hit rate",
    "stress": "Rehearsal 3: stress episodes",
    "cycles": "Thesis: leave one cycle out",
    "blacklist": "Not near a holdout FAIL",
    "constituents": "Ensemble: every constituent survives",
    "listing": "Still listed",
}

# Stages that a funnel shows only if they stopped something.
USUALLY_IDLE: tuple[Stage, ...] = ("worth", "null", "cycles", "blacklist", "constituents", "listing")

# Where a trial stops when TRAIN, its surface or the engine settings are no longer the ones that it ran on.
SUPERSEDED = "superseded"

# What a thesis's trial has in place of a surface's name.
THESIS_SURFACE = "its anchors"

# With fewer fills than this, a Sharpe ratio is shown without decimals.
FEW_FILLS = 10


@dataclass(frozen=True)
class StageResult:
    """One stage's figure for one trial, the bar that it had to clear, and the two in a sentence."""

    trial_id: str
    stage: Stage
    passed: bool
    figure: float | None
    bar: float | None
    detail: str


def spell(figure: float | None, decimals: int = 2) -> str:
    return "n/a" if figure is None else f"{figure:z.{decimals}f}"


def spell_percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:z.1%}"


def spell_sharpe(sharpe: float | None, fills: int) -> str:
    return spell(sharpe, 0 if fills < FEW_FILLS else 2)


def spell_probability(probability: float | None) -> str:
    """Three decimals, cut and not rounded, so that a figure under a bar never prints as the bar."""
    return "n/a" if probability is None else f"{int(probability * 1000) / 1000:.3f}"
