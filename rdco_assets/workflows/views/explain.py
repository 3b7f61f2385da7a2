"""`rdco explain`: each stage's figure and threshold for one candidate, and the evidence around them."""

from dataclasses import dataclass

from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.comparison import Comparison, compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import Evidence, gather_evidence
from rdco_assets.validation.diagnostics.steps import Steps
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.measure.comparison_portfolio import ComparisonPortfolio
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.research.implausible import result_warning
from rdco_assets.workflows.research.judging import SweptTrials, why_superseded
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.views.steps import swept_steps, thesis_steps
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Explanation:
    """A superseded trial has no gate report. Only one that ran has steps, and evidence too if its returns vary."""

    result: GateResult
    strategy: StrategyRegistered
    measurement: Measurement | None
    query: Query | None
    gate_report: GateReport | None = None
    evidence: Evidence | None = None
    comparison: Comparison | None = None
    steps: Steps | None = None
    comparison_portfolio: ComparisonPortfolio | None = None
    implausible: str | None = None


def explain(
    workspace: Workspace, typed_id: str, *, with_steps: bool = False, however_slow: bool = False
) -> Explanation:
    """Judged at today's N. A trial id means that trial; a candidate id means its current trial, else its last.

    The steps are worked out only on request, as the as-traded backtest takes seconds, or with many holdings
    minutes. In that case it needs `however_slow` too.
    """
    state = WorkspaceState.read(workspace)
    state.require_epoch()
    book, holdout, trials = state.book, state.holdout, state.book.find(typed_id)
    meant = [trial for trial in trials if trial.id.startswith(typed_id.strip().lower())] or trials
    strategy, key = book.strategy_of(meant[0]), meant[0].candidate.id
    query = holdout.queries.get(key)
    if meant[0].surface == THESIS_SURFACE:
        prepared = validating.current_thesis(workspace, holdout, book, strategy.code_id)
        if prepared is None or prepared.trial not in meant:
            return Explanation(validating.superseded(book, meant[-1]), strategy, None, query)
        thesis = validating.thesis_gates(workspace, holdout, book.n, prepared)
        steps = thesis_steps(state, prepared, thesis) if with_steps else None
        result, measurement = thesis.result, thesis.scored.measurement
        warning = result_warning(workspace.config, result, prepared.trial.candidate)
        return Explanation(result, strategy, measurement, query, thesis.report, steps=steps, implausible=warning)
    swept = SweptTrials.of(state)
    gates = None if (name := swept.surface_of(key)) is None else swept.gates(name)
    if gates is None or (scored := gates.trial_of(key)).trial not in meant:
        result = GateResult.superseded(meant[-1], strategy.family, why_superseded(meant[-1], swept.train))
        with workspace.warehouse.read() as reader:
            measured = reader.rows(tables.SWEEP_RESULTS, Measurement, "trial_id = ?", result.trial_id)
        return Explanation(result, strategy, next(iter(measured), None), query)
    report = gates.judge(scored)
    evidence = gather_evidence(gates, scored, book.grids[scored.trial.id]) if scored in gates.varying else None
    comparison = compare_with_constituents(gates, scored)
    steps = swept_steps(state, gates, scored, however_slow=however_slow) if with_steps and report.dsr else None
    shown = evidence, comparison, steps, swept.comparison_portfolio(gates)
    warning = result_warning(workspace.config, result := gates.result(report), scored.candidate)
    return Explanation(result, strategy, scored.measurement, query, report, *shown, implausible=warning)
