"""What the daily round and the owner's decisions start from: the live feed, and an account settled up to it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.feeds.live import LiveRequest, live_feed
from rdco_assets.workflows.state import WorkspaceState, load_accounts, principal
from rdco_assets.workflows.trading.accounts import new_account
from rdco_assets.workflows.trading.layouts import Layouts
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.watches import end_watches


def open_live(
    state: WorkspaceState, accounts: Iterable[Account], principal: str, purpose: str, also: Collection[str] = ()
) -> LiveMarket:
    """Reads what the mandates trade and the accounts hold, through the pipeline date, and logs that."""
    if state.as_of is None:
        raise RefusedError(f"{state.benchmark} has no bars yet. Run `rdco fetch`, or `rdco import FILE`.")
    return next(open_days(state, accounts, principal, purpose, [state.as_of], also))


def open_days(
    state: WorkspaceState,
    accounts: Iterable[Account],
    principal: str,
    purpose: str,
    days: Sequence[date],
    also: Collection[str] = (),
) -> Iterator[LiveMarket]:
    """The market as each of these rising days shows it. All the reads are logged first."""
    config, active = state.workspace.config, active_grants(state.grants)
    frozen = [grant.frozen for grant in active if grant.frozen]
    series = {holding.symbol for account in accounts for holding in account.book.holdings}.union(
        also, *(row.features for row in frozen), *(row.named_symbols for row in frozen)
    )
    ledger_row = max((grant.ledger_row for grant in state.grants), default=len(state.history))
    universes = {row.universe for row in frozen if row.universe}
    request = LiveRequest(principal, purpose, ledger_row, days[-1], state.benchmark, series, universes, days[:-1])
    stores = state.workspace.stores
    with stores.warehouse.lock():  # An import beside a halt must not replace a file between its listing and its read.
        served = live_feed(stores, state.holdout, request, config.data.cash_rate_percent, config.access)
    layouts = Layouts(served.feed, config.sizing)
    return (LiveMarket(config, day, served.through(day), active, layouts) for day in days)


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
    state.record()
    live = open_live(state, accounts.values(), principal(), purpose, symbols)
    account = account or accounts.get(broker) or new_account(live.config, broker, live.day, state.history.head)
    change = settle_account(live, account)
    if not change.account.trouble:
        end_watches(change, state.grants, state.holdout.watched, live.day)
    elif strict:
        raise RefusedError(f"Nothing was changed. {change.account.trouble}")
    change.account = change.account.but(outdated=True)
    return live, change
