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
from rdco_assets.workflows.state import Situation, principal
from rdco_assets.workflows.trading.accounts import Change, Desk, commit, load_desks
from rdco_assets.workflows.trading.brokers import alpaca, connected, synced
from rdco_assets.workflows.trading.mandates import Appointment, find_active
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_desk
from rdco_assets.workflows.trading.watches import end_watches
from rdco_assets.workspace import Workspace


def retire(workspace: Workspace, typed: str, broker: BrokerName | None, *, keep_shares: bool) -> Appointment:
    """Its shares are sold by the next plan, or with `keep_shares` leave the book as they are."""
    with workspace.lock():
        situation = Situation.of(workspace)
        ending = find_active(situation, typed, broker)
        live, change = open_account(situation, ending.broker, f"retired {ending.mandate}", strict=keep_shares)
        if keep_shares:
            _release(workspace, change, ending.mandate)
        else:
            change.desk = change.desk.but(book=changes.retire(change.desk.book, ending.mandate))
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
        running = [broker for broker, desk in _desks(workspace).items() if not desk.book.halted]
        for broker in running:
            live, change = open_account(Situation.of(workspace), broker, "halted", strict=False)
            change.desk = change.desk.but(book=changes.halt(change.desk.book))
            change.events.append(Halted(broker=broker, on=live.day, principal=principal(), reason=reason))
            commit(workspace, change)
        return running


def resume(workspace: Workspace, broker: BrokerName | None) -> list[BrokerName]:
    with workspace.lock():
        halted = [name for name, desk in _desks(workspace).items() if desk.book.halted and broker in (None, name)]
        if not halted:
            raise RefusedError("Trading is not halted, so there is nothing to resume.")
        for name in halted:
            live, change = open_account(Situation.of(workspace), name, "resumed")
            change.desk = change.desk.but(book=changes.resume(change.desk.book))
            change.events.append(Resumed(broker=name, on=live.day, principal=principal()))
            commit(workspace, change)
        return halted


def breaks_of(workspace: Workspace, names: Collection[str]) -> dict[BrokerName, list[Break]]:
    """The breaks as last found, of these symbols or `cash`, or with no names all of them."""
    found = {broker: chosen for broker, desk in _desks(workspace).items() if (chosen := _chosen(desk, names))}
    if not found:
        which = f" in {listed(names)}" if names else ""
        raise RefusedError(f"The last reconciliation found no break{which}. `rdco daily` reconciles again.")
    return found


def resolve(workspace: Workspace, broker: BrokerName, names: Collection[str]) -> list[Break]:
    """The book takes the broker's figures as they are now. That is neither profit nor loss."""
    with workspace.lock():
        stored = _desks(workspace)[broker]
        other_account = [one for one in _chosen(stored, names) if one.kind == "account"]
        moved = _moved(workspace, stored) if other_account else Change(stored)
        live, change = open_account(Situation.of(workspace), broker, "resolved breaks", desk=moved.desk)
        change.ended += moved.ended
        desk, book = change.desk, change.desk.book
        chosen = [*other_account, *_chosen(desk, names)]
        for one in chosen:
            if one.symbol:
                book = changes.restate_quantity(book, one.symbol, max(one.found, 0.0))
            elif one.kind == "cash":
                book = changes.restate_cash(book, book.cash + one.found - one.expected)
        splits = {s: ratio for s, ratio in desk.splits.items() if all(one.symbol != s for one in chosen)}
        with connected(workspace, desk) as opened:
            change.desk = desk.but(book=book, splits=splits)
            reconcile_desk(live.day, change, opened)
        if chosen:
            sentences = tuple(one.sentence for one in chosen)
            change.events.append(BreaksResolved(broker=broker, on=live.day, principal=principal(), breaks=sentences))
        commit(workspace, change)
        return chosen


def _desks(workspace: Workspace) -> dict[BrokerName, Desk]:
    if desks := load_desks(workspace):
        return desks
    raise RefusedError("Nothing has been deployed, incubated or adopted, so there is no account.")


def _moved(workspace: Workspace, desk: Desk) -> Change:
    """The desk in the account that the keys open now. Its orders stay behind in the old one."""
    with alpaca(workspace) as broker:
        account_id = broker.identity().account_id
    if account_id == desk.account_id:
        return Change(desk)
    left = [
        t.but(report=OrderReport(t.order.client_id, "done", detail="left in the old account")) for t in desk.tickets
    ]
    return Change(desk.but(account_id=account_id, tickets=(), book=desk.book.but(legs=())), ended=left)


def _chosen(desk: Desk, names: Collection[str]) -> list[Break]:
    wanted = {normal_symbol(name) for name in names}
    return [one for one in desk.breaks if not wanted or (one.symbol or one.kind.upper()) in wanted]


def _release(workspace: Workspace, change: Change, mandate: str) -> None:
    desk, book = change.desk, change.desk.book
    own = {holding.symbol: holding.quantity for holding in book.holdings if holding.mandate == mandate and holding.lots}
    book = changes.release(book, mandate)
    if desk.broker == "alpaca" and (shared := sorted(own.keys() & book.positions.keys())):
        raise RefusedError(
            f"Other mandates hold {listed(shared)} too, so the shares could not be told apart. Sell them."
        )
    with connected(workspace, desk) as broker:
        if isinstance(broker, Simulator):
            for symbol, quantity in own.items():
                broker.transfer(symbol, -quantity)
        change.desk = synced(desk.but(book=book), broker)
