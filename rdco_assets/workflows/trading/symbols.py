"""The symbols that trading needs fresh bars of."""

from rdco_assets.execution.broker import BrokerName
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.accounts import load_accounts
from rdco_assets.workflows.trading.mandates import mandate_grants
from rdco_assets.workspace import Workspace


def traded_symbols(workspace: Workspace, broker: BrokerName | None = None) -> set[str]:
    """What is held, and what an active strategy may buy, at one broker or at both. Invented symbols are left out."""
    accounts = [account for account in load_accounts(workspace).values() if broker in (None, account.broker)]
    if not accounts:
        return set()
    state, invented = WorkspaceState.of(workspace), set[str]()
    symbols = {symbol for account in accounts for symbol in account.book.positions}
    for grant in mandate_grants(state.history):
        if grant.frozen and grant.frozen.synthetic:
            invented |= set(grant.frozen.members)
        elif grant.frozen and not grant.retired_on and broker in (None, grant.broker):
            index = read_lists(workspace.stores, state.holdout).memberships.get(grant.frozen.universe or "")
            symbols |= set(grant.frozen.members if index is None else index["tickers"][-1])
    return symbols - invented - set(workspace.config.data.delisted)
