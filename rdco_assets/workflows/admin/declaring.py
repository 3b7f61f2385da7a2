"""`rdco ledger declare`: trials that were run with other tools count too."""

from operator import index

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.trials import TrialsDeclared
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workspace import Workspace

MOST_DECLARED = 10**9


def declare(workspace: Workspace, count: int, note: str) -> int:
    """Returns the new N."""
    if not 1 <= index(count) <= MOST_DECLARED:
        raise RefusedError(f"{count:,} trials cannot be declared. Give 1 to {MOST_DECLARED:,}: N never falls.")
    with workspace.lock():
        workspace.stores.create()
        state = WorkspaceState.of(workspace)
        n = state.book.n + index(count)
        state.record(TrialsDeclared(count=index(count), note=note, principal=principal(), cumulative_n=n))
        return n
