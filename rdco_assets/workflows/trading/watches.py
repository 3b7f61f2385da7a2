"""Ends the ledger's record that a candidate's P&L is being seen."""

from collections.abc import Collection, Sequence
from datetime import date

from rdco_assets.execution.account import AccountChange
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.holdout.ledger.watches import WatchEnded


def end_watches(change: AccountChange, grants: Sequence[MandateGrant], watched: Collection[str], day: date) -> None:
    """A retired strategy is watched until its last share is sold, and it has no order that could buy one."""
    book, broker = change.account.book, change.account.broker
    at_work = {holding.mandate for holding in book.holdings if holding.lots} | {leg.mandate for leg in book.legs}
    retired = {mandate.id for mandate in book.mandates if mandate.retired} - at_work
    endable = still_watched(change, watched) - {g.candidate_id for g in active_grants(grants) if g.broker != broker}
    for grant in grants:
        if grant.broker == broker and grant.mandate in retired and grant.candidate_id in endable:
            change.events.append(WatchEnded(candidate_id=grant.candidate_id, through=day))


def still_watched(change: AccountChange, watched: Collection[str]) -> set[str]:
    """Those of the watched candidates whose watch does not end with this change."""
    return set(watched) - {event.candidate_id for event in change.events if isinstance(event, WatchEnded)}
