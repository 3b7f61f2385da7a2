"""Takes a surface's trials through every stage."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rdco_assets.validation.gates import stress
from rdco_assets.validation.gates.constituents import constituents_finding, joint_pbo
from rdco_assets.validation.gates.dsr import DsrResult, dsr_finding, judge_dsr
from rdco_assets.validation.gates.family_search import (
    FamilyConfirmation,
    confirm_family,
    cpcv_finding,
    walk_forward_finding,
)
from rdco_assets.validation.gates.pbo import PboResult, judge_pbo, pbo_finding
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stages import StageResult, spell, spell_probability, spell_sharpe
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.episodes import Episode, stress_episodes
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklist_finding, blacklisting


@dataclass(frozen=True, eq=False)
class GateReport:
    """What the stages found for one trial, in order. `dsr` is None if the trial could not be judged."""

    scored: ScoredTrial
    findings: tuple[StageResult, ...]
    dsr: DsrResult | None

    @property
    def stop(self) -> StageResult | None:
        """The first stage that it failed."""
        return next((finding for finding in self.findings if not finding.passed), None)


@dataclass(eq=False)
class SurfaceGates:
    """Judges the trials of one surface, which were all scored over the benchmarks's dates.

    What concerns a whole family is worked out when a trial first needs it, and kept in `pbo` and `confirmations`.
    `leaks` has code that was caught looking ahead elsewhere, and `unlisted` code that the surface no longer lists.
    """

    surface: str
    scored_trials: Sequence[ScoredTrial]
    benchmarks: Benchmarks
    replays: Replays
    ledger_n: int
    settings: GateSettings
    failures: Sequence[Failure] = ()
    leaks: Mapping[str, str] = field(default_factory=dict)
    unlisted: Collection[str] = ()
    pbo: dict[str, PboResult] = field(default_factory=dict)
    confirmations: dict[str, FamilyConfirmation] = field(default_factory=dict)

    def judge(self, scored: ScoredTrial, *, go_on: bool = True) -> GateReport:
        """With `go_on`, a failure does not end the findings, so that each stage can be explained."""
        if fault := self._faults.get(scored.trial.id):
            return GateReport(scored, (StageResult(scored.trial.id, "sweep", False, None, None, fault),), None)
        dsr = judge_dsr(scored.measurement, scored.prior_strength, self.ledger_n, self._trial_variance, self.settings)
        findings: list[StageResult] = []
        for finding in self._findings(scored, dsr, findings):
            findings.append(finding)
            if not (finding.passed or go_on):
                break
        return GateReport(scored, tuple(findings), dsr)

    def residuals(self, scored: ScoredTrial) -> Residuals:
        parts = {
            cell.trial.candidate.id: self.residuals(cell) for cell in self.constituents(scored) if len(cell.returns)
        }
        return Residuals(self.benchmarks.dates, scored.measurement.residuals(scored.returns, self.benchmarks), parts)

    def constituents(self, scored: ScoredTrial) -> list[ScoredTrial]:
        """An ensemble's, which are current whenever it is. None for a cell."""
        wanted = scored.trial.candidate.constituents
        return [scored for cell in wanted for scored in self.scored_trials if scored.trial.candidate.id == cell.id]

    @cached_property
    def episodes(self) -> list[Episode]:
        return stress_episodes(self.benchmarks, self.settings.confirm.episode_drawdown)

    @cached_property
    def varying(self) -> list[ScoredTrial]:
        """The trials that ran, can be trusted and have a Sharpe ratio."""
        return [
            scored
            for scored in self.scored_trials
            if scored.trial.id not in self._faults and scored.measurement.moments
        ]

    def _findings(self, scored: ScoredTrial, dsr: DsrResult, so_far: Sequence[StageResult]) -> Iterator[StageResult]:
        trial, family, settings = scored.trial, scored.family, self.settings
        yield StageResult(trial.id, "sweep", True, None, None, "It ran, and the lookahead check found nothing.")
        yield _prior_finding(scored)
        yield dsr_finding(dsr, settings)
        yield pbo_finding(trial.id, self._pbo(scored), settings)
        yield _benchmark_finding(scored, self.benchmarks)
        if family not in self.confirmations:
            self.confirmations[family] = confirm_family(
                self.surface, family, self._pools(scored), self.benchmarks, self.replays, settings.confirm
            )
        yield walk_forward_finding(trial.id, self.confirmations[family], settings.confirm)
        yield cpcv_finding(trial.id, self.confirmations[family], settings.confirm)
        yield stress.null_finding(scored.measurement)
        yield stress.hit_rate_finding(trial.id, self.confirmations[family], settings.confirm)
        if scored.mode == "A" or all(finding.passed for finding in so_far):  # Refitting is too dear to do for nothing.
            yield stress.stress_finding(scored, self.episodes, self.replays, settings.confirm)
        own = self.residuals(scored) if self.failures else None
        barred = blacklisting(trial.candidate, own, self.failures, settings.clone_correlation)
        yield blacklist_finding(trial.id, barred)
        if parts := self.constituents(scored):
            stops = {scored.trial.candidate.label: self.judge(scored, go_on=False).stop for scored in parts}
            yield constituents_finding(trial.id, stops)
        if trial.candidate.code_id in self.unlisted:
            yield StageResult(trial.id, "listing", False, None, None, "Its surface no longer lists it in rdco.toml.")

    def _pbo(self, scored: ScoredTrial) -> PboResult:
        family = scored.family
        if parts := self.constituents(scored):
            self.pbo[family] = joint_pbo(self.surface, family, [self._pbo(part) for part in parts])
        elif family not in self.pbo:
            residuals = (self.residuals(cell).values for cell in self._cells(family))
            self.pbo[family] = judge_pbo(self.surface, family, residuals, self.settings)
        return self.pbo[family]

    def _pools(self, scored: ScoredTrial) -> list[list[ScoredTrial]]:
        """What it was chosen from: its family, or for an ensemble each constituent's family at that horizon."""
        return [
            [cell for cell in self._cells(part.family) if cell.trial.candidate.horizon == part.trial.candidate.horizon]
            for part in self.constituents(scored)
        ] or [self._cells(scored.family)]

    def _cells(self, family: str) -> list[ScoredTrial]:
        return [scored for scored in self.varying if scored.family == family]

    @cached_property
    def _trial_variance(self) -> float | None:
        ratios = [shape.sharpe for scored in self.varying if (shape := scored.measurement.moments)]
        return float(np.var(ratios, ddof=1)) if len(ratios) > 1 else None

    @cached_property
    def _faults(self) -> Mapping[str, str | None]:
        """Why each trial that cannot be judged cannot. Code that looks ahead in one cell is trusted in none."""
        leaks = dict(self.leaks) | {
            e.trial.candidate.code_id: e.measurement.fault
            for e in self.scored_trials
            if e.measurement.status == "lookahead"
        }
        return {
            e.trial.id: fault
            for e in self.scored_trials
            for cell in e.trial.candidate.cells
            if (fault := e.measurement.fault or leaks.get(cell.code_id))
        }


def _prior_finding(scored: ScoredTrial) -> StageResult:
    found = scored.measurement
    if found.null_statistic is None:
        detail = f"The {scored.family} prior needs {found.null_claim}, which cannot be computed on this surface."
    else:
        detail = (
            f"The {scored.family} prior needs {found.null_claim}, {'and' if found.null_holds else 'but'} TRAIN shows "
            f"{spell(found.null_statistic, 3)} (p = {spell_probability(found.null_p_value)})."
        )
    return StageResult(scored.trial.id, "prior", found.null_holds, found.null_statistic, None, detail)


def _benchmark_finding(scored: ScoredTrial, benchmarks: Benchmarks) -> StageResult:
    sharpe, (surface, index) = scored.measurement.after_tax_sharpe, benchmarks.hold_sharpes
    passed = benchmarks.is_beaten_by(sharpe)
    detail = (
        f"Its Sharpe ratio after costs and tax, {spell_sharpe(sharpe, scored.measurement.fills)}, "
        f"{'beats' if passed else 'does not beat'} both buy-and-holds: the surface has {spell(surface)} and the index "
        f"{spell(index)}."
    )
    return StageResult(scored.trial.id, "benchmarks", passed, sharpe, benchmarks.best_hold, detail)
