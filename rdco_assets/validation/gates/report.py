"""What the stages found for one trial."""

from collections.abc import Mapping
from dataclasses import dataclass

from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.verdict.rule import TrainRecord


@dataclass(frozen=True, eq=False)
class GateReport:
    """`stages` are in order. `dsr` is None if the trial could not be judged."""

    scored: ScoredTrial
    stages: Mapping[Stage, StageResult]
    dsr: DsrResult | None

    @property
    def stop(self) -> Stage | None:
        """The first stage that it failed."""
        return next((stage for stage, result in self.stages.items() if not result.passed), None)

    @property
    def reason(self) -> str:
        return self.stages[self.stop].detail if self.stop else "It passed every stage."

    @property
    def findings(self) -> list[tuple[object, ...]]:
        """Its rows of `gate_findings`."""
        return [
            (self.scored.trial.id, stage.value, result.passed, result.figure, result.threshold, result.detail)
            for stage, result in self.stages.items()
        ]

    def train_record(self) -> TrainRecord | None:
        """What a holdout query compares it with. None if one of those figures cannot be computed."""
        measured, luck_ir = self.scored.measurement, self.dsr.luck_ir if self.dsr else None
        if measured.ir is None or luck_ir is None or measured.relative_volatility is None:
            return None
        return TrainRecord(measured.ir, luck_ir, measured.bars, measured.betas, measured.relative_volatility)
