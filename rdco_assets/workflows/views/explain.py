"""`rdco explain`: each stage's figure and bar for one candidate, and the evidence around them."""

from dataclasses import dataclass

from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.comparison import Comparison, compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import Evidence, gather_evidence
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import OFF_THE_SWEEP
from rdco_assets.validation.gates.surface import Ruling
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research.judging import convene_for, why_superseded
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.state import Situation
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Explanation:
    """A superseded trial has no ruling. Only a trial that ran, and whose returns vary, has evidence."""

    result: GateResult
    strategy: StrategyRegistered
    measurement: Measurement | None
    query: Query | None
    ruling: Ruling | None = None
    evidence: Evidence | None = None
    comparison: Comparison | None = None


def explain(workspace: Workspace, typed_id: str) -> Explanation:
    """Judged at today's N. A trial id means that trial; a candidate id means its current trial, else its last."""
    situation = Situation.of(workspace)
    situation.require_epoch()
    trials = situation.book.find(typed_id)
    meant = [trial for trial in trials if trial.id.startswith(typed_id.strip().lower())] or trials
    strategy, query = situation.book.strategy_of(meant[0]), situation.holdout.queries.get(meant[0].candidate.id)
    if meant[0].surface == OFF_THE_SWEEP:
        case = validating.current_case(situation, strategy.code_id)
        if case is None or case.trial not in meant:
            return Explanation(validating.superseded(situation, meant[-1]), strategy, None, query)
        hearing = validating.hear(situation, case)
        return Explanation(hearing.result, strategy, hearing.ruling.entrant.measurement, query, hearing.ruling)
    train = load_train(situation)
    convened = convene_for(situation, train, meant[0].candidate.id)
    if convened is None or convened[1].trial not in meant:
        result = GateResult.superseded(meant[-1], strategy.family, why_superseded(meant[-1], train))
        with workspace.warehouse.read() as reader:
            measured = reader.rows(tables.SWEEP_RESULTS, Measurement, "trial_id = ?", result.trial_id)
        return Explanation(result, strategy, next(iter(measured), None), query)
    jury, entrant = convened
    ruling, grid = jury.rule(entrant), situation.book.grids[entrant.trial.id]
    result = GateResult.of(jury.surface, ruling, jury.pbo.get(entrant.family))
    evidence = gather_evidence(jury, entrant, grid) if entrant in jury.varying else None
    comparison = compare_with_constituents(jury, entrant)
    return Explanation(result, strategy, entrant.measurement, query, ruling, evidence, comparison)
