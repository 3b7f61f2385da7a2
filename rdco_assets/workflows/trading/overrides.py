"""`rdco retire`, `halt`, `resume` and `resolve`: the owner overrides the plan. Each is in the ledger before it acts."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.breaks import moved, named_breaks, resolved
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import BreaksResolved, Halted, Resumed, Retired
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.execution.reconciliation import Break
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.sizing import changes, kill_switch
from rdco_assets.workflows.state import halting_state, load_accounts, principal, trading_state
from rdco_assets.workflows.trading.accounts import commit, connected
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_account
from rdco_assets.workflows.trading.watches import end_watches
from rdco_assets.workspace import Config, Workspace


def retire(workspace: Workspace, typed: str, broker: BrokerName | None, *, keep_shares: bool) -> MandateGrant:
    """Its shares are sold by the next plan, or with `keep_shares` leave the book as they are."""
    with trading_state(workspace) as state:
        ending = find_mandate(active_grants(state.grants, broker), state.book, typed)
        broker, mandate = ending.broker, ending.mandate
        live, change = open_account(state, broker, f"retired {mandate}", strict=keep_shares)
        if keep_shares:
            change.account = _released(workspace.config, change.account, mandate)
        else:
            change.account = change.account.but(book=changes.retire(change.account.book, mandate))
        change.events.append(
            Retired(broker=broker, on=live.day, principal=principal(), mandate=mandate, keeps_shares=keep_shares)
        )
        end_watches(change, state.grants, state.holdout.watched, live.day)
        commit(state.ledger, change)
        return ending


def halt(workspace: Workspace, reason: str) -> list[BrokerName]:
    """Halts every account that is not halted, even one whose broker cannot be reached. Returns which."""
    with halting_state(workspace) as state:
        running = [broker for broker, account in _accounts(workspace).items() if not account.book.halted]
        for broker in running:
            live, change = open_account(state, broker, "halted", strict=False)
            change.account = change.account.but(book=kill_switch.halt(change.account.book))
            change.events.append(Halted(broker=broker, on=live.day, principal=principal(), reason=reason))
            commit(state.ledger, change)
        return running


def resume(workspace: Workspace, broker: BrokerName | None) -> list[BrokerName]:
    with trading_state(workspace) as state:
        halted = [name for name, own in _accounts(workspace).items() if own.book.halted and broker in (None, name)]
        if not halted:
            raise RefusedError("Trading is not halted, so there is nothing to resume.")
        for name in halted:
            live, change = open_account(state, name, "resumed")
            change.account = change.account.but(book=kill_switch.resume(change.account.book))
            change.events.append(Resumed(broker=name, on=live.day, principal=principal()))
            commit(state.ledger, change)
        return halted


def breaks_of(workspace: Workspace, names: Collection[str]) -> dict[BrokerName, list[Break]]:
    """The breaks as last found, of these symbols or `cash`, or with no names all of them."""
    found = {name: chosen for name, account in _accounts(workspace).items() if (chosen := named_breaks(account, names))}
    if not found:
        which = f" in {listed(names)}" if names else ""
        raise RefusedError(f"The last reconciliation found no break{which}. `rdco daily` reconciles again.")
    return found


def resolve(workspace: Workspace, broker: BrokerName, names: Collection[str]) -> list[Break]:
    """The book takes the broker's figures as they are now."""
    with trading_state(workspace) as state:
        start = AccountChange(_accounts(workspace)[broker])
        if chosen := [mismatch for mismatch in named_breaks(start.account, names) if mismatch.kind == "account"]:
            with connected(workspace.config, start.account) as opened:
                start = moved(start.account, opened.account_id())
        live, change = open_account(state, broker, "resolved breaks", account=start.account)
        change.ended += start.ended
        chosen += named_breaks(change.account, names)
        change.account = resolved(change.account, chosen)
        with connected(workspace.config, change.account) as opened:
            reconcile_account(live.day, change, opened)
        if chosen:
            sentences = tuple(mismatch.sentence for mismatch in chosen)
            change.events.append(BreaksResolved(broker=broker, on=live.day, principal=principal(), breaks=sentences))
        commit(state.ledger, change)
        return chosen


def _accounts(workspace: Workspace) -> dict[BrokerName, Account]:
    if accounts := load_accounts(workspace):
        return accounts
    raise RefusedError("Nothing has been deployed, incubated or adopted, so there is no account.")


def find_mandate(active: Sequence[MandateGrant], book: TrialBook, typed: str) -> MandateGrant:
    """The mandate that is meant by its own id, its strategy's name or any id of its candidate."""
    meant = [grant for grant in active if grant.mandate.lower() == typed.strip().lower()]
    meant = meant or [grant for grant in active if grant.frozen and grant.frozen.candidate.strategy == typed.strip()]
    if not meant:
        with suppress(RefusedError):
            key = book.find(typed)[0].candidate.id
            meant = [grant for grant in active if grant.candidate_id == key]
    if len(meant) > 1:
        choices = listed(f"{grant.mandate} at {grant.broker}" for grant in meant)
        raise RefusedError(f"{typed} could mean {choices}. Give its id, or --broker.")
    if not meant:
        names = listed(grant.mandate for grant in active)
        raise RefusedError(f"Nothing is trading as {typed!r}. " + (f"These are: {names}." if names else "Nothing is."))
    return meant[0]


def _released(config: Config, account: Account, mandate: str) -> Account:
    own = {held.symbol: held.quantity for held in account.book.holdings if held.mandate == mandate and held.lots}
    book = changes.release(account.book, mandate)
    if account.broker == "alpaca" and (shared := sorted(own.keys() & book.positions.keys())):
        raise RefusedError(
            f"Other mandates hold {listed(shared)} too, so the shares could not be told apart. Sell them."
        )
    with connected(config, account) as broker:
        for symbol, quantity in own.items():
            broker.transfer(symbol, -quantity)
        return account.but(book=book, simulated=broker.state)
