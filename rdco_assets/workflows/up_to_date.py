"""Tells when a run would change nothing, so that it need not be made. In any doubt, it is made."""

from rdco_assets.storage import tables
from rdco_assets.storage.trading_tables import TRADING_TABLES
from rdco_assets.storage.warehouse import Reader
from rdco_assets.validation.gates.stages import SUPERSEDED, Stage
from rdco_assets.workflows.alerts.outbox import CheckOutcome, read_outbox
from rdco_assets.workflows.checks import CHECKS
from rdco_assets.workflows.holdout import job, verdicts
from rdco_assets.workflows.lineage.dependencies import GATES
from rdco_assets.workflows.lineage.provenance import outdated
from rdco_assets.workflows.research.planning import NOT_SWEPT
from rdco_assets.workflows.research.strategy_files import imports_own_modules
from rdco_assets.workflows.state import WorkspaceState

RESEARCH = ("bars", "features", "leakage_audit", "trials", "sweep_results", *GATES)


def standing_warnings(state: WorkspaceState) -> list[CheckOutcome] | None:
    """The checks that fail as they did in the last run, or None if a run is needed. Every check is made again."""
    workspace = state.workspace
    if state.holdout.interrupted or job.due_block(state):
        return None
    with workspace.warehouse.read() as reader:
        if reader.missing_tables():
            return None
    if any(outdated(state, RESEARCH)):
        return None
    with workspace.warehouse.read() as reader:
        if _may_run_now(reader, state) or not verdicts.is_published(reader, state.holdout):
            return None
    if imports_own_modules(workspace, state.book):
        return None
    last, failed = read_outbox(workspace).checks, []
    for check in (check for check in CHECKS if check.table not in TRADING_TABLES):
        faults, outcome = check.faults(state), last.get(check.name)
        if outcome is None or outcome.description != "\n".join(faults) or (faults and check.blocking):
            return None
        failed += [outcome] if faults else []
    return failed


def _may_run_now(reader: Reader, state: WorkspaceState) -> bool:
    """Whether strategy code failed in a way that may pass, such as a killed process."""
    query = f"""
        SELECT DISTINCT fault FROM {tables.SWEEP_RESULTS} JOIN {tables.GATE_RESULTS} USING (trial_id)
        WHERE retry AND stage IS DISTINCT FROM ?
    """
    if not all(state.workspace.config.sweep.would_repeat(fault) for (fault,) in reader.tuples(query, SUPERSEDED)):
        return True
    refitted = [code_id for code_id, strategy in state.book.strategies.items() if strategy.mode == "B"]
    query = f"""
        SELECT 1 FROM {tables.PLAN_NOTES} WHERE is_fault AND NOT starts_with(detail, ?)
        UNION ALL SELECT 1 FROM {tables.FAMILY_CONFIRMATIONS} WHERE contains(fault, 'no longer runs')
        UNION ALL SELECT 1 FROM {tables.GATE_RESULTS} JOIN {tables.TRIALS} USING (trial_id)
            WHERE stage = ? AND list_contains(?::VARCHAR[], code_id)
    """
    return bool(reader.tuples(query, NOT_SWEPT, Stage.STRESS.value, refitted))
