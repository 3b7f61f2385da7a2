"""Takes a surface's trials through every stage."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar, cast

import numpy as np

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.engine.simulate import BASIS_POINT
from rdco_assets.validation.gates import stress
from rdco_assets.validation.gates.dsr import DsrResult, Thresholds, judge_dsr
from rdco_assets.validation.gates.family_search import FamilyConfirmation, confirm_family
from rdco_assets.validation.gates.pbo import PboResult, joint_pbo, judge_pbo
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.rules import Rule, rule_of
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.episodes import Episode, stress_episodes
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.measure.months import Months
from rdco_assets.validation.measure.replays import Replays
from rdco_assets.validation.stats.search import Draws, Search
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting
from rdco_assets.validation.verdict.rule import TrainRecord

T = TypeVar("T")
# By surface, kind, and family or trial: what a figure was computed from, the keys of its replays, and the figure.
Memory = dict[tuple[str, str, str], tuple[object, list[str], object]]


@dataclass(eq=False)
class SurfaceGates:
    """Judges the trials of one surface, which were all scored over the dates of `benchmarks`.

    What concerns a whole family is worked out when a trial first needs it, and kept in `pbo` and `confirmations`.
    `leaks` has code that was caught looking ahead elsewhere, and `unlisted` code that the surface no longer lists.
    `draws` are the whole ledger's, and may be replaced until a trial is judged. Gates can share a `memory` of
    their slow figures, none of which depends on N.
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
    draws: Draws = field(default_factory=Draws)
    memory: Memory = field(default_factory=dict)
    pbo: dict[str, PboResult] = field(default_factory=dict)
    confirmations: dict[str, FamilyConfirmation] = field(default_factory=dict)

    def judge(self, scored: ScoredTrial, *, go_on: bool = True) -> GateReport:
        """With `go_on`, the stages after a failure are judged too, so that each can be explained."""
        if fault := self.faults.get(scored.trial.id):
            return GateReport(scored, {Stage.SWEEP: StageResult(False, fault)}, None)
        results, has_failed = {}, False
        for stage in Stage:
            is_skipped = has_failed and (not go_on or (stage.spec.refits and scored.mode == "B"))
            if not is_skipped and (result := stage.spec.swept(self, scored)):
                results[stage], has_failed = result, has_failed or not result.passed
        return GateReport(scored, results, self.dsr(scored))

    def dsr(self, scored: ScoredTrial) -> DsrResult:
        if (strength := scored.prior_strength) not in self._thresholds:
            self._thresholds[strength] = self.rule.thresholds(self.search, strength)
        needs = self._thresholds[strength]
        return judge_dsr(scored.measurement, needs, self.search, self._trial_variance, self.settings)

    def gross_months(self, scored: ScoredTrial) -> Floats | None:
        """Its residual returns by calendar month, with its costs given back evenly. None if they never vary."""
        if (row := self.months.rows.get(scored.trial.id)) is None:
            return None
        cost = (scored.measurement.turnover or 0.0) * self.replays.engine.cost_bps * BASIS_POINT / BARS_PER_YEAR
        gross: Floats = self.months.residuals[row] + cost * self.months.bars
        return gross

    def added_to(self, draws: Draws) -> Draws:
        """The draws with each trial here that they lack, unless it has no returns or cannot be trusted."""
        new = {scored.trial.id for scored in self.scored_trials} - self.faults.keys() - draws.trial_ids
        if not new:
            return draws
        rows = [row for key, row in self.months.rows.items() if key in new]
        return draws.including(new, self.benchmarks.dates, self.months.residuals[rows])

    def train_record(self, report: GateReport) -> TrainRecord | None:
        """What a submission freezes, as `GateReport.train_record` and with what the rule pools with the block."""
        record = report.train_record()
        return record and replace(record, evidence=self.rule.evidence(self, report.scored))

    def family_pbo(self, scored: ScoredTrial) -> PboResult:
        family = scored.family
        if parts := self.constituents(scored):
            self.pbo[family] = joint_pbo(self.surface, family, [self.family_pbo(part) for part in parts])
        elif family not in self.pbo:
            cells = self._cells(family)
            residuals = (self.residuals(cell).values for cell in cells)
            judge = partial(judge_pbo, self.surface, family, residuals, self.settings)
            self.pbo[family] = self._recalled("pbo", family, [cells], judge)
        return self.pbo[family]

    def confirmation(self, scored: ScoredTrial) -> FamilyConfirmation:
        if (family := scored.family) not in self.confirmations:
            pools, settings = self._pools(scored), self.settings.confirm
            confirm = partial(confirm_family, self.surface, family, pools, self.benchmarks, self.replays, settings)
            self.confirmations[family] = self._recalled("confirmation", family, pools, confirm)
        return self.confirmations[family]

    def stress_test(self, scored: ScoredTrial) -> StageResult:
        check = partial(stress.check, scored, self.episodes, self.replays, self.settings.confirm)
        return self._recalled("stress", scored.trial.id, [[scored]], check)

    def blacklisting(self, scored: ScoredTrial) -> str | None:
        residuals = self.residuals(scored) if self.failures else None
        return blacklisting(scored.candidate, residuals, self.failures, self.settings.clone_correlation)

    def constituent_reports(self, scored: ScoredTrial) -> list[GateReport]:
        return [self.judge(part, go_on=False) for part in self.constituents(scored)]

    def result(self, report: GateReport) -> GateResult:
        return GateResult.of(self.surface, report, self.pbo.get(report.scored.family))

    def trial_of(self, candidate_id: str) -> ScoredTrial:
        return next(scored for scored in self.scored_trials if scored.candidate.id == candidate_id)

    def residuals(self, scored: ScoredTrial) -> Residuals:
        parts = {cell.candidate.id: self.residuals(cell) for cell in self.constituents(scored) if len(cell.returns)}
        return Residuals(self.benchmarks.dates, scored.measurement.residuals(scored.returns, self.benchmarks), parts)

    def constituents(self, scored: ScoredTrial) -> list[ScoredTrial]:
        """An ensemble's, which are current whenever it is. None for a cell."""
        wanted = scored.candidate.constituents
        return [scored for cell in wanted for scored in self.scored_trials if scored.candidate.id == cell.id]

    @cached_property
    def rule(self) -> Rule:
        return rule_of(self.settings)

    @cached_property
    def search(self) -> Search:
        return Search(self.ledger_n, self.draws)

    @cached_property
    def episodes(self) -> list[Episode]:
        return stress_episodes(self.benchmarks, self.settings.confirm.episode_drawdown, self.rule.least_episodes)

    @cached_property
    def faults(self) -> Mapping[str, str | None]:
        """Why each trial that cannot be judged cannot. Code that looks ahead in one cell is trusted in none."""
        leaks = dict(self.leaks) | {
            e.candidate.code_id: e.measurement.fault for e in self.scored_trials if e.measurement.status == "lookahead"
        }
        return {
            e.trial.id: fault
            for e in self.scored_trials
            for cell in e.candidate.cells
            if (fault := e.measurement.fault or leaks.get(cell.code_id))
        }

    @cached_property
    def varying(self) -> list[ScoredTrial]:
        """The trials that ran, can be trusted and have a Sharpe ratio."""
        return [cell for cell in self.scored_trials if cell.trial.id not in self.faults and cell.measurement.moments]

    @cached_property
    def months(self) -> Months:
        return Months.of(self.varying, self.benchmarks)

    def _recalled(self, kind: str, name: str, pools: Sequence[Sequence[ScoredTrial]], compute: Callable[[], T]) -> T:
        """The remembered figure, if its inputs are the same and every replay that it asked for has been stored.

        A figure is not remembered if a replay failed, since the strategy may fail only for now.
        """
        key, replays = (self.surface, kind, name), self.replays
        results = [[cell.measurement for cell in cells] for cells in pools]
        inputs = results, self.settings, replays.engine, replays.surface.screened_version
        earlier, asked, figure = self.memory.get(key, (None, [], None))
        if earlier == inputs and all(replay in replays.known for replay in asked):
            return cast(T, figure)
        before = len(replays.asked)
        computed, asked = compute(), replays.asked[before:]
        if all(replay in replays.known or replay in replays.fresh for replay in asked):
            self.memory[key] = inputs, asked, computed
        return computed

    def _pools(self, scored: ScoredTrial) -> list[list[ScoredTrial]]:
        """What it was chosen from: its family, or for an ensemble each constituent's family at that horizon."""
        return [
            [cell for cell in self._cells(part.family) if cell.candidate.horizon == part.candidate.horizon]
            for part in self.constituents(scored)
        ] or [self._cells(scored.family)]

    def _cells(self, family: str) -> list[ScoredTrial]:
        return [scored for scored in self.varying if scored.family == family]

    @cached_property
    def _thresholds(self) -> dict[str, Thresholds]:
        return {}

    @cached_property
    def _trial_variance(self) -> float | None:
        ratios = [shape.sharpe for scored in self.varying if (shape := scored.measurement.moments)]
        return float(np.var(ratios, ddof=1)) if len(ratios) > 1 else None
