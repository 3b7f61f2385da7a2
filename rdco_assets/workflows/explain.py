"""`rdco explain`: each stage's figure and bar for one candidate."""

from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.blocks import Query
from rdco_assets.storage import tables
from rdco_assets.storage.trial_book import StrategyRegistered
from rdco_assets.validation.dsr_gate import DsrResult
from rdco_assets.validation.measurement import Measurement
from rdco_assets.validation.results import GateResult, ranked
from rdco_assets.validation.stages import Finding
from rdco_assets.workflows.situation import Situation
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Explanation:
    """A superseded trial has no findings and no DSR, and one that never ran has no measurement."""

    result: GateResult
    strategy: StrategyRegistered
    measurement: Measurement | None
    dsr: DsrResult | None
    findings: list[Finding]
    query: Query | None


def explain(workspace: Workspace, typed_id: str) -> Explanation:
    """A trial id means that trial; a candidate id means its current trial."""
    situation = Situation.of(workspace)
    trials = situation.book.find(typed_id)
    ids = [t.id for t in trials if t.id.startswith(typed_id.strip().lower())] or [trial.id for trial in trials]
    with workspace.warehouse.read() as reader:
        results = reader.rows(tables.GATE_RESULTS, GateResult, "list_contains(?, trial_id)", ids)
        if not results:
            raise RefusedError(f"{typed_id} is planned but has not been judged yet. Run `rdco run`.")
        result = ranked(results)[0]
        own = ("trial_id = ?", result.trial_id)
        return Explanation(
            result=result,
            strategy=situation.book.strategy_of(trials[0]),
            measurement=next(iter(reader.rows(tables.SWEEP_RESULTS, Measurement, *own)), None),
            dsr=next(iter(reader.rows(tables.DSR_GATE, DsrResult, *own)), None),
            findings=reader.rows(tables.GATE_FINDINGS, Finding, *own),
            query=situation.holdout.queries.get(result.candidate_id),
        )
