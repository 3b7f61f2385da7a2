"""`rdco explain`: each stage's figure and threshold for one candidate, and the evidence around them."""

from dataclasses import dataclass
from functools import partial

from rdco_assets.core.trial import Trial
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.answer import Answer, trial_answer
from rdco_assets.validation.diagnostics.comparison import Comparison, compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import Evidence, gather_evidence
from rdco_assets.validation.diagnostics.steps import Steps
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.research.implausible import result_warning
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.research.theses.validating import PreparedThesis
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup
from rdco_assets.workflows.views.steps import AsTradedRun, swept_steps, thesis_steps
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Explanation:
    """A superseded trial has no gate report. Only one that ran has steps, and evidence too if its returns vary."""

    result: GateResult
    symbols: tuple[str, ...]
    strategy: StrategyRegistered
    measurement: Measurement | None
    query: Query | None
    is_trading: bool
    gate_report: GateReport | None = None
    benchmarks: Benchmarks | None = None
    evidence: Evidence | None = None
    comparison: Comparison | None = None
    steps: Steps | None = None
    comparison_portfolio: ComparisonPortfolio | None = None
    implausible: str | None = None

    @property
    def answer(self) -> Answer:
        verdict = self.query.verdict if self.query else None
        on_symbols = bool(self.query and self.query.answer and self.query.symbol_block)
        return trial_answer(
            self.result, self.gate_report, verdict, on_other_symbols=on_symbols, is_trading=self.is_trading
        )


def explain(
    workspace: Workspace, typed_id: str, *, with_steps: bool = False, however_slow: bool = False
) -> Explanation:
    """Judged at today's N.

    The steps are worked out only on request, as the as-traded backtest takes seconds, or with many holdings
    minutes. In that case it needs `however_slow` too.
    """
    lookup = TrialLookup(WorkspaceState.read(workspace))
    trial = lookup.find(typed_id)
    as_traded: AsTradedRun | None = ("always" if however_slow else "if quick") if with_steps else None
    return explanation_of(lookup, trial, lookup.current(trial), as_traded)


def explanation_of(
    lookup: TrialLookup, trial: Trial, ran_on: Sweep | PreparedThesis | None, as_traded: AsTradedRun | None
) -> Explanation:
    """With no `as_traded`, it has no steps at all."""
    state, candidate = lookup.state, trial.candidate
    workspace, book = state.workspace, state.book
    is_trading = any(grant.candidate_id == candidate.id for grant in active_grants(state.grants))
    query = state.holdout.queries.get(candidate.id)
    explained = partial(
        Explanation, symbols=candidate.symbols, strategy=book.strategy_of(trial), query=query, is_trading=is_trading
    )
    if ran_on is None:
        with workspace.warehouse.read() as reader:
            measured = reader.rows(tables.SWEEP_RESULTS, Measurement, "trial_id = ?", trial.id)
        return explained(lookup.superseded(trial), measurement=next(iter(measured), None))
    if isinstance(ran_on, PreparedThesis):
        thesis = validating.thesis_gates(workspace, state.holdout, book.n, ran_on)
        return explained(
            thesis.result,
            measurement=thesis.scored.measurement,
            gate_report=thesis.report,
            benchmarks=thesis.benchmarks,
            steps=thesis_steps(state, ran_on, thesis) if as_traded else None,
            implausible=result_warning(workspace.config, thesis.result, candidate),
        )
    gates = ran_on.gates
    report = gates.judge(scored := gates.trial_of(candidate.id))
    return explained(
        result := gates.result(report),
        measurement=scored.measurement,
        gate_report=report,
        benchmarks=gates.benchmarks,
        evidence=gather_evidence(gates, scored, book.grids[trial.id]) if scored in gates.varying else None,
        comparison=compare_with_constituents(gates, scored),
        steps=swept_steps(ran_on.trials, gates, scored, as_traded) if as_traded and report.dsr else None,
        comparison_portfolio=ran_on.trials.comparison_portfolio(gates),
        implausible=result_warning(workspace.config, result, candidate),
    )
