"""One line for each trial, and the funnel and the reasons that sum the lines up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP, STAGE_TITLES, SUPERSEDED, USUALLY_IDLE, Stage
from rdco_assets.validation.gates.surface import Ruling

_ORDER: list[str | None] = [SUPERSEDED, *STAGE_TITLES, None]


@dataclass(frozen=True)
class TrialRow:
    """A row of `trials`."""

    trial_id: str
    candidate_id: str
    strategy: str
    family: str
    surface: str
    params: str
    horizon: str
    code_id: str
    train_end: date
    data_version: str

    @classmethod
    def of(cls, trial: Trial, family: str) -> "TrialRow":
        one = trial.candidate
        return cls(
            trial.id,
            one.id,
            one.strategy,
            family,
            trial.surface,
            one.arguments,
            one.horizon,
            one.code_id,
            trial.train_end,
            trial.data_version,
        )


@dataclass(frozen=True)
class GateResult:
    """A row of `gate_results`, where the columns are described."""

    trial_id: str
    candidate_id: str
    strategy: str
    family: str
    surface: str
    params: str
    horizon: str
    train_end: date
    stage: str | None
    reason: str
    passed: bool = False
    fills: int | None = None
    sharpe: float | None = None
    tax_drag: float | None = None
    after_tax_sharpe: float | None = None
    ir: float | None = None
    dsr: float | None = None
    pbo: float | None = None

    @classmethod
    def superseded(cls, trial: Trial, family: str, reason: str) -> "GateResult":
        one = trial.candidate
        return cls(
            trial.id,
            one.id,
            one.strategy,
            family,
            trial.surface,
            one.arguments,
            one.horizon,
            trial.train_end,
            SUPERSEDED,
            reason,
        )

    @classmethod
    def of(cls, surface: str, ruling: Ruling, pbo: PboResult | None) -> "GateResult":
        entrant, stop = ruling.entrant, ruling.stop
        return replace(
            cls.superseded(entrant.trial, entrant.family, stop.detail if stop else "It passed every stage."),
            surface=surface,
            stage=stop.stage if stop else None,
            passed=stop is None,
            fills=ruling.dsr.fills if ruling.dsr else None,
            sharpe=ruling.dsr.sharpe if ruling.dsr else None,
            tax_drag=entrant.measurement.tax_drag if ruling.dsr else None,
            after_tax_sharpe=entrant.measurement.after_tax_sharpe if ruling.dsr else None,
            ir=ruling.dsr.ir if ruling.dsr else None,
            dsr=ruling.dsr.dsr if ruling.dsr else None,
            pbo=pbo.pbo if pbo and ruling.dsr else None,
        )

    @property
    def label(self) -> str:
        return f"{self.strategy}({self.params}) {self.horizon}"

    @property
    def progress(self) -> int:
        """Higher for each stage that it got past."""
        return _ORDER.index(self.stage)


@dataclass(frozen=True)
class Confirmation:
    """A row of `confirmations`, where the columns are described."""

    trial_id: str
    after_tax_sharpe: float | None
    best_hold_sharpe: float | None
    walk_forward_psr: float | None
    positive_paths: float | None
    hit_rate: float | None
    episodes_held: float | None
    passed: bool

    @classmethod
    def of(cls, ruling: Ruling) -> "Confirmation":
        """For a trial that was judged."""
        stages: tuple[Stage, ...] = ("benchmarks", "walk_forward", "cpcv", "null", "hit_rate", "stress")
        found = {finding.stage: finding for finding in ruling.findings}
        figure = {stage: found[stage].figure if stage in found else None for stage in stages}
        return cls(
            trial_id=ruling.entrant.trial.id,
            after_tax_sharpe=figure["benchmarks"],
            best_hold_sharpe=found["benchmarks"].bar,
            walk_forward_psr=figure["walk_forward"],
            positive_paths=figure["cpcv"],
            hit_rate=figure["hit_rate"],
            episodes_held=figure["stress"],
            passed=all(stage in found and found[stage].passed for stage in stages),
        )


@dataclass(frozen=True)
class FunnelStep:
    title: str
    left: int


@dataclass(frozen=True)
class Fate:
    """How one strategy did on one surface, told by the trial that came closest."""

    strategy: str
    closest: GateResult
    summary: str


def ranked(results: Sequence[GateResult]) -> list[GateResult]:
    """Those that got furthest first, then by DSR, and by IR where DSRs are too near 1 to differ."""
    return sorted(results, key=lambda one: (-one.progress, -(one.dsr or 0), -(one.ir or 0), one.trial_id))


def by_surface(results: Sequence[GateResult]) -> dict[str, list[GateResult]]:
    """The current results of each surface, ranked."""
    current = [one for one in ranked(results) if one.stage != SUPERSEDED and one.surface != OFF_THE_SWEEP]
    return {name: [one for one in current if one.surface == name] for name in sorted({one.surface for one in current})}


def funnel(results: Sequence[GateResult]) -> list[FunnelStep]:
    """How many of a surface's current trials are left after each stage."""
    steps = [FunnelStep("Trials", len(results))]
    for stage, title in STAGE_TITLES.items():
        left = sum(one.progress > _ORDER.index(stage) for one in results)
        if stage not in USUALLY_IDLE or left < steps[-1].left:
            steps.append(FunnelStep(title, left))
    return steps


def fates(results: Sequence[GateResult]) -> list[Fate]:
    """The fate of each strategy among a surface's current results, best first."""
    told = []
    for strategy in dict.fromkeys(one.strategy for one in ranked(results)):
        own = ranked([one for one in results if one.strategy == strategy])
        level = sum(one.stage == own[0].stage for one in own)
        trials = counted(len(own), "trial")
        if own[0].passed:
            summary = f"{level:,} of {trials} survived."
        else:
            who = f"{'All ' if level > 1 else ''}{trials}" if level == len(own) else f"The best {level:,} of {trials}"
            alike = len({one.reason for one in own[:level]}) == 1
            closest = "" if alike else f"The closest is {own[0].trial_id}. "
            summary = f"{who} stopped at {stage_name(own[0].stage)}. {closest}{own[0].reason}"
        told.append(Fate(strategy, own[0], summary))
    return told


def stage_name(stage: str | None) -> str:
    """A stage as it is named in "stopped at ..."."""
    names = {
        "prior": "Gate 0",
        "dsr": "Gate 1",
        "pbo": "Gate 2",
        "walk_forward": "the walk-forward",
        "cpcv": "CPCV",
        "null": "rehearsal bar 1",
        "hit_rate": "rehearsal bar 2",
        "stress": "rehearsal bar 3",
        "worth": "the benchmarks",
        "constituents": "the check of its constituents",
        "cycles": "leave-one-cycle-out",
    }
    return names.get(stage or "", f"the {stage}")
