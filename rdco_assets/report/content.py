"""Everything that a report shows. It has no field for a holdout score, and its only later prices are the book's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.units import Floats
from rdco_assets.data.coverage import Coverage
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.report.block_spans import BlockLine
from rdco_assets.report.book_content import Action, BookContent
from rdco_assets.report.sheet_content import TearSheet
from rdco_assets.report.trial_list import SurfaceCurves, TrialLine
from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.pbo import PboResult
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio


@dataclass(frozen=True, eq=False)
class SurfaceContent:
    """`results` are ranked. `returns` (by strategy) and `grid_centres` (ids) are of each one's closest trial."""

    name: str
    settings: SurfaceSettings
    gates: GateSettings
    results: Sequence[GateResult]
    dsr: Sequence[DsrResult]
    pbo: Mapping[str, PboResult]
    confirmations: Mapping[str, FamilyConfirmation]
    benchmarks: Benchmarks
    returns: Mapping[str, Floats]
    grid_centres: Sequence[str]
    coverage: Coverage | None = None
    comparison_portfolio: ComparisonPortfolio | None = None

    @property
    def synthetic(self) -> bool:
        return self.settings.synthetic

    @property
    def survivors(self) -> list[GateResult]:
        return [result for result in self.results if result.passed]


@dataclass(frozen=True)
class LookLine:
    """A look at the holdout, in words."""

    at: str
    block: str
    who: str
    seen: str
    why: str
    cost: str
    sign_off: str


@dataclass(frozen=True)
class VerdictLine:
    trial_id: str
    label: str
    surface: str
    synthetic: bool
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
    """`trials` are all that the ledger has, best first, and `sheets` those that the page holds in full."""

    workspace: str
    benchmark: str
    as_of: date | None
    train_start: date | None
    train_end: date | None
    next_reseal: date | None
    count: TrialCount
    actions: Sequence[Action]
    next_step: str
    surfaces: Sequence[SurfaceContent]
    theses: Sequence[GateResult]
    trials: Sequence[TrialLine]
    curves: Mapping[str, SurfaceCurves]
    sheets: Sequence[TearSheet]
    blocks: Sequence[BlockLine]
    looks: Sequence[LookLine]
    verdicts: Sequence[VerdictLine]
    verdict_rule: str
    caveats: Sequence[str]
    ledger_head: str
    books: Sequence[BookContent]
    implausible: Sequence[str]

    @property
    def lead(self) -> TearSheet | None:
        """The trial whose figures open the page."""
        return next((sheet for sheet in self.sheets if sheet.backtest), None)

    def survivors(self, *, synthetic: bool) -> int:
        return sum(len(surface.survivors) for surface in self.surfaces if surface.synthetic == synthetic)
