"""`rdco holdout seal-symbols`: reserves symbols that research has never had. `holdout_job` then seals them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.holdout.feeds.access_log import Access, log_refused
from rdco_assets.holdout.ledger.rows import SymbolsReserved
from rdco_assets.holdout.seal.symbol_blocks import SymbolRequest, assess
from rdco_assets.validation.verdict.rule import edge_floor
from rdco_assets.workflows.holdout.job import launch_if_due
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.state import locked_state, principal
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class SymbolProposal:
    """A reservation that is not made yet, and about the annual IR that Bar 1 would need."""

    reservation: SymbolsReserved
    ledger_head: str
    needed_ir: float


def propose(workspace: Workspace, typed: Sequence[str]) -> SymbolProposal | None:
    """None if just these symbols are already reserved, and wait for the job. A refusal is put in the access log."""
    symbols, config = tuple(sorted(set(map(normal_symbol, typed)))), workspace.config
    if not symbols:
        raise RefusedError("Name the symbols to seal, as in `rdco holdout seal-symbols A,B`.")
    with locked_state(workspace) as state:
        train_end, holdout = state.require_train_end(), state.holdout
        if any(block.state == "ACCRUING" and block.symbols == symbols for block in holdout.symbol_blocks.values()):
            return None
        state.require_no_reseal_due()
        request = SymbolRequest(
            symbols=symbols,
            train_end=train_end,
            listed_symbols=config.listed_symbols,
            universes=config.universes,
            trusted=config.data.trusted,
            warmup_bars=config.sweep.warmup_bars,
            principal=principal(),
        )
        try:
            reservation = assess(workspace.stores, holdout, request, config.access)
        except RefusedError as refusal:
            log_refused(workspace.warehouse, Access(None, principal(), "seal", ", ".join(symbols)), str(refusal))
            raise
        needed_ir = edge_floor(reservation.effective_bars, holdout.policy.verdict)
        return SymbolProposal(reservation, state.history.head, needed_ir)


def seal(workspace: Workspace, jobs: Jobs, proposal: SymbolProposal | None) -> None:
    """From the reservation on, the wall refuses the symbols. With no proposal, an earlier one is finished."""
    with locked_state(workspace, proposal.ledger_head if proposal else None) as state:
        if proposal:
            state.record(proposal.reservation)
        launch_if_due(state, jobs)
