"""`rdco explain`: each stage's figure and threshold for one candidate, and the evidence around them."""

from dataclasses import dataclass

from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.comparison import Comparison, compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import Evidence, gather_evidence
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.validation.gates.surface import GateReport
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research.judging import gates_for, why_superseded
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Explanation:
    """A superseded trial has no gate_report. Only a trial that ran, and whose returns vary, has evidence."""

    result: GateResult
    strategy: StrategyRegistered
    measurement: Measurement | None
    query: Query | None
    gate_report: GateReport | None = None
    evidence: Evidence | None = None
    comparison: Comparison | None = None


def explain(workspace: Workspace, typed_id: str) -> Explanation:
    """Judged at today's N. A trial id means that trial; a candidate id means its current trial, else its last."""
    state = WorkspaceState.of(workspace)
    state.require_epoch()
    trials = state.book.find(typed_id)
    meant = [trial for trial in trials if trial.id.startswith(typed_id.strip().lower())] or trials
    strategy, query = state.book.strategy_of(meant[0]), state.holdout.queries.get(meant[0].candidate.id)
    if meant[0].surface == THESIS_SURFACE:
        prepared = validating.current_thesis(state, strategy.code_id)
        if prepared is None or prepared.trial not in meant:
            return Explanation(validating.superseded(state, meant[-1]), strategy, None, query)
        thesis_report = validating.judge_thesis(state, prepared)
        return Explanation(
            thesis_report.result,
            strategy,
            thesis_report.gate_report.scored.measurement,
            query,
            thesis_report.gate_report,
        )
    train = load_train(state)
    current = gates_for(state, train, meant[0].candidate.id)
    if current is None or current[1].trial not in meant:
        result = GateResult.superseded(meant[-1], strategy.family, why_superseded(meant[-1], train))
        with workspace.warehouse.read() as reader:
            measured = reader.rows(tables.SWEEP_RESULTS, Measurement, "trial_id = ?", result.trial_id)
        return Explanation(result, strategy, next(iter(measured), None), query)
    gates, scored = current
    gate_report, grid = gates.judge(scored), state.book.grids[scored.trial.id]
    result = GateResult.of(gates.surface, gate_report, gates.pbo.get(scored.family))
    evidence = gather_evidence(gates, scored, grid) if scored in gates.varying else None
    comparison = compare_with_constituents(gates, scored)
    return Explanation(result, strategy, scored.measurement, query, gate_report, evidence, comparison)
