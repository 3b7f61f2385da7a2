"""The checks on research. Each returns what is wrong, in sentences; an empty list is a pass."""

from collections import defaultdict
from functools import cache

from rdco_assets.core.words import counted, listed, with_remedy
from rdco_assets.holdout.ledger.trials import StrategyRegistered
from rdco_assets.storage import tables
from rdco_assets.validation.diagnostics.plausibility import MAX_PLAUSIBLE_IR
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED
from rdco_assets.workflows.research.implausible import result_warning
from rdco_assets.workflows.research.planning import NOT_SWEPT
from rdco_assets.workflows.research.strategy_files import NO_FILE, listed_files, present_code_id, unlisted_code
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# A search this wide has cells that even a real edge does not suit.
WIDE_SEARCH = 50
# Of one file's faults, a check names this many. `sweep_results` has them all.
MOST_CAUSES = 5


def leakage(workspace: Workspace) -> list[str]:
    """Neither the leakage inflation nor the generalization gap is over its limit."""
    query = f"SELECT symbol, alert FROM {tables.LEAKAGE_AUDIT} WHERE alert IS NOT NULL"
    return [
        f"{alert} That is the audit's own model on TRAIN, and no trial. `rdco audit {symbol}` shows it; to accept it, "
        "raise `leakage_alert_pp` or `generalization_alert_pp` under `[audit]` in rdco.toml."
        for symbol, alert in workspace.warehouse.query(query)
    ]


def strategy_contract(workspace: Workspace) -> list[str]:
    """Every strategy file that a surface lists loads and may be registered."""
    return [
        f"{subject} was left out. "
        + with_remedy(detail, _mend(subject) if subject.endswith(".py") else "Then `rdco run`.")
        for subject, detail in _plan_faults(workspace)
        if not detail.startswith(NOT_SWEPT)
    ]


def strategies_swept(workspace: Workspace) -> list[str]:
    """No sound strategy is left without a trial on a surface that lists it."""
    return [f"{subject}: {detail}" for subject, detail in _plan_faults(workspace) if detail.startswith(NOT_SWEPT)]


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
        "for stale or smoothed prices, costs that are too low, and a series that was not known on its dates. Correct "
        "bars with `rdco import FILE --revise`, or raise `engine.cost_bps`. If the prices are invented, set "
        f"`synthetic = true` under `[surfaces.{surface}]`."
        for surface, survivors, trials in workspace.warehouse.query(query, SUPERSEDED, WIDE_SEARCH)
        if surface not in invented
    ]


def plausible_results(state: WorkspaceState) -> list[str]:
    """No trial on real prices has an IR over 3, unless luck on a short history explains it and it does not survive."""
    with state.workspace.warehouse.read() as reader:
        results = reader.rows(tables.GATE_RESULTS, GateResult, "ir > ? ORDER BY ir DESC, trial_id", MAX_PLAUSIBLE_IR)
    workspace, book, warnings = state.workspace, state.book, dict[tuple[str, str], str]()
    unlisted = cache(lambda name: unlisted_code(workspace, name, book) if name in workspace.config.surfaces else set())
    for result in results:
        trial = book.trials[result.trial_id]
        warning = result_warning(workspace.config, result, trial.candidate)
        if warning and (result.passed or trial.candidate.code_id not in unlisted(result.surface)):
            remedy = _implausible_remedy(book.strategy_of(trial), result.surface)
            warnings.setdefault((result.strategy, result.surface), f"{warning} {remedy}")
    return list(warnings.values())


def _implausible_remedy(strategy: StrategyRegistered, surface: str) -> str:
    """An edit to a file retires none of its trials, so the file has to leave the list."""
    unlist = f"; if the code is, take {strategy.file} off the surface's `strategies`"
    is_listed = strategy.file != NO_FILE and not strategy.is_thesis
    return f"If the bars are at fault, `rdco import FILE --revise`{unlist * is_listed}. Then `rdco run`."


def _plan_faults(workspace: Workspace) -> list[tuple[str, str]]:
    return workspace.warehouse.query(f"SELECT subject, detail FROM {tables.PLAN_NOTES} WHERE is_fault")


def _mend(file: str) -> str:
    return f"Mend that, try it with `rdco check {file}`, then `rdco run`."


def _sweep_faults(state: WorkspaceState, status: str) -> list[str]:
    """For each listed file whose present code has such results on today's TRAIN, their causes, with a cell of each."""
    query = f"""
        SELECT code_id, fault, count(*), arg_min(trial_id, s.rowid), list_sort(list(DISTINCT surface))
        FROM {tables.SWEEP_RESULTS} s JOIN {tables.TRIALS} USING (trial_id)
        WHERE status = ? AND train_end = ? GROUP BY code_id, fault ORDER BY min(s.rowid)
    """
    causes = defaultdict(list)
    rows = state.workspace.warehouse.query(query, status, state.holdout.train_end)
    for code_id, fault, count, first, surfaces in rows:
        cell = f", {'such as' if count > 1 else 'which is'} {state.book.trials[first].candidate.label}"
        trials = f"{counted(count, 'trial')} on {listed(surfaces)}{cell * (status == 'crashed')}"
        causes[code_id].append(f"failed in {trials}. {fault}")
    return [
        f"{file} {cause} {_mend(file)}"
        for file, path in listed_files(state.workspace).items()
        for cause in causes[present_code_id(path)][:MOST_CAUSES]
    ]
