"""The ledger rows that are worth an alert, in words. None of them holds a price or a score."""

from rdco_assets.core.words import counted, listed
from rdco_assets.holdout import decisions, events
from rdco_assets.storage.chain import Entry

_CONSEQUENCES = {
    "burned": "The block is burned: it answers no more queries.",
    "quarantined": "It costs one query, and later queries leave those dates out.",
    "none": "The block is already retired, so it costs nothing.",
}


def consequence_text(look: events.Viewed) -> str:
    return _CONSEQUENCES[look.consequence]


def headline(entry: Entry) -> str | None:
    """What a row says, if it is a holdout event."""
    match entry.kind:
        case events.BlockSealed.kind:
            sealed = entry.event(events.BlockSealed)
            held = f"{listed(sealed.symbols)} from " if sealed.symbols else ""
            return (
                f"Block {sealed.block_id} is sealed: {held}{sealed.start} to {sealed.sealed_through}, "
                f"{sealed.bars:,} bars, "
                f"with a budget of {counted(sealed.budget, 'query', 'queries')}."
            )
        case events.BlockSupplemented.kind:
            added = entry.event(events.BlockSupplemented)
            return f"Block {added.block_id} was supplemented with bars of {listed(added.symbols)} that it lacked."
        case events.Resealed.kind:
            reseal = entry.event(events.Resealed)
            joined = f" {listed(reseal.promoted)} joined TRAIN, which now ends on {reseal.train_end}."
            return (
                f"Reseal {reseal.number}, of {reseal.on}, added {reseal.bars_added} bars to block {reseal.block_id}."
                + (joined if reseal.promoted else "")
                + (f" The symbols of {listed(reseal.released)} are now served." if reseal.released else "")
            )
        case events.Submitted.kind:
            submitted = entry.event(events.Submitted)
            return f"{submitted.principal} submitted {submitted.candidate_id}, {submitted.candidate.label}."
        case events.SubmissionMoved.kind:
            moved = entry.event(events.SubmissionMoved)
            if moved.symbol_block:
                return f"{moved.principal} moved {moved.candidate_id} from the queue to block {moved.symbol_block}."
            return f"{moved.candidate_id} is back in the queue, at no cost. {moved.reason}"
        case events.SubmissionDropped.kind:
            dropped = entry.event(events.SubmissionDropped)
            return f"{dropped.candidate_id} left the queue unanswered, at no cost. {dropped.reason}"
        case events.QueryDebited.kind if entry.event(events.QueryDebited).remaining_budget == 0:
            return f"Block {entry.event(events.QueryDebited).block_id} has spent its budget and is retired."
        case events.QueryAnswered.kind:
            answer = entry.event(events.QueryAnswered)
            return f"Block {answer.block_id} answered {answer.verdict} for {answer.candidate_id} ({answer.interval})."
        case events.Viewed.kind:
            look = entry.event(events.Viewed)
            return (
                f"{look.principal} viewed {listed(look.symbols)} in block {look.block_id}, {look.span[0]} to "
                f"{look.span[1]}, for {look.owner} ({look.reason}). {consequence_text(look)}"
            )
        case events.SignedOff.kind:
            signed = entry.event(events.SignedOff)
            return f"{signed.by} signed off exception {signed.view_row}."
        case events.PolicyAmended.kind:
            return amendment_text(entry.event(events.PolicyAmended))
        case events.Recovered.kind:
            loss = entry.event(events.Recovered)
            return f"A loss was recorded, and all that was sealed is burned. {' '.join(loss.faults)}"
        case decisions.Halted.kind:
            halted = entry.event(decisions.Halted)
            return f"Trading at {halted.broker} was halted on {halted.on}. {halted.reason}"
        case events.Restored.kind:
            return f"The workspace was restored from {entry.event(events.Restored).backup}."
    return None


def amendment_text(amendment: events.PolicyAmended) -> str:
    parts = (("In force now", amendment.tightened), ("From the next block", amendment.deferred))
    changes = " ".join(f"{when}: {'; '.join(lines)}." for when, lines in parts if lines)
    return f"The policy was amended. {changes or 'It is back to what is in force.'}"
