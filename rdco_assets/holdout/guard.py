"""The guard: what the ledger and the calendar say is due, which is all that `holdout_job` may do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.feeds.access_log import Access, log_refused
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.query import answering
from rdco_assets.holdout.seal import date_blocks, refreezing, symbol_blocks
from rdco_assets.holdout.seal.reseal_calendar import due_reseal, next_reseal_date
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.strategy.limits import DEFAULT_LIMITS, Limits


@dataclass(frozen=True)
class HoldoutTask:
    """One step that is due, and the block that it concerns. A kill leaves it undone, or for the next to finish."""

    block_id: str
    description: str
    perform: Callable[[Stores, Ledger, AccessSettings], None]


def next_task(state: HoldoutState, sessions: Sequence[date], limits: Limits = DEFAULT_LIMITS) -> HoldoutTask | None:
    """The oldest unfinished work. A spent budget is no reason for anything: only the calendar brings a reseal."""
    if state.epoch is None:
        return None
    if not state.blocks:
        return HoldoutTask(state.growing_id, "sealed the first block", partial(date_blocks.seal_first, state.epoch))
    for block_id in state.refreezes:
        return HoldoutTask(block_id, "froze its wrong bars again", partial(refreezing.refreeze, block_id))
    for waiting in state.queue:
        if debit := waiting.debit:
            finish = partial(answering.resume, debit, limits)
            return HoldoutTask(
                debit.block_id, f"went on with the query of {waiting.submission.candidate.label}", finish
            )
    for reserved in state.symbol_blocks.values():
        if reserved.state == "ACCRUING":
            return HoldoutTask(reserved.id, "sealed its symbols", partial(symbol_blocks.seal, reserved.id))
    for waiting in state.queue:
        if block := state.symbol_blocks[waiting.symbol_block] if waiting.symbol_block else state.sealed:
            start = partial(answering.debit, waiting, block, limits)
            return HoldoutTask(block.id, f"took up the query of {waiting.submission.candidate.label}", start)
    if due := due_reseal(state, sessions):
        return HoldoutTask(due.block_id, f"made reseal {due.number}, of {due.on}", partial(date_blocks.reseal, due))
    return None


def partitions(state: HoldoutState) -> list[str]:
    """The blocks that a run may name: those that exist, and the one that the next reseal adds to."""
    return list(dict.fromkeys([*state.all_blocks, state.growing_id])) if state.epoch else []


def nothing_due(state: HoldoutState, sessions: Sequence[date]) -> str:
    return f"Nothing is due: no query can be answered, and the next reseal is on {next_reseal_date(state, sessions)}."


def authorize(
    stores: Stores,
    state: HoldoutState,
    sessions: Sequence[date],
    block_id: str | None,
    principal: str,
    false_tag: str | None = None,
) -> None:
    """Refuse a run, and log it, unless it names a real block. One with a `false_tag` must find work due as well."""
    if state.epoch is None:
        reason = "Nothing is sealed, and no seal is registered. Run `rdco seal`."
    elif block_id not in partitions(state):
        reason = f"There is no block {block_id!r}: blocks are made by the calendar or a seal, not by naming them."
    elif false_tag and next_task(state, sessions) is None:
        reason = f"Nothing is due, and the run's tag {false_tag!r} is not true: tags authorize nothing."
    else:
        return
    known = block_id if block_id in partitions(state) else None
    log_refused(stores.warehouse, Access(known, principal, "launch", f"holdout_job for {block_id!r}"), reason)
    raise RefusedError(reason)
