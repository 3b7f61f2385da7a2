"""`rdco holdout refreeze`: asks for a block's wrong bars to be frozen again. `holdout_job` then does it."""

from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.holdout.feeds.access_log import Access, log_granted, log_refused
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.corrections import RefreezeRequested
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.seal.refreezing import terms
from rdco_assets.holdout.store.wrong_bars import WrongBars, open_blocks
from rdco_assets.workflows.holdout.job import launch_if_due
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.state import locked_state, principal
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class RefreezeProposal:
    """A request that is not made yet, and the budget that the block would then have."""

    request: RefreezeRequested
    block: Block
    budget: int
    ledger_head: str


def propose(workspace: Workspace, typed: str | None) -> RefreezeProposal:
    """For the named block, else the sealed date block. A refusal is put in the access log."""
    with locked_state(workspace) as state:
        state.require_train_end()
        holdout = state.holdout
        block = _chosen(holdout, typed)
        try:
            symbols = _correctable(WrongBars.of(workspace.stores, holdout, block))
            budget, _ = terms(workspace.stores, holdout, block, symbols)
        except RefusedError as refusal:
            log_refused(workspace.warehouse, Access(block.id, principal(), "seal", "freeze again"), str(refusal))
            raise
        if block.symbols:
            with workspace.warehouse.write() as tables:
                read = Access(block.id, principal(), "metric read", "co-movement, before a refreeze", block.symbols)
                log_granted(tables, read, holdout.reservations[block.id][0], workspace.config.access)
        request = RefreezeRequested(block_id=block.id, symbols=symbols, principal=principal())
        return RefreezeProposal(request, block, budget, state.history.head)


def refreeze(workspace: Workspace, jobs: Jobs, proposal: RefreezeProposal) -> None:
    with locked_state(workspace, proposal.ledger_head) as state:
        state.record(proposal.request)
        launch_if_due(state, jobs)


def _chosen(holdout: HoldoutState, typed: str | None) -> Block:
    blocks = {block.id: block for block in open_blocks(holdout)}
    named = typed.upper() if typed else next((key for key, block in blocks.items() if not block.symbols), None)
    if named in blocks:
        return blocks[named]
    if named is None or named not in holdout.all_blocks:
        problem = f"There is no block {named}" if named else "No date block has budget"
        raise RefusedError(
            f"{problem}. " + (f"Choose {listed(blocks)} with --block." if blocks else "See `rdco status`.")
        )
    state = holdout.all_blocks[named].state
    why = "is not frozen until it is sealed" if state == "ACCRUING" else "answers nothing more"
    raise RefusedError(f"Block {named} is {state} and {why}. It needs no refreeze: stored bars are used from here on.")


def _correctable(wrong: WrongBars) -> tuple[str, ...]:
    if wrong.correctable:
        return wrong.correctable
    if wrong.answered:
        raise RefusedError(wrong.answered_text)
    raise RefusedError(
        f"No series of block {wrong.block.id} has been replaced or mended since it was frozen, and a small revision "
        "does not change a block. Import the right bars with --revise first."
    )
