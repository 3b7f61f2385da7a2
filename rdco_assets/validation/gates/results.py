"""One line for each trial, and the funnel and the reasons that sum the lines up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.trial import Trial
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.stages import STAGE_TITLES, SUPERSEDED, THESIS_SURFACE, USUALLY_IDLE, Stage
from rdco_assets.validation.gates.surface import GateReport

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
        candidate = trial.candidate
        return cls(
            trial.id,
            candidate.id,
            candidate.strategy,
            family,
            trial.surface,
            candidate.arguments,
            candidate.horizon,
            candidate.code_id,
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
        candidate = trial.candidate
        return cls(
            trial.id,
            candidate.id,
            candidate.strategy,
            family,
            trial.surface,
            candidate.arguments,
            candidate.horizon,
            trial.train_end,
            SUPERSEDED,
            reason,
        )

    @classmethod
    def of(cls, surface: str, gate_report: GateReport, pbo: PboResult | None) -> "GateResult":
        scored, stop = gate_report.scored, gate_report.stop
        return replace(
            cls.superseded(scored.trial, scored.family, stop.detail if stop else "It passed every stage."),
            surface=surface,
            stage=stop.stage if stop else None,
            passed=stop is None,
            fills=gate_report.dsr.fills if gate_report.dsr else None,
            sharpe=gate_report.dsr.sharpe if gate_report.dsr else None,
            tax_drag=scored.measurement.tax_drag if gate_report.dsr else None,
            after_tax_sharpe=scored.measurement.after_tax_sharpe if gate_report.dsr else None,
            ir=gate_report.dsr.ir if gate_report.dsr else None,
            dsr=gate_report.dsr.dsr if gate_report.dsr else None,
            pbo=pbo.pbo if pbo and gate_report.dsr else None,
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
    def of(cls, gate_report: GateReport) -> "Confirmation":
        """For a trial that was judged."""
        stages: tuple[Stage, ...] = ("benchmarks", "walk_forward", "cpcv", "null", "hit_rate", "stress")
        found = {finding.stage: finding for finding in gate_report.findings}
        figure = {stage: found[stage].figure if stage in found else None for stage in stages}
        return cls(
            trial_id=gate_report.scored.trial.id,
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
class StrategyOutcome:
    """How one strategy did on one surface, told by the trial that came closest."""

    strategy: str
    closest: GateResult
    summary: str


def ranked(results: Sequence[GateResult]) -> list[GateResult]:
    """Those that got furthest first, then by DSR, and by IR where DSRs are too near 1 to differ."""
    return sorted(
        results, key=lambda result: (-result.progress, -(result.dsr or 0), -(result.ir or 0), result.trial_id)
    )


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
    for stage, title in STAGE_TITLES.items():
        left = sum(result.progress > _ORDER.index(stage) for result in results)
        if stage not in USUALLY_IDLE or left < steps[-1].left:
            steps.append(FunnelStep(title, left))
    return steps


def strategy_outcomes(results: Sequence[GateResult]) -> list[StrategyOutcome]:
    """The outcome of each strategy among a surface's current results, best first."""
    told = []
    for strategy in dict.fromkeys(result.strategy for result in ranked(results)):
        own = ranked([result for result in results if result.strategy == strategy])
        level = sum(result.stage == own[0].stage for result in own)
        trials = counted(len(own), "trial")
        if own[0].passed:
            summary = f"{level:,} of {trials} survived."
        else:
            who = f"{'All ' if level > 1 else ''}{trials}" if level == len(own) else f"The best {level:,} of {trials}"
            alike = len({result.reason for result in own[:level]}) == 1
            closest = "" if alike else f"The closest is {own[0].trial_id}. "
            summary = f"{who} stopped at {stage_name(own[0].stage)}. {closest}{own[0].reason}"
        told.append(StrategyOutcome(strategy, own[0], summary))
    return told


def stage_name(stage: str | None) -> str:
    """A stage as it is named in "stopped at ..."."""
    names = {
        "prior": "Gate 0",
        "dsr": "Gate 1",
        "pbo": "Gate 2",
        "walk_forward": "the walk-forward",
        "cpcv": "CPCV",
        "null": "rehearsal 1",
        "hit_rate": "rehearsal 2",
        "stress": "rehearsal 3",
        "worth": "the benchmarks",
        "constituents": "the check of its constituents",
        "cycles": "leave-one-cycle-out",
    }
    return names.get(stage or "", f"the {stage}")
