"""Ranks a surface's results, counts what is left after each stage, and says where each strategy stopped."""

from collections.abc import Sequence
from dataclasses import dataclass

from rdco_assets.core.words import counted
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, THESIS_SURFACE, Stage, stage_name


@dataclass(frozen=True)
class FunnelStep:
    title: str
    left: int


@dataclass(frozen=True)
class StrategyOutcome:
    """How one strategy did on one surface, told by the trial that came closest."""

    strategy: str
    closest: GateResult
    summary: str


def ranked(results: Sequence[GateResult]) -> list[GateResult]:
    """Those that got furthest first, then by DSR, and by IR where DSRs are too near 1 to differ."""
    return sorted(results, key=lambda row: (-row.progress, -(row.dsr or 0), -(row.ir or 0), row.trial_id))


def by_surface(results: Sequence[GateResult]) -> dict[str, list[GateResult]]:
    """The current results of each surface, ranked."""
    current = [result for result in ranked(results) if result.stage != SUPERSEDED and result.surface != THESIS_SURFACE]
    return {
        name: [result for result in current if result.surface == name]
        for name in sorted({result.surface for result in current})
    }


def funnel(results: Sequence[GateResult]) -> list[FunnelStep]:
    """How many of a surface's current trials are left after each stage."""
    steps = [FunnelStep("Trials", len(results))]
    for stage in Stage:
        left = steps[-1].left - sum(result.stage == stage for result in results)
        if not stage.spec.usually_idle or left < steps[-1].left:
            steps.append(FunnelStep(stage.spec.title, left))
    return steps


def strategy_outcomes(results: Sequence[GateResult]) -> list[StrategyOutcome]:
    """The outcome of each strategy among a surface's current results, best first."""
    outcomes = []
    for strategy in dict.fromkeys(result.strategy for result in ranked(results)):
        own = ranked([result for result in results if result.strategy == strategy])
        level = sum(result.stage == own[0].stage for result in own)
        trials = counted(len(own), "trial")
        if own[0].passed:
            summary = f"{level:,} of {trials} survived."
        else:
            who = f"{'All ' if level > 1 else ''}{trials}" if level == len(own) else f"The best {level:,} of {trials}"
            alike = len({result.reason for result in own[:level]}) == 1
            closest = "" if alike else f"The closest is {own[0].named}. "
            summary = f"{who} stopped at {stage_name(own[0].stage)}. {closest}{own[0].reason}"
        outcomes.append(StrategyOutcome(strategy, own[0], summary))
    return outcomes
