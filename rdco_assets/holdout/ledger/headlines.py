"""The ledger rows that are worth an alert, in words. None of them holds a price or a score."""

from collections.abc import Iterable

from rdco_assets.core.events import Event
from rdco_assets.core.words import counted, listed
from rdco_assets.execution import decisions
from rdco_assets.holdout.ledger import corrections, rows
from rdco_assets.holdout.ledger.kinds import Row

_CONSEQUENCES = {
    "burned": "The block is burned: it answers no more queries.",
    "quarantined": "It costs one query, and later queries leave those dates out.",
    "none": "The block is already retired, so it costs nothing.",
}


def consequence_text(look: rows.Viewed) -> str:
    return _CONSEQUENCES[look.consequence]


def headline(event: Event | None) -> str | None:
    match event:
        case rows.BlockSealed():
            held = f"{listed(event.symbols)} from " if event.symbols else ""
            return (
                f"Block {event.block_id} is sealed: {held}{event.start} to {event.sealed_through}, "
                f"{event.bars:,} bars, with a budget of {counted(event.budget, 'query', 'queries')}."
            )
        case rows.BlockSupplemented():
            return f"Block {event.block_id} was supplemented with bars of {listed(event.symbols)} that it lacked."
        case corrections.BlockRefrozen() if event.symbols:
            return f"Block {event.block_id} has frozen {listed(event.symbols)} again, in place of wrong bars."
        case rows.Resealed():
            joined = f" {listed(event.promoted)} joined TRAIN, which now ends on {event.train_end}."
            return (
                f"Reseal {event.number}, of {event.on}, added {event.bars_added} bars to block {event.block_id}."
                + (joined if event.promoted else "")
                + (f" The symbols of {listed(event.released)} are now served." if event.released else "")
            )
        case rows.Submitted():
            return f"{event.principal} submitted {event.candidate_id}, {event.candidate.label}."
        case rows.SubmissionMoved() if event.symbol_block:
            return f"{event.principal} moved {event.candidate_id} from the queue to block {event.symbol_block}."
        case rows.SubmissionMoved():
            return f"{event.candidate_id} is back in the queue, at no cost. {event.reason}"
        case rows.SubmissionDropped():
            return f"{event.candidate_id} left the queue unanswered, at no cost. {event.reason}"
        case rows.QueryDebited(remaining_budget=0):
            return f"Block {event.block_id} has spent its budget and is retired."
        case rows.QueryInterrupted():
            return open_query_text(event.candidate_id, event.reason)
        case rows.QueryAbandoned():
            return f"{event.principal} abandoned the query of {event.candidate_id} on block {event.block_id}."
        case rows.QueryAnswered():
            return f"Block {event.block_id} answered {event.verdict} for {event.candidate_id} ({event.interval})."
        case rows.Viewed():
            return (
                f"{event.principal} viewed {listed(event.symbols)} in block {event.block_id}, {event.span[0]} to "
                f"{event.span[1]}, for {event.owner} ({event.reason}). {consequence_text(event)}"
            )
        case rows.SignedOff():
            return f"{event.by} signed off exception {event.view_row}."
        case rows.PolicyAmended():
            return amendment_text(event)
        case rows.Recovered():
            return f"A loss was recorded, and all that was sealed is burned. {' '.join(event.faults)}"
        case rows.Restored():
            return f"The workspace was restored from {event.backup}."
        case rows.StartedAfresh():
            return f"{event.principal} started a new count, in place of a ledger that was missing."
        case decisions.Halted():
            return f"Trading at {event.broker} was halted on {event.on}. {event.reason}"
    return None


def open_query_text(key: str, reason: str) -> str:
    return (
        f"The query of {key} was charged, but could not be finished, so it has no verdict. {reason} Once that is "
        f"mended, `rdco holdout submit {key}` finishes it at no further cost. Or `rdco holdout abandon {key}`."
    )


def amendment_text(amendment: rows.PolicyAmended) -> str:
    parts = (("In force now", amendment.tightened), ("From the next block", amendment.deferred))
    changes = " ".join(f"{when}: {'; '.join(lines)}." for when, lines in parts if lines)
    return f"The policy was amended. {changes or 'It is back to what is in force.'}"


def headlines(history: Iterable[Row]) -> dict[str, str]:
    """By the hash of each row that is worth one."""
    return {row.hash: text for row in history if (text := headline(row.event))}
