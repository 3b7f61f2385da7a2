"""Counts trials that were run with other tools."""

from operator import index

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.trials import TrialsDeclared
from rdco_assets.workflows.state import locked_state, principal
from rdco_assets.workspace import Workspace

MOST_DECLARED = 10**9


def declare(workspace: Workspace, count: int, note: str, mark: str = "") -> tuple[int, int]:
    """Returns how many it added, and the new N. Those that were declared with the same `mark` count toward `count`."""
    if not 1 <= index(count) <= MOST_DECLARED:
        raise RefusedError(f"{count:,} trials cannot be declared. Give 1 to {MOST_DECLARED:,}: N never falls.")
    with locked_state(workspace) as state:
        workspace.stores.create(state.ledger)
        earlier = sum(row.count for row in state.history.of(TrialsDeclared) if mark and row.note.endswith(mark))
        if added := max(index(count) - earlier, 0):
            n = state.history.n + added
            state.record(TrialsDeclared(count=added, note=note + mark, principal=principal(), cumulative_n=n))
        return added, state.history.n
