"""Seals the first block, and makes each reseal."""

from datetime import date

from rdco_assets.holdout.feeds.access_log import JOB, Access, log_granted
from rdco_assets.holdout.ledger.rows import BlockSealed, EpochOpened, Resealed
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger, Transaction
from rdco_assets.holdout.settings import AccessSettings, Policy
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.scores import open_scores
from rdco_assets.holdout.store.snapshots import freeze
from rdco_assets.holdout.store.stores import Stores


def seal_first(epoch: EpochOpened, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    first, state = epoch.first_block, ledger.history.holdout
    sealed = _sealed(stores, state.growing_id, first.start, first.end, first.bars, state.policy)
    with ledger.transaction() as transaction:
        _append_seal(transaction, sealed, state, access)


def reseal(due: Resealed, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    """Append to the accruing block, seal it if it is long enough, and open the scores of what joins TRAIN."""
    state, sealed = ledger.history.holdout, None
    if due.bars >= state.policy.holdout.min_block_bars:
        sealed = _sealed(stores, due.block_id, due.start, due.on, due.bars, state.requested(state.written))
    opened = [
        (answer.block_id, open_scores(stores, answer))
        for query in state.queries.values()
        if (answer := query.answer)
        and not query.opened
        and (answer.block_id in (*due.promoted, *due.released) or state.all_blocks[answer.block_id].state == "TRAIN")
        and answer.scores_object not in state.lost_objects
    ]
    with ledger.transaction() as transaction:
        row = transaction.append(due).seq
        if sealed:
            _append_seal(transaction, sealed, state, access)
        for block_id, scores in opened:
            transaction.append(scores)
            scope = f"scores of {scores.candidate_id}, opened as the block joined TRAIN"
            log_granted(transaction.tables, Access(block_id, JOB, "metric read", scope), row, access)


def _sealed(stores: Stores, block_id: str, start: date, end: date, bars: int, policy: Policy) -> BlockSealed:
    return BlockSealed(
        block_id=block_id,
        start=start,
        sealed_through=end,
        bars=bars,
        budget=policy.holdout.budget(bars),
        bar=policy.rule_text,
        snapshot=freeze(stores, manifest(stores).values(), start, end),
    )


def _append_seal(transaction: Transaction, sealed: BlockSealed, state: HoldoutState, access: AccessSettings) -> None:
    transaction.append(sealed)
    scope = f"froze every series from {sealed.start} to {sealed.sealed_through}"
    log_granted(transaction.tables, Access(sealed.block_id, JOB, "seal", scope), state.epoch_row, access)
