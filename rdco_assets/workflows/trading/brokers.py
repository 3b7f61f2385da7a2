"""Opens a account's broker."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date

from rdco_assets.core.errors import ConfigError
from rdco_assets.core.ids import content_id
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.broker import BrokerError, BrokerName
from rdco_assets.execution.simulator import SimulatedAccount, Simulator
from rdco_assets.sizing.book import Book
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.accounts import Account
from rdco_assets.workspace import Workspace

# What keeps one account from trading today, and leaves the other to go on.
TROUBLE = (BrokerError, ConfigError)

OpenBroker = Simulator | AlpacaBroker


@contextmanager
def connected(workspace: Workspace, account: Account) -> Iterator[OpenBroker]:
    """What is done on a simulator lasts only once `synced` has put it in the account."""
    if account.simulated:
        yield Simulator(account.simulated, workspace.config.engine)
    else:
        with alpaca(workspace) as broker:
            yield broker


def alpaca(workspace: Workspace) -> closing[AlpacaBroker]:
    return closing(AlpacaBroker(workspace.config.trading, os.environ))


def synced(account: Account, broker: OpenBroker) -> Account:
    return account.but(simulated=broker.state) if isinstance(broker, Simulator) else account


def new_account(state: WorkspaceState, broker: BrokerName, day: date) -> Account:
    """An account that holds only cash. Its id keeps two workspaces' orders apart in one paper account."""
    book_id = content_id(state.history.head, broker)[:8]
    if broker == "simulator":
        cash = state.workspace.config.trading.starting_cash
        return Account(
            broker=broker, book=Book.open(book_id, day, cash), simulated=SimulatedAccount(day=day, cash=cash)
        )
    with alpaca(state.workspace) as opened:
        account_id, cash = opened.identity().account_id, opened.account().cash
    return Account(broker=broker, book=Book.open(book_id, day, cash), account_id=account_id)
