"""Finds an account's breaks with its broker, and resolves them by taking the broker's figures."""

from collections.abc import Collection, Sequence
from datetime import date

from rdco_assets.data.symbols import normal_symbol
from rdco_assets.execution.account import Account, AccountChange, Balance
from rdco_assets.execution.activities import already_in_cash, unbooked
from rdco_assets.execution.broker import Activity, BrokerAccount
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.reconciliation import Break, reconcile
from rdco_assets.sizing import changes


def reconciled(
    account: Account, at_broker: BrokerAccount, listed: Sequence[Activity], foreign_orders: Collection[str], day: date
) -> tuple[Account, list[Balance]]:
    """Working orders' fills and the `listed` activities are allowed for until the next settlement books them."""
    shares, cash, reserved = account.book.positions, account.book.cash, 0.0
    for order, report in ((ticket.order, ticket.report) for ticket in account.tickets):
        if report and report.state == "open" and order.side == "buy":
            reserved += (order.quantity - report.filled_quantity) * order.limit
        if report and report.filled_quantity:
            bought = report.filled_quantity * (1 if order.side == "buy" else -1)
            shares[order.symbol] = shares.get(order.symbol, 0.0) + bought
            cash -= bought * (report.filled_price or 0.0) + report.fee
    if account.activities is None:
        account = account.but(activities=already_in_cash(listed, at_broker.cash - cash))
    cash += sum(activity.amount for activity in unbooked(listed, account.activities))
    unsplit = {symbol: held / account.splits.get(symbol, 1.0) for symbol, held in shares.items()}
    found = reconcile(unsplit, cash, at_broker, account.splits)
    after = account.but(
        reconciled_on=day,
        buying_power=None if at_broker.buying_power is None else at_broker.buying_power + reserved,
        breaks=found.breaks,
        splits={symbol: ratio for symbol, ratio in account.splits.items() if symbol in found.broken_symbols},
        foreign=tuple(sorted({*found.foreign, *foreign_orders})),
    )
    balances = [Balance(None, at_broker.cash, cash, found.cash_is_broken)] + [
        Balance(symbol, at_broker.positions.get(symbol, 0.0), shares.get(symbol), symbol in found.broken_symbols)
        for symbol in sorted({*shares, *at_broker.positions})
    ]
    return after.but(outdated=account.outdated or _touched(after) != _touched(account)), balances


def named_breaks(account: Account, names: Collection[str]) -> list[Break]:
    """Those of these symbols or of `cash`, or with no names all of them."""
    keys = {normal_symbol(name) for name in names}
    return [mismatch for mismatch in account.breaks if not keys or (mismatch.symbol or mismatch.kind.upper()) in keys]


def resolved(account: Account, breaks: Sequence[Break]) -> Account:
    """The difference is neither profit nor loss."""
    book = account.book
    for mismatch in breaks:
        if mismatch.symbol:
            book = changes.restate_quantity(book, mismatch.symbol, max(mismatch.found, 0.0))
        elif mismatch.kind == "cash":
            book = changes.restate_cash(book, book.cash + mismatch.found - mismatch.expected)
    symbols = {mismatch.symbol for mismatch in breaks}
    return account.but(book=book, splits={s: ratio for s, ratio in account.splits.items() if s not in symbols})


def moved(account: Account, account_id: str | None) -> AccountChange:
    """The book in another of the broker's accounts. Its orders stay behind in the old one."""
    if account_id == account.account_id:
        return AccountChange(account)
    detail = "left in the old account"
    left = [ticket.but(report=OrderReport(ticket.order.client_id, "done", detail=detail)) for ticket in account.tickets]
    fresh = account.but(account_id=account_id, activities=None, tickets=(), book=account.book.but(legs=()))
    return AccountChange(fresh, ended=left)


def _touched(account: Account) -> set[tuple[str, str | None]]:
    return {(mismatch.kind, mismatch.symbol) for mismatch in account.breaks} | {("foreign", s) for s in account.foreign}
