"""Everything that a report shows. It has no field for a holdout score, and its only later prices are the book's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.coverage import Coverage
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.report.book_content import BookContent
from rdco_assets.validation.diagnostics.comparison import Comparison
from rdco_assets.validation.diagnostics.evidence import Evidence
from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio


@dataclass(frozen=True, eq=False)
class CloseUp:
    """One trial in full, and why it is shown."""

    why: str
    prior: str
    gate_report: GateReport
    evidence: Evidence
    comparison: Comparison | None
    as_traded: TradedRecord | None


@dataclass(frozen=True, eq=False)
class SurfaceContent:
    """`results` are ranked. `returns` (by trial id) and `regimes` (by strategy) are of each one's closest trial."""

    name: str
    settings: SurfaceSettings
    gates: GateSettings
    results: Sequence[GateResult]
    candidates: Mapping[str, Candidate]
    dsr: Mapping[str, DsrResult]
    pbo: Mapping[str, PboResult]
    confirmations: Mapping[str, FamilyConfirmation]
    benchmarks: Benchmarks
    returns: Mapping[str, Floats]
    close_ups: Sequence[CloseUp]
    regimes: Mapping[str, Mapping[str, Mask]]
    coverage: Coverage | None = None
    comparison_portfolio: ComparisonPortfolio | None = None

    @property
    def synthetic(self) -> bool:
        return self.settings.synthetic

    @property
    def survivors(self) -> list[GateResult]:
        return [result for result in self.results if result.passed]


@dataclass(frozen=True, eq=False)
class ThesisContent:
    gate_report: GateReport
    as_traded: TradedRecord


@dataclass(frozen=True)
class BlockLine:
    """`symbols` are a symbol block's, and `length` the bars that it is worth."""

    id: str
    state: str
    start: date
    end: date
    bars: int
    budget: int
    spent: int
    symbols: Sequence[str]
    length: int


@dataclass(frozen=True)
class VerdictLine:
    trial_id: str
    label: str
    surface: str
    verdict: str
    block: str | None
    interval: str | None


@dataclass(frozen=True)
class TrialCount:
    """N, and where it comes from."""

    n: int
    planned: int
    queries: int
    declared: int

    @property
    def lost(self) -> int:
        """Trials whose ledger rows were lost, and which still count."""
        return self.n - self.planned - self.queries - self.declared


@dataclass(frozen=True, eq=False)
class ReportContent:
    workspace: str
    benchmark: str
    as_of: date | None
    train_start: date | None
    train_end: date | None
    next_reseal: date | None
    count: TrialCount
    surfaces: Sequence[SurfaceContent]
    blocks: Sequence[BlockLine]
    verdicts: Sequence[VerdictLine]
    verdict_rule: str
    caveats: Sequence[str]
    ledger_head: str
    books: Sequence[BookContent] = ()
    theses: Sequence[ThesisContent] = ()
    implausible: Sequence[str] = ()
