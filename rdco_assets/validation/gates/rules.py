"""The two rules that a seal can register. All that differs between them is decided here."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rdco_assets.core.distributions import normal_quantile
from rdco_assets.validation.gates import dsr, one_period, prior
from rdco_assets.validation.gates.dsr import DsrResult, Thresholds
from rdco_assets.validation.gates.dsr_thresholds import DsrThresholds
from rdco_assets.validation.gates.settings import GateSettings, RuleName
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.stats.search import Search
from rdco_assets.validation.stats.sharpe import expected_maximum
from rdco_assets.validation.verdict.pooling import TrainEvidence
from rdco_assets.validation.verdict.rule import block_rule_text, pooled_rule_text
from rdco_assets.validation.verdict.settings import VerdictSettings

if TYPE_CHECKING:
    from rdco_assets.validation.gates.surface import SurfaceGates

# The critical value lies about this quantile of the normal above the best t statistic that luck gives on average.
CRITICAL_OVER_LUCK = 0.8


@dataclass(frozen=True)
class IndependentRule:
    """Tests a family's claim, takes each of N trials as independent, and judges a query on its block alone."""

    settings: GateSettings
    # A strategy must have a null test, its own or its family's.
    needs_null_test = True

    def null_test(self, gates: "SurfaceGates", scored: ScoredTrial) -> StageResult:
        return prior.check_claim(scored.family, scored.measurement)

    def thresholds(self, search: Search, prior_strength: str) -> Thresholds:
        n = max(search.n, self.settings.min_trials)
        return Thresholds(n, expected_maximum(n), dsr=self.settings.dsr.of(prior_strength))

    def luck(self, result: DsrResult) -> StageResult:
        return dsr.check_independent(result, self.settings)

    def one_period(self, gates: "SurfaceGates", scored: ScoredTrial) -> StageResult | None:
        return None

    @property
    def least_episodes(self) -> int:
        """How many of the index's falls are stress episodes, however shallow."""
        return 0

    def evidence(self, gates: "SurfaceGates", scored: ScoredTrial) -> TrainEvidence | None:
        """What a query pools with its block."""
        return None

    def text(self, verdict: VerdictSettings) -> str:
        return block_rule_text(verdict)


@dataclass(frozen=True)
class JointRule:
    """Tests the rule itself, deflates by the trials' joint distribution, and pools a query's block with TRAIN."""

    settings: GateSettings
    needs_null_test = False

    def null_test(self, gates: "SurfaceGates", scored: ScoredTrial) -> StageResult:
        return prior.check_returns(scored, gates.gross_months(scored), self.settings.joint)

    def thresholds(self, search: Search, prior_strength: str) -> Thresholds:
        """A DSR threshold that its owner has raised must be met as well."""
        critical, least_dsr = dsr.critical_z(search, self.settings), self.settings.dsr.of(prior_strength)
        return Thresholds(
            max(search.n, self.settings.min_trials),
            critical - normal_quantile(CRITICAL_OVER_LUCK),
            dsr=least_dsr if least_dsr > DsrThresholds().of(prior_strength) else None,
            z=critical + self.settings.joint.margin.of(prior_strength),
        )

    def luck(self, result: DsrResult) -> StageResult:
        return dsr.check_joint(result, self.settings)

    def one_period(self, gates: "SurfaceGates", scored: ScoredTrial) -> StageResult | None:
        return one_period.check(gates.confirmation(scored), self.settings.joint)

    @property
    def least_episodes(self) -> int:
        return self.settings.confirm.min_episodes

    def evidence(self, gates: "SurfaceGates", scored: ScoredTrial) -> TrainEvidence | None:
        """An ensemble gets no more credit than its best constituent, as averaging winners adds up their luck."""
        best_part = max((gates.dsr(part).z or 0.0 for part in gates.constituents(scored)), default=math.inf)
        z, critical = min(gates.dsr(scored).z or 0.0, best_part), dsr.critical_z(gates.search, self.settings)
        return TrainEvidence.of(z, critical, scored.track, gates.benchmarks)

    def text(self, verdict: VerdictSettings) -> str:
        return pooled_rule_text(verdict)


Rule = IndependentRule | JointRule
_RULES: dict[RuleName, type[Rule]] = {"independent": IndependentRule, "joint": JointRule}


def rule_of(settings: GateSettings) -> Rule:
    return _RULES[settings.rule_name](settings)
