"""The checks on research. Each returns what is wrong, in sentences; an empty list is a pass."""

from collections import defaultdict

from rdco_assets.core.words import counted
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.plausibility import MAX_PLAUSIBLE_IR
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED
from rdco_assets.workflows.research.implausible import result_warning
from rdco_assets.workflows.research.strategy_files import listed_files, present_code_id
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# A search this wide has cells that even a real edge does not suit.
WIDE_SEARCH = 50
# Of one file's faults, a check names this many. `sweep_results` has them all.
MOST_CAUSES = 5


def leakage(workspace: Workspace) -> list[str]:
    """Neither the leakage inflation nor the generalization gap is over its limit."""
    return [
        alert
        for (alert,) in workspace.warehouse.query(f"SELECT alert FROM {tables.LEAKAGE_AUDIT} WHERE alert IS NOT NULL")
    ]


def strategy_contract(workspace: Workspace) -> list[str]:
    """Every strategy file that a surface lists loads and may be registered."""
    rows = workspace.warehouse.query(f"SELECT subject, detail FROM {tables.PLAN_NOTES} WHERE is_fault")
    return [f"{subject} was left out. {detail}" for subject, detail in rows]


def lookahead(state: WorkspaceState) -> list[str]:
    """No listed strategy's weights change when later data is cut off or altered."""
    return _sweep_faults(state, "lookahead")


def strategies_run(state: WorkspaceState) -> list[str]:
    """No cell of a listed strategy raised, or gave weights that break the contract."""
    return _sweep_faults(state, "crashed")


def few_survivors(workspace: Workspace) -> list[str]:
    """Most trials fail, as they should: on real prices, no more than half of a wide search survives."""
    query = f"""
        SELECT surface, count(*) FILTER (passed) AS survivors, count(*) AS trials FROM {tables.GATE_RESULTS}
        WHERE stage IS DISTINCT FROM ? GROUP BY surface HAVING trials >= ? AND 2 * survivors > trials ORDER BY surface
    """
    invented = {name for name, surface in workspace.config.surfaces.items() if surface.synthetic}
    return [
        f"{survivors:,} of {trials:,} trials survive on {surface}, where most should fail. Before a query, look "
        "for stale or smoothed prices, costs that are too low, and a series that was not known on its dates."
        for surface, survivors, trials in workspace.warehouse.query(query, SUPERSEDED, WIDE_SEARCH)
        if surface not in invented
    ]


def plausible_results(state: WorkspaceState) -> list[str]:
    """No trial on real prices has an IR over 3, unless luck on a short history explains it and it does not survive."""
    with state.workspace.warehouse.read() as reader:
        results = reader.rows(tables.GATE_RESULTS, GateResult, "ir > ? ORDER BY ir DESC, trial_id", MAX_PLAUSIBLE_IR)
    warnings: dict[tuple[str, str], str] = {}
    for result in results:
        if warning := result_warning(state.workspace.config, result, state.book.trials[result.trial_id].candidate):
            warnings.setdefault((result.strategy, result.surface), warning)
    return list(warnings.values())


def _sweep_faults(state: WorkspaceState, status: str) -> list[str]:
    """For each listed file whose present code has such results on today's TRAIN, their causes, with a cell of each."""
    query = f"""
        SELECT code_id, fault, count(*), arg_min(trial_id, s.rowid)
        FROM {tables.SWEEP_RESULTS} s JOIN {tables.TRIALS} USING (trial_id)
        WHERE status = ? AND train_end = ? GROUP BY code_id, fault ORDER BY min(s.rowid)
    """
    causes = defaultdict(list)
    for code_id, fault, count, first in state.workspace.warehouse.query(query, status, state.holdout.train_end):
        cell = f"{'such as' if count > 1 else 'which is'} {state.book.trials[first].candidate.label}"
        causes[code_id].append(f"failed in {counted(count, 'trial')}{f', {cell}' * (status == 'crashed')}. {fault}")
    return [
        f"{file} {cause}"
        for file, path in listed_files(state.workspace).items()
        for cause in causes[present_code_id(path)][:MOST_CAUSES]
    ]
