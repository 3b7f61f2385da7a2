"""Takes a thesis through its stages. It has too few trades for the sweep's, so it is judged cycle by cycle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rdco_assets.core.units import Mask
from rdco_assets.validation.gates.cycles import Cycle, leave_each_out
from rdco_assets.validation.gates.dsr import judge_dsr
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.rules import IndependentRule
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stages import THESIS_SURFACE, Stage
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.validation.stats.search import Search
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting


@dataclass(frozen=True, eq=False)
class ThesisGates:
    """`masks` mark each cycle's bars, and `provenance` says which anchor records it trades on."""

    scored: ScoredTrial
    benchmarks: Benchmarks
    masks: Sequence[Mask]
    provenance: str
    ledger_n: int
    settings: GateSettings
    failures: Sequence[Failure]

    @cached_property
    def report(self) -> GateReport:
        """Its DSR is shown, and decides nothing. Having no Gate 1, it is judged alike under either rule."""
        results = {stage: result for stage in Stage if (result := stage.spec.thesis(self))}
        search = Search(self.ledger_n)
        needs = IndependentRule(self.settings).thresholds(search, self.scored.prior_strength)
        dsr = judge_dsr(self.scored.measurement, needs, search, None, self.settings)
        return GateReport(self.scored, results, dsr)

    @property
    def result(self) -> GateResult:
        return GateResult.of(THESIS_SURFACE, self.report, None)

    @cached_property
    def cycles(self) -> list[Cycle]:
        return leave_each_out(self.scored, self.benchmarks, self.masks)

    @property
    def residuals(self) -> Residuals:
        return Residuals(self.benchmarks.dates, self.scored.measurement.residuals(self.scored.returns, self.benchmarks))

    @property
    def blacklisting(self) -> str | None:
        return blacklisting(self.scored.candidate, self.residuals, self.failures, self.settings.clone_correlation)
