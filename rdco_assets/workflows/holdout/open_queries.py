"""A query that was charged and has no verdict is finished later, or abandoned."""

from collections.abc import Iterable

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.rows import QueryAbandoned, QueryResumed
from rdco_assets.workflows.alerts.announcing import announce_events
from rdco_assets.workflows.holdout import verdicts
from rdco_assets.workflows.research.names import find_trials
from rdco_assets.workflows.state import WorkspaceState, locked_state, principal
from rdco_assets.workspace import Workspace


def resume(state: WorkspaceState, queries: Iterable[Query]) -> None:
    """Make those of these queries that were interrupted due again."""
    keys = [query.submission.candidate_id for query in queries if query.fault]
    state.record(*(QueryResumed(candidate_id=key, principal=principal()) for key in keys))


def propose_abandonment(state: WorkspaceState, typed_id: str) -> QueryAbandoned:
    charged = [query.submission.candidate_id for query in state.holdout.charged]
    candidate = find_trials(state, typed_id, charged)[0].candidate
    query = state.holdout.queries.get(candidate.id)
    if query is None or query.answer or query.block_id is None:
        stands = "has no query" if query is None else "has its verdict" if query.answer else "has not been charged"
        raise RefusedError(f"Only a charged query with no verdict can be abandoned, and {candidate.label} {stands}.")
    return QueryAbandoned(candidate_id=candidate.id, block_id=query.block_id, principal=principal())


def abandon(workspace: Workspace, typed_id: str) -> None:
    with locked_state(workspace) as state:
        state.record(propose_abandonment(state, typed_id))
        verdicts.publish(workspace, state.holdout)
    announce_events(workspace, state.history)
