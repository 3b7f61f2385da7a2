"""Freezes a block's wrong series again, as they are stored now. Its dates, spent units and verdicts stand."""

from collections.abc import Collection

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.feeds.access_log import JOB, Access, log_granted
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.corrections import BlockRefrozen
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.seal.symbol_blocks import worth_now
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.snapshots import refrozen
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.wrong_bars import WrongBars


def terms(stores: Stores, state: HoldoutState, block: Block, symbols: Collection[str]) -> tuple[int, int | None]:
    """The block's budget and worth with these series frozen again. Neither can rise. Raises if they cannot be."""
    if not block.symbols:
        return block.budget, None
    worth = min(block.length, worth_now(stores, state, block, symbols))
    return max(block.spent, min(block.budget, state.policy.holdout.budget(worth))), worth


def refreeze(block_id: str, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    """Act on a request. The bars may have changed since it was made, so what no longer qualifies is left as it is."""
    state = ledger.history.holdout
    block, (row, request) = state.all_blocks[block_id], state.refreezes[block_id]
    symbols = tuple(s for s in WrongBars.of(stores, state, block).correctable if s in request.symbols)
    try:
        budget, worth = terms(stores, state, block, symbols)
    except RefusedError:
        symbols, budget, worth = (), block.budget, block.effective_bars
    landed = manifest(stores)
    snapshots = refrozen(stores, block, [landed[symbol] for symbol in symbols]) if symbols else block.snapshots
    with ledger.transaction() as transaction:
        transaction.append(
            BlockRefrozen(block_id=block_id, symbols=symbols, snapshots=snapshots, budget=budget, effective_bars=worth)
        )
        log_granted(transaction.tables, Access(block_id, JOB, "seal", "froze again", symbols), row, access)
