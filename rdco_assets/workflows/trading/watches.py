"""Starts and ends the ledger's record that a candidate's P&L is being seen."""

from rdco_assets.holdout.ledger.decisions import Appointed
from rdco_assets.holdout.ledger.watches import WatchEnded, WatchStarted
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.accounts import Change
from rdco_assets.workflows.trading.live import Live
from rdco_assets.workflows.trading.mandates import appointments


def start_watch(situation: Situation, change: Change, row: Appointed) -> None:
    """Unless it is watched already, as when an incubated candidate is deployed."""
    if row.candidate.id not in _watched(situation, change):
        change.events.append(WatchStarted(**dict(row), candidate_id=row.candidate.id, since=row.on))


def end_watches(live: Live, change: Change) -> None:
    """A retired strategy is watched until its last share is sold, and it has no order that could buy one."""
    book = change.desk.book
    at_work = {one.mandate for one in book.holdings if one.lots} | {leg.mandate for leg in book.legs}
    retired = {one.id for one in book.mandates if one.retired} - at_work
    if not retired:
        return
    watched = _watched(Situation.of(live.situation.workspace), change)  # An earlier stage may have ended one.
    for one in appointments(live.situation.history):
        if one.broker == change.desk.broker and one.mandate in retired and one.frozen:
            key = one.frozen.candidate.id
            elsewhere = any(o.frozen and o.frozen.candidate.id == key and o.broker != one.broker for o in live.active)
            if key in watched and not elsewhere:
                change.events.append(WatchEnded(candidate_id=key, through=live.day))


def _watched(situation: Situation, change: Change) -> set[str]:
    """The candidates whose watch has not ended, and does not end with this change."""
    watched = {watch.started.candidate_id for watch in situation.holdout.watches.values() if watch.through is None}
    return watched - {event.candidate_id for event in change.events if isinstance(event, WatchEnded)}
