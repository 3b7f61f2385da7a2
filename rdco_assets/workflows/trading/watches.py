"""Starts and ends the ledger's record that a candidate's P&L is being seen."""

from rdco_assets.holdout.ledger.decisions import MandateGranted
from rdco_assets.holdout.ledger.watches import WatchEnded, WatchStarted
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.accounts import AccountChange
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.mandates import mandate_grants


def start_watch(state: WorkspaceState, change: AccountChange, row: MandateGranted) -> None:
    """Unless it is watched already, as when an incubated candidate is deployed."""
    if row.candidate.id not in _watched(state, change):
        change.events.append(WatchStarted(**dict(row), candidate_id=row.candidate.id, since=row.on))


def end_watches(live: LiveMarket, change: AccountChange) -> None:
    """A retired strategy is watched until its last share is sold, and it has no order that could buy one."""
    book = change.account.book
    at_work = {holding.mandate for holding in book.holdings if holding.lots} | {leg.mandate for leg in book.legs}
    retired = {mandate.id for mandate in book.mandates if mandate.retired} - at_work
    if not retired:
        return
    watched = _watched(WorkspaceState.of(live.state.workspace), change)  # An earlier stage may have ended one.
    for grant in mandate_grants(live.state.history):
        if grant.broker == change.account.broker and grant.mandate in retired and grant.frozen:
            key = grant.frozen.candidate.id
            elsewhere = any(o.frozen and o.frozen.candidate.id == key and o.broker != grant.broker for o in live.active)
            if key in watched and not elsewhere:
                change.events.append(WatchEnded(candidate_id=key, through=live.day))


def _watched(state: WorkspaceState, change: AccountChange) -> set[str]:
    """The candidates whose watch has not ended, and does not end with this change."""
    watched = {watch.started.candidate_id for watch in state.holdout.watches.values() if watch.through is None}
    return watched - {event.candidate_id for event in change.events if isinstance(event, WatchEnded)}
