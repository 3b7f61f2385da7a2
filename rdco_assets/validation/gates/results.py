"""The rows of `trials`, `gate_results` and `confirmations`: one for each trial."""

from dataclasses import dataclass, replace
from datetime import date

from rdco_assets.core.trial import Trial
from rdco_assets.validation.gates.dsr import dsr_title
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.stages import SUPERSEDED, Stage

UNSWEPT = "It is planned but not swept yet, or its result is outdated. Run `rdco run`."
_ORDER: list[str | None] = [SUPERSEDED, *Stage, None]


@dataclass(frozen=True)
class _TrialColumns:
    trial_id: str
    candidate_id: str
    strategy: str
    family: str
    surface: str
    params: str
    horizon: str
    train_end: date

    @staticmethod
    def values(trial: Trial, family: str) -> tuple[str, str, str, str, str, str, str, date]:
        cell = trial.candidate
        return trial.id, cell.id, cell.strategy, family, trial.surface, cell.arguments, cell.horizon, trial.train_end


@dataclass(frozen=True)
class TrialRow(_TrialColumns):
    """A row of `trials`."""

    code_id: str
    data_version: str

    @classmethod
    def of(cls, trial: Trial, family: str) -> "TrialRow":
        return cls(*cls.values(trial, family), trial.candidate.code_id, trial.data_version)


@dataclass(frozen=True)
class GateResult(_TrialColumns):
    """A row of `gate_results`, where the columns are described."""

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
    joint_dsr: float | None = None

    @classmethod
    def superseded(cls, trial: Trial, family: str, reason: str) -> "GateResult":
        return cls(*cls.values(trial, family), SUPERSEDED, reason)

    @classmethod
    def of(cls, surface: str, report: GateReport, pbo: PboResult | None) -> "GateResult":
        scored, measured, dsr, stop = report.scored, report.scored.measurement, report.dsr, report.stop
        row = replace(
            cls(*cls.values(scored.trial, scored.family), stop and stop.value, report.reason), surface=surface
        )
        if dsr is None:
            return row
        return replace(
            row,
            passed=not stop,
            fills=dsr.fills,
            sharpe=dsr.sharpe,
            tax_drag=measured.tax_drag,
            after_tax_sharpe=measured.after_tax_sharpe,
            ir=dsr.ir,
            dsr=dsr.dsr,
            pbo=pbo.pbo if pbo else None,
            joint_dsr=dsr.joint_dsr,
        )

    @property
    def label(self) -> str:
        return f"{self.strategy}({self.params}) {self.horizon}"

    @property
    def named(self) -> str:
        """Its label, and then the id that commands take."""
        return f"{self.label} [{self.trial_id}]"

    @property
    def gated_dsr(self) -> float | None:
        """The one of the two that the rule in force goes by."""
        return self.dsr if self.joint_dsr is None else self.joint_dsr

    @property
    def dsr_title(self) -> str:
        return dsr_title(self.joint_dsr is not None)

    @property
    def is_unswept(self) -> bool:
        return self.reason == UNSWEPT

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
    def of(cls, report: GateReport) -> "Confirmation":
        """For a trial that was judged."""
        figures = {stage: result.figure for stage, result in report.stages.items()}
        return cls(
            trial_id=report.scored.trial.id,
            after_tax_sharpe=figures[Stage.BENCHMARKS],
            best_hold_sharpe=report.stages[Stage.BENCHMARKS].threshold,
            walk_forward_psr=figures[Stage.WALK_FORWARD],
            positive_paths=figures[Stage.CPCV],
            hit_rate=figures[Stage.HIT_RATE],
            episodes_held=figures.get(Stage.STRESS),
            passed=Stage.STRESS in figures and all(own.passed for s, own in report.stages.items() if s.spec.confirms),
        )
