"""What each of the owner's decisions starts from: the account, settled up to the pipeline date."""

from collections.abc import Collection

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.broker import BrokerName
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workflows.trading.accounts import Account, AccountChange, load_accounts
from rdco_assets.workflows.trading.brokers import new_account
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.settling import settle_account


def open_account(
    state: WorkspaceState,
    broker: BrokerName,
    purpose: str,
    symbols: Collection[str] = (),
    *,
    strict: bool = True,
    account: Account | None = None,
) -> tuple[LiveMarket, AccountChange]:
    """The change is for the caller to add to and commit. With `strict`, a broker that cannot be used is a refusal.

    `account` stands in for the stored one.
    """
    accounts = load_accounts(state.workspace)
    live = LiveMarket.open(state.record(), accounts.values(), principal(), purpose, symbols)
    change = settle_account(live, account or accounts.get(broker) or new_account(live.state, broker, live.day))
    if strict and change.account.trouble:
        raise RefusedError(f"Nothing was changed. {change.account.trouble}")
    change.account = change.account.but(outdated=True)
    return live, change
