"""`rdco capital`: a strategy that is trading gets more or less capital."""

from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import CapitalChanged
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.sizing import changes
from rdco_assets.sizing.capital import require_available
from rdco_assets.workflows.research.as_traded import train_record
from rdco_assets.workflows.state import WorkspaceState, load_accounts, principal, trading_state
from rdco_assets.workflows.trading.accounts import commit
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.overrides import find_mandate
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class CapitalProposal:
    """A change that is not made yet. `record` is the mandate's TRAIN backtest with the new capital."""

    grant: MandateGrant
    capital: float
    previous: float | None
    record: TradedRecord | None
    ledger_head: str


def propose_capital(workspace: Workspace, typed: str, capital: float, broker: BrokerName | None) -> CapitalProposal:
    state = WorkspaceState.read(workspace)
    grant = find_mandate(active_grants(state.grants, broker), state.book, typed)
    if grant.frozen is None or grant.sleeve == "conviction-core":
        raise RefusedError(f"Only a strategy has capital, and {grant.mandate} is a thesis or adopted holdings.")
    book = load_accounts(workspace)[grant.broker].book
    require_available(book, grant.mandate, capital)
    source = state.book.strategies[grant.frozen.candidate.code_id].source
    train = train_record(workspace, state.holdout, grant.frozen, source, book.equity)
    record = train.traded(grant.sizing, capital) if train else None
    return CapitalProposal(grant, capital, book.mandate(grant.mandate).capital, record, state.history.head)


def change_capital(workspace: Workspace, proposal: CapitalProposal) -> None:
    """The next daily run trades to it. The change is neither profit nor loss, and the drift band stays."""
    broker, mandate = proposal.grant.broker, proposal.grant.mandate
    with trading_state(workspace, proposal.ledger_head) as state:
        live, change = open_account(state, broker, f"changed the capital of {mandate}")
        book = change.account.book
        change.account = change.account.but(book=changes.set_capital(book, mandate, proposal.capital))
        previous = book.mandate(mandate).capital
        change.events.append(
            CapitalChanged(
                broker=broker,
                on=live.day,
                principal=principal(),
                mandate=mandate,
                capital=proposal.capital,
                previous=previous,
            )
        )
        commit(state.ledger, change)
