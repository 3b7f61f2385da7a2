"""The stages that a trial must pass, in order. To add one, write its module and give it an entry in `Stage`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Self

from rdco_assets.validation.gates import (
    blacklist,
    buy_and_hold,
    constituents,
    cpcv,
    cycles,
    hit_rate,
    listing,
    pbo,
    prior,
    walk_forward,
)
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import ScoredTrial

if TYPE_CHECKING:
    from rdco_assets.validation.gates.surface import SurfaceGates
    from rdco_assets.validation.gates.thesis import ThesisGates

# Where a trial stops when TRAIN, its surface or the engine settings are no longer the ones that it ran on.
SUPERSEDED = "superseded"
# What a thesis's trial has in place of a surface's name.
THESIS_SURFACE = "its anchors"


@dataclass(frozen=True)
class StageSpec:
    """How a stage is named, and how it judges a swept trial, a thesis, or both. None means that it does not apply.

    `title` heads its line of the funnel, `short_name` completes "stopped at", and `plain_reason` says why a trial
    fails it, for a reader who knows none of the gates.
    """

    stored_name: str
    title: str
    short_name: str
    plain_reason: str | None = None
    swept: Callable[["SurfaceGates", ScoredTrial], StageResult | None] = lambda gates, scored: None
    thesis: Callable[["ThesisGates"], StageResult | None] = lambda gates: None
    # A funnel shows it only if it stopped something.
    usually_idle: bool = False
    # It counts toward `passed` in the `confirmations` table.
    confirms: bool = False
    # It fits a mode B strategy again, which is too slow to do for one that has already failed.
    refits: bool = False


class Stage(StrEnum):
    """Each member is equal to its stored name, as in `gate_results.stage`."""

    spec: StageSpec

    def __new__(cls, spec: StageSpec) -> Self:
        stage = str.__new__(cls, spec.stored_name)
        stage._value_, stage.spec = spec.stored_name, spec
        return stage

    # fmt: off
    SWEEP = StageSpec(
        "sweep", "Ran, without lookahead", "the sweep",
        "it crashed or looked ahead",
        swept=lambda gates, scored: StageResult(True, "It ran, and the check found no use of later data."),
        thesis=lambda gates: StageResult(True, gates.provenance),
    )
    PRIOR = StageSpec(
        "prior", "Gate 0: prior and null test", "Gate 0",
        "TRAIN shows no sign of the effect that it claims",
        swept=lambda gates, scored: gates.rule.null_test(gates, scored),
    )
    DSR = StageSpec(
        "dsr", "Gate 1: luck (deflated Sharpe)", "Gate 1",
        "its record is too weak to tell from the luckiest of so many tries",
        swept=lambda gates, scored: gates.rule.luck(gates.dsr(scored)),
    )
    PBO = StageSpec(
        "pbo", "Gate 2: overfitting", "Gate 2",
        "picking the best parameters on some dates does not pay on the others",
        swept=lambda gates, scored: pbo.check(gates.family_pbo(scored), gates.settings),
    )
    BENCHMARKS = StageSpec(
        "benchmarks", "Beats both buy-and-holds", "the benchmarks",
        "buying and holding did better, after costs and tax", confirms=True,
        swept=lambda gates, scored: buy_and_hold.check(scored.measurement, gates.benchmarks),
    )
    WORTH = StageSpec(
        "worth", "Thesis: beats the index, and at least ties its buy-and-hold", "the benchmarks", usually_idle=True,
        thesis=lambda gates: buy_and_hold.check_thesis(gates.scored.measurement, gates.benchmarks),
    )
    WALK_FORWARD = StageSpec(
        "walk_forward", "Confirm: walk-forward", "the walk-forward",
        "the same search, made year by year, would not have paid", confirms=True,
        swept=lambda gates, scored: walk_forward.check(gates.confirmation(scored), gates.settings.confirm),
        thesis=lambda gates: walk_forward.check_thesis(gates.scored, gates.benchmarks, gates.masks, gates.settings),
    )
    CPCV = StageSpec(
        "cpcv", "Confirm: cross-validation", "the cross-validation",
        "the same search fails on too many splits of the dates", confirms=True,
        swept=lambda gates, scored: cpcv.check(gates.confirmation(scored), gates.settings.confirm),
    )
    ONE_PERIOD = StageSpec(
        "one_period", "Confirm: leave one period out", "leave-one-period-out",
        "its family's edge lives in one period", usually_idle=True, confirms=True,
        swept=lambda gates, scored: gates.rule.one_period(gates, scored),
    )
    NULL = StageSpec(
        "null", "Rehearsal 1: null test", "rehearsal 1", usually_idle=True, confirms=True,
        swept=lambda gates, scored: prior.check_again(gates.rule.null_test(gates, scored)),
    )
    HIT_RATE = StageSpec(
        "hit_rate", "Rehearsal 2: hit rate", "rehearsal 2",
        "it won fewer months than its past predicted", confirms=True,
        swept=lambda gates, scored: hit_rate.check(gates.confirmation(scored), gates.settings.confirm),
    )
    STRESS = StageSpec(
        "stress", "Rehearsal 3: stress episodes", "rehearsal 3",
        "its lead depends on one market crisis", confirms=True, refits=True,
        swept=lambda gates, scored: gates.stress_test(scored),
    )
    CYCLES = StageSpec(
        "cycles", "Thesis: leave one cycle out", "leave-one-cycle-out", usually_idle=True,
        thesis=lambda gates: cycles.check(gates.cycles),
    )
    BLACKLIST = StageSpec(
        "blacklist", "Not near a holdout FAIL", "the blacklist",
        "it is too like a candidate that failed the holdout", usually_idle=True,
        swept=lambda gates, scored: blacklist.check(gates.blacklisting(scored)),
        thesis=lambda gates: blacklist.check(gates.blacklisting),
    )
    CONSTITUENTS = StageSpec(
        "constituents", "Ensemble: every constituent survives", "the check of its constituents", usually_idle=True,
        swept=lambda gates, scored: constituents.check(gates.constituent_reports(scored)),
    )
    LISTING = StageSpec(
        "listing", "Still listed", "the listing", usually_idle=True,
        swept=lambda gates, scored: listing.check(scored.candidate.code_id, gates.unlisted),
    )
    # fmt: on


def stage_name(stored: str | None) -> str:
    """A stage as it is named in "stopped at ...", from its stored name."""
    return next((stage.spec.short_name for stage in Stage if stage == stored), f"the {stored}")
