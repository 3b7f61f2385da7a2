"""`rdco retire`, `halt`, `resume` and `resolve`: the owner overrules the plan. Each is in the ledger before it acts."""

from collections.abc import Collection

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.reconciliation import Break
from rdco_assets.execution.simulator import Simulator
from rdco_assets.holdout.ledger.decisions import BreaksResolved, Halted, Resumed, Retired
from rdco_assets.sizing import changes
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workflows.trading.accounts import Account, AccountChange, commit, load_accounts
from rdco_assets.workflows.trading.brokers import alpaca, connected, synced
from rdco_assets.workflows.trading.mandates import MandateGrant, find_active
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_account
from rdco_assets.workflows.trading.watches import end_watches
from rdco_assets.workspace import Workspace


def retire(workspace: Workspace, typed: str, broker: BrokerName | None, *, keep_shares: bool) -> MandateGrant:
    """Its shares are sold by the next plan, or with `keep_shares` leave the book as they are."""
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        ending = find_active(state, typed, broker)
        live, change = open_account(state, ending.broker, f"retired {ending.mandate}", strict=keep_shares)
        if keep_shares:
            _release(workspace, change, ending.mandate)
        else:
            change.account = change.account.but(book=changes.retire(change.account.book, ending.mandate))
        change.events.append(
            Retired(
                broker=ending.broker,
                on=live.day,
                principal=principal(),
                mandate=ending.mandate,
                keeps_shares=keep_shares,
            )
        )
        end_watches(live, change)
        commit(workspace, change)
        return ending


def halt(workspace: Workspace, reason: str) -> list[BrokerName]:
    """Halts every account that is not halted, even one whose broker cannot be reached. Returns which."""
    with workspace.lock():
        running = [broker for broker, account in _accounts(workspace).items() if not account.book.halted]
        for broker in running:
            live, change = open_account(WorkspaceState.of(workspace), broker, "halted", strict=False)
            change.account = change.account.but(book=changes.halt(change.account.book))
            change.events.append(Halted(broker=broker, on=live.day, principal=principal(), reason=reason))
            commit(workspace, change)
        return running


def resume(workspace: Workspace, broker: BrokerName | None) -> list[BrokerName]:
    with workspace.lock():
        halted = [
            name for name, account in _accounts(workspace).items() if account.book.halted and broker in (None, name)
        ]
        if not halted:
            raise RefusedError("Trading is not halted, so there is nothing to resume.")
        for name in halted:
            live, change = open_account(WorkspaceState.of(workspace), name, "resumed")
            change.account = change.account.but(book=changes.resume(change.account.book))
            change.events.append(Resumed(broker=name, on=live.day, principal=principal()))
            commit(workspace, change)
        return halted


def breaks_of(workspace: Workspace, names: Collection[str]) -> dict[BrokerName, list[Break]]:
    """The breaks as last found, of these symbols or `cash`, or with no names all of them."""
    found = {broker: chosen for broker, account in _accounts(workspace).items() if (chosen := _chosen(account, names))}
    if not found:
        which = f" in {listed(names)}" if names else ""
        raise RefusedError(f"The last reconciliation found no break{which}. `rdco daily` reconciles again.")
    return found


def resolve(workspace: Workspace, broker: BrokerName, names: Collection[str]) -> list[Break]:
    """The book takes the broker's figures as they are now. That is neither profit nor loss."""
    with workspace.lock():
        stored = _accounts(workspace)[broker]
        other_account = [mismatch for mismatch in _chosen(stored, names) if mismatch.kind == "account"]
        moved = _moved(workspace, stored) if other_account else AccountChange(stored)
        live, change = open_account(WorkspaceState.of(workspace), broker, "resolved breaks", account=moved.account)
        change.ended += moved.ended
        account, book = change.account, change.account.book
        chosen = [*other_account, *_chosen(account, names)]
        for mismatch in chosen:
            if mismatch.symbol:
                book = changes.restate_quantity(book, mismatch.symbol, max(mismatch.found, 0.0))
            elif mismatch.kind == "cash":
                book = changes.restate_cash(book, book.cash + mismatch.found - mismatch.expected)
        splits = {s: ratio for s, ratio in account.splits.items() if all(mismatch.symbol != s for mismatch in chosen)}
        with connected(workspace, account) as opened:
            change.account = account.but(book=book, splits=splits)
            reconcile_account(live.day, change, opened)
        if chosen:
            sentences = tuple(mismatch.sentence for mismatch in chosen)
            change.events.append(BreaksResolved(broker=broker, on=live.day, principal=principal(), breaks=sentences))
        commit(workspace, change)
        return chosen


def _accounts(workspace: Workspace) -> dict[BrokerName, Account]:
    if accounts := load_accounts(workspace):
        return accounts
    raise RefusedError("Nothing has been deployed, incubated or adopted, so there is no account.")


def _moved(workspace: Workspace, account: Account) -> AccountChange:
    """The account in the account that the keys open now. Its orders stay behind in the old one."""
    with alpaca(workspace) as broker:
        account_id = broker.identity().account_id
    if account_id == account.account_id:
        return AccountChange(account)
    left = [
        t.but(report=OrderReport(t.order.client_id, "done", detail="left in the old account")) for t in account.tickets
    ]
    return AccountChange(account.but(account_id=account_id, tickets=(), book=account.book.but(legs=())), ended=left)


def _chosen(account: Account, names: Collection[str]) -> list[Break]:
    wanted = {normal_symbol(name) for name in names}
    return [
        mismatch for mismatch in account.breaks if not wanted or (mismatch.symbol or mismatch.kind.upper()) in wanted
    ]


def _release(workspace: Workspace, change: AccountChange, mandate: str) -> None:
    account, book = change.account, change.account.book
    own = {holding.symbol: holding.quantity for holding in book.holdings if holding.mandate == mandate and holding.lots}
    book = changes.release(book, mandate)
    if account.broker == "alpaca" and (shared := sorted(own.keys() & book.positions.keys())):
        raise RefusedError(
            f"Other mandates hold {listed(shared)} too, so the shares could not be told apart. Sell them."
        )
    with connected(workspace, account) as broker:
        if isinstance(broker, Simulator):
            for symbol, quantity in own.items():
                broker.transfer(symbol, -quantity)
        change.account = synced(account.but(book=book), broker)
