"""The checks on research. Each returns what is wrong, in sentences; an empty list is a pass."""

from datetime import date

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
    return _sweep_faults(state.workspace, state.holdout.train_end, "lookahead")


def strategies_run(state: WorkspaceState) -> list[str]:
    """No cell of a listed strategy raised, or gave weights that break the contract."""
    return _sweep_faults(state.workspace, state.holdout.train_end, "crashed")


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


def _sweep_faults(workspace: Workspace, train_end: date | None, status: str) -> list[str]:
    """One sentence for each listed file whose present code has such results on today's TRAIN."""
    query = f"""
        SELECT code_id, count(*), arg_min(fault, s.rowid)
        FROM {tables.SWEEP_RESULTS} s JOIN {tables.TRIALS} USING (trial_id)
        WHERE status = ? AND train_end = ? GROUP BY code_id
    """
    found = {key: (count, fault) for key, count, fault in workspace.warehouse.query(query, status, train_end)}
    return [
        f"{file} failed in {counted(found[key][0], 'trial')}. {found[key][1]}"
        for file, path in listed_files(workspace).items()
        if (key := present_code_id(path)) in found
    ]
