"""Brings an account up to the pipeline date: splits, each session's fills and profit, and then reconciliation."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.account import Account, AccountChange, Ticket
from rdco_assets.execution.activities import LOOKBACK, fee_bases, unbooked, with_booked
from rdco_assets.execution.breaks import reconciled
from rdco_assets.execution.broker import Activity, Broker, BrokerError
from rdco_assets.execution.corporate_actions import rescaled
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.reconciliation import Break
from rdco_assets.execution.settlement import settle
from rdco_assets.sizing import changes
from rdco_assets.workflows.trading.accounts import TROUBLE, connected
from rdco_assets.workflows.trading.live import GET_NEWER, LiveMarket

OTHER_ACCOUNT = (
    "The keys open another paper account than the book's, or it was reset. Export the right keys, or run "
    "`rdco resolve` to take this account's cash and shares into the book."
)


def settle_account(live: LiveMarket, account: Account, *, may_cancel: bool = True) -> AccountChange:
    """Nothing is stored. If the broker fails, the account comes back as it was, with its `trouble`."""
    if live.day < account.book.settled_on:
        trouble = f"The book has reached {account.book.settled_on}, past the pipeline date."
        return AccountChange(account.but(trouble=f"{trouble} {GET_NEWER}."))
    try:
        with connected(live.config, account) as broker:
            if broker.account_id() != account.account_id:
                # It has never heard of the book's orders, and to settle on its word would lose their fills.
                mismatch = Break("account", None, account.book.cash, broker.account().cash, OTHER_ACCOUNT)
                return AccountChange(account.but(trouble=OTHER_ACCOUNT, breaks=(mismatch,)))
            after_splits, splits = rescaled(account, live.served.scales, broker.applies_corporate_actions)
            for symbol, ratio in splits.items():
                broker.split(symbol, ratio)
            change = AccountChange(after_splits.but(trouble=None))
            _settle_sessions(live, change, broker, may_cancel)
            reconcile_account(live.day, change, broker)
            return change
    except (*TROUBLE, RefusedError) as error:
        return AccountChange(account.but(trouble=str(error)))


def reconcile_account(day: date, change: AccountChange, broker: Broker) -> None:
    """Asks the broker how everything stands, and puts the breaks, the balances and its state in the change."""
    tickets = tuple(t.but(report=broker.report(t.order.client_id) or t.report) for t in change.account.tickets)
    account, own_ids = change.account.but(tickets=tickets), {t.order.client_id for t in (*tickets, *change.ended)}
    listed = broker.activities(_activities_since(account))
    account = _with_transfers(account, listed)
    account, change.balances = reconciled(account, broker.account(), listed, broker.foreign_orders(own_ids), day)
    change.account = account.but(simulated=broker.state)


def _activities_since(account: Account) -> date:
    return (account.reconciled_on or account.book.settled_on) - LOOKBACK


def _with_transfers(account: Account, listed: Sequence[Activity]) -> Account:
    """Deposits and withdrawals are no profit, so they need not wait for a session to be settled."""
    transfers = [activity for activity in unbooked(listed, account.activities) if activity.kind == "transfer"]
    if not transfers:
        return account
    book = changes.restate_cash(account.book, account.book.cash + sum(activity.amount for activity in transfers))
    return _noting(account, listed, transfers).but(book=book, outdated=True)


def _noting(account: Account, listed: Sequence[Activity], booked: Sequence[Activity]) -> Account:
    if account.activities is None:
        return account
    return account.but(activities=with_booked(account.activities, listed, booked, _activities_since(account)))


def _settle_sessions(live: LiveMarket, change: AccountChange, broker: Broker, may_cancel: bool) -> None:
    account, engine = change.account, live.config.engine
    if account.book.settled_on == live.day:
        return
    gauges, book, tickets = live.gauges(account, ()), account.book, account.tickets
    held = {holding.symbol for holding in book.holdings}
    listed, bases = broker.activities(since := _activities_since(account)), account.fee_bases
    first = bisect_right(gauges.days, book.settled_on)
    for bar, day in enumerate(gauges.days[first:], first):
        # A false price must not become the mark: it would set the peak, or fire the kill switch.
        doubted = {symbol: fault for symbol in held if (fault := live.price_fault(symbol, day))}
        view = gauges.view(bar, doubted, delisted={symbol for symbol in held if live.is_delisted(symbol, day)})
        book = broker.fund(book, view)
        broker.run_session(view)
        ended = [ticket.but(report=_last_word(ticket, broker, may_cancel)) for ticket in tickets]
        reports = {ticket.order.symbol: ticket.report for ticket in ended if ticket.report}
        due = [new for new in unbooked(listed, account.activities) if new.kind != "transfer" and new.day <= day]
        simulated = broker.applies_corporate_actions
        settled = settle(book, reports, view, engine, simulated=simulated, activities=due, earlier_bases=bases)
        book, tickets, account = settled.book, (), _noting(account, listed, due)
        if not simulated:
            bases = {on: base for on, base in {**bases, **fee_bases(settled.fills)}.items() if on >= since}
        change.ended += ended
        change.fills += settled.fills
        change.profits += settled.profits
    seen = {symbol: account.seen.get(symbol, account.book.settled_on) for symbol in book.positions}
    seen |= {symbol: last for symbol in seen if (last := live.last_bar(symbol)) and last > account.book.settled_on}
    change.account = account.but(book=book, tickets=(), revision=0, seen=seen, fee_bases=bases)


def _last_word(ticket: Ticket, broker: Broker, may_cancel: bool) -> OrderReport:
    """The broker is asked even about an order that is not known to have been sent."""
    client_id = ticket.order.client_id
    if ticket.report and ticket.report.state != "open":
        return ticket.report
    report = broker.report(client_id)
    if report and report.state == "open" and may_cancel:
        report = broker.cancel(client_id)
    if report and report.state == "open":
        raise BrokerError(f"The order for {ticket.order.symbol} is still open after its session. Run `rdco daily`.")
    return report or OrderReport(client_id, "done", detail="it never reached the broker")
