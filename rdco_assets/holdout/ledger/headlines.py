"""The ledger rows that are worth an alert, in words. None of them holds a price or a score."""

from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.ledger import decisions, rows
from rdco_assets.storage.chain import Entry

_CONSEQUENCES = {
    "burned": "The block is burned: it answers no more queries.",
    "quarantined": "It costs one query, and later queries leave those dates out.",
    "none": "The block is already retired, so it costs nothing.",
}


def consequence_text(look: rows.Viewed) -> str:
    return _CONSEQUENCES[look.consequence]


def headline(entry: Entry) -> str | None:
    """What a row says, if it is a holdout event."""
    match entry.kind:
        case rows.BlockSealed.kind:
            sealed = entry.event(rows.BlockSealed)
            held = f"{listed(sealed.symbols)} from " if sealed.symbols else ""
            return (
                f"Block {sealed.block_id} is sealed: {held}{sealed.start} to {sealed.sealed_through}, "
                f"{sealed.bars:,} bars, "
                f"with a budget of {counted(sealed.budget, 'query', 'queries')}."
            )
        case rows.BlockSupplemented.kind:
            added = entry.event(rows.BlockSupplemented)
            return f"Block {added.block_id} was supplemented with bars of {listed(added.symbols)} that it lacked."
        case rows.Resealed.kind:
            reseal = entry.event(rows.Resealed)
            joined = f" {listed(reseal.promoted)} joined TRAIN, which now ends on {reseal.train_end}."
            return (
                f"Reseal {reseal.number}, of {reseal.on}, added {reseal.bars_added} bars to block {reseal.block_id}."
                + (joined if reseal.promoted else "")
                + (f" The symbols of {listed(reseal.released)} are now served." if reseal.released else "")
            )
        case rows.Submitted.kind:
            submitted = entry.event(rows.Submitted)
            return f"{submitted.principal} submitted {submitted.candidate_id}, {submitted.candidate.label}."
        case rows.SubmissionMoved.kind:
            moved = entry.event(rows.SubmissionMoved)
            if moved.symbol_block:
                return f"{moved.principal} moved {moved.candidate_id} from the queue to block {moved.symbol_block}."
            return f"{moved.candidate_id} is back in the queue, at no cost. {moved.reason}"
        case rows.SubmissionDropped.kind:
            dropped = entry.event(rows.SubmissionDropped)
            return f"{dropped.candidate_id} left the queue unanswered, at no cost. {dropped.reason}"
        case rows.QueryDebited.kind if entry.event(rows.QueryDebited).remaining_budget == 0:
            return f"Block {entry.event(rows.QueryDebited).block_id} has spent its budget and is retired."
        case rows.QueryAnswered.kind:
            answer = entry.event(rows.QueryAnswered)
            return f"Block {answer.block_id} answered {answer.verdict} for {answer.candidate_id} ({answer.interval})."
        case rows.Viewed.kind:
            look = entry.event(rows.Viewed)
            return (
                f"{look.principal} viewed {listed(look.symbols)} in block {look.block_id}, {look.span[0]} to "
                f"{look.span[1]}, for {look.owner} ({look.reason}). {consequence_text(look)}"
            )
        case rows.SignedOff.kind:
            signed = entry.event(rows.SignedOff)
            return f"{signed.by} signed off exception {signed.view_row}."
        case rows.PolicyAmended.kind:
            return amendment_text(entry.event(rows.PolicyAmended))
        case rows.Recovered.kind:
            loss = entry.event(rows.Recovered)
            return f"A loss was recorded, and all that was sealed is burned. {' '.join(loss.faults)}"
        case decisions.Halted.kind:
            halted = entry.event(decisions.Halted)
            return f"Trading at {halted.broker} was halted on {halted.on}. {halted.reason}"
        case rows.Restored.kind:
            return f"The workspace was restored from {entry.event(rows.Restored).backup}."
    return None


def amendment_text(amendment: rows.PolicyAmended) -> str:
    parts = (("In force now", amendment.tightened), ("From the next block", amendment.deferred))
    changes = " ".join(f"{when}: {'; '.join(lines)}." for when, lines in parts if lines)
    return f"The policy was amended. {changes or 'It is back to what is in force.'}"
