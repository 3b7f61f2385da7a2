"""What a user means by an id or by a strategy's name."""

from collections.abc import Collection

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.text import sound_text
from rdco_assets.core.trial import Trial
from rdco_assets.storage.tables import GATE_RESULTS
from rdco_assets.validation.gates.funnel import ranked
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED
from rdco_assets.workflows.research.strategy_files import replaced_code
from rdco_assets.workflows.state import WorkspaceState


def find_trials(state: WorkspaceState, typed: str, first: Collection[str] = ()) -> list[Trial]:
    """All trials of the candidate that is meant. A name means its best, or one of the candidate ids in `first`."""
    return state.book.find(typed, lambda name: _best_of(state, name, first))


def find_to_submit(state: WorkspaceState, typed: str) -> Trial:
    """Once a strategy has had a query, its name may mean another trial. A repeated command must not spend a second."""
    trials, queries = find_trials(state, typed), state.history.holdout.queries
    trial = trials[0]
    asked = [query for query in queries.values() if query.submission.candidate.strategy == typed.strip()]
    if asked and trial.candidate.id not in queries:
        raise RefusedError(
            f"{asked[-1].submission.candidate.label} has been put to the holdout already ({asked[-1].verdict}). To "
            f"spend another query on {trial.candidate.label}, give its id: {trials[-1].id}."
        )
    return trial


def _best_of(state: WorkspaceState, name: str, first: Collection[str]) -> str | None:
    """A PASS; else its file's present code; else not a FAIL; else as the last run ranked them.

    A thesis's present code comes before even a PASS, as that is what its name means to the thesis commands.
    """
    book, holdout = state.book, state.history.holdout
    with state.workspace.warehouse.read() as tables:
        results = ranked(tables.rows(GATE_RESULTS, GateResult, "strategy = ?", sound_text(name)))
    trials = {key: trial for key, trial in book.trials.items() if trial.candidate.strategy == name}
    standing = (trials[row.trial_id] for row in results if row.stage != SUPERSEDED and row.trial_id in trials)
    replaced, passed = replaced_code(state.workspace, book), holdout.passed

    def rank(trial: Trial) -> tuple[bool, ...]:
        key, is_old = trial.candidate.id, trial.candidate.code_id in replaced
        is_old_thesis = is_old and book.strategy_of(trial).is_thesis
        return key not in first, is_old_thesis, key not in passed, is_old, key in holdout.failed

    best = min([*standing, *reversed(trials.values())], key=rank, default=None)
    return best.candidate.id if best else None
