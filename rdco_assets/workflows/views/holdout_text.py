"""The holdout's blocks and verdicts in words, from the ledger alone."""

from dataclasses import fields

from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.report.block_spans import BlockLine
from rdco_assets.workspace import Config


def block_line(block: Block) -> BlockLine:
    return BlockLine(*(getattr(block, key.name) for key in fields(BlockLine)))


def block_standing(block: Block) -> str:
    """Whether it answers queries, and if not, why."""
    budget = counted(block.budget, "query", "queries")
    if block.burned:
        return f"{block.id} is burned: its bars may have been seen, so it answers no more queries."
    if block.state == "SEALED":
        return f"{block.id} is sealed, with {block.budget - block.spent} left of a budget of {budget}."
    if block.state == "ACCRUING":
        until = "`rdco run` finishes its seal" if block.symbols else "a reseal makes it long enough to be sealed"
        return f"{block.id} is accruing, with {counted(block.bars, 'bar')}, and answers nothing until {until}."
    if block.state == "TRAIN":
        return f"{block.id} is retired, and has joined TRAIN."
    why = f"its budget of {budget} is spent" if block.spent >= block.budget else "a newer block has taken its place"
    return f"{block.id} is retired: {why}, so it answers no more."


def block_symbols_text(block: Block) -> str:
    return f"{block.id} holds {listed(block.symbols, most=50)}. Its bars are worth {block.length:,}."


def verdict_line(query: Query, config: Config) -> str:
    submission, answer = query.submission, query.answer
    where = config.surface_title(submission.surface, submission.candidate.symbols)
    who = f"{submission.candidate.label} [{submission.trial_id}] on {where}"
    if answer is None and query.debit:
        return f"QUEUED: {who}. Block {query.block_id} was charged for it, and has not finished its answer."
    if answer is None:
        return f"QUEUED: {who}. It is frozen, and is answered in turn once a sealed block has budget."
    line = (
        f"{answer.verdict}: {who}. The holdout's block {answer.block_id} gives no score, only a bound on its edge over "
        f"the market: {answer.interval} at 95%, one-sided."
    )
    if debit := query.debit:
        shaped = ", and an earlier verdict shaped it" * debit.adaptive
        line += f" It was query {debit.query_number} of this workspace, at N = {debit.cumulative_n:,}{shaped}."
    return line
