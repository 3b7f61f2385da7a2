"""Opens an account's broker, and stores the account with its rows in the other tables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import astuple
from datetime import date

from rdco_assets.core.errors import ConfigError
from rdco_assets.core.ids import content_id
from rdco_assets.execution.account import Account, AccountChange, Balance, TargetLine, Ticket
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.broker import Broker, BrokerError, BrokerName, SimulatedAccount
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.simulator import Simulator
from rdco_assets.holdout.ledger.storage import Ledger, Transaction
from rdco_assets.sizing.book import Book
from rdco_assets.storage.table import Table
from rdco_assets.storage.trading_tables import (
    ATTRIBUTION,
    BROKER_STATE,
    DEPLOYMENTS,
    DESKS,
    FILLS,
    ORDERS,
    TARGET_POSITIONS,
)
from rdco_assets.storage.warehouse import Writer
from rdco_assets.workspace import Config

# What keeps one account from trading today, and leaves the other to go on.
TROUBLE = (BrokerError, ConfigError)


def alpaca(config: Config) -> closing[AlpacaBroker]:
    return closing(AlpacaBroker(config.trading, os.environ))


def connected(config: Config, account: Account) -> AbstractContextManager[Broker]:
    """What is done on a simulator lasts only once its `state` has been put in the account."""
    return nullcontext(Simulator(account.simulated, config.engine)) if account.simulated else alpaca(config)


def new_account(config: Config, broker: BrokerName, day: date, ledger_head: str) -> Account:
    """An account that holds only cash. Its id keeps two workspaces' orders apart in one paper account."""
    book_id = content_id(ledger_head, broker)[:8]
    if broker == "simulator":
        cash = config.trading.starting_cash
        return Account(
            broker=broker, book=Book.open(book_id, day, cash), simulated=SimulatedAccount(day=day, cash=cash)
        )
    with alpaca(config) as opened:
        account_id, cash = opened.account_id(), opened.account().cash
    return Account(broker=broker, book=Book.open(book_id, day, cash), account_id=account_id)


def commit(ledger: Ledger, change: AccountChange) -> Account:
    """Store the account, its rows in the other tables and its ledger rows, all or none."""
    with ledger.transaction() as transaction:
        transaction.extend(change.events)
        store(transaction, [change])
    return change.account


def store(transaction: Transaction, changes: Sequence[AccountChange]) -> None:
    """Leave the tables as these changes to one account would in turn. Their events must be in the ledger already."""
    tables, account = transaction.tables, changes[-1].account
    broker = account.broker
    if any(change.events for change in changes):
        tables.replace(DEPLOYMENTS, transaction.history.grants)
    tables.delete(DESKS, "broker", [broker])
    tables.insert(DESKS, DESKS.frame([(broker, account.model_dump_json())]))
    _write_orders(tables, broker, [ticket for change in changes for ticket in (*change.ended, *change.account.tickets)])
    fills, profits = [row for c in changes for row in c.fills], [row for c in changes for row in c.profits]
    for table, rows in ((FILLS, fills), (ATTRIBUTION, profits)):
        tables.insert(table, table.frame((day, broker, *rest) for day, *rest in map(astuple, rows)))
    balances = {change.account.book.settled_on: change.balances for change in changes if change.balances}
    planned = (change.account for change in changes if change.account.book.planned_on == change.account.book.settled_on)
    _replace_days(tables, BROKER_STATE, broker, balances)
    _replace_days(tables, TARGET_POSITIONS, broker, {version.book.settled_on: version.lines for version in planned})


def _write_orders(tables: Writer, broker: BrokerName, tickets: Sequence[Ticket]) -> None:
    """Each order's last ticket stands."""
    last_places = {ticket.order.client_id: place for place, ticket in enumerate(tickets)}
    if last_places:
        tables.delete(ORDERS, "client_id", list(last_places))
    rows = []
    for ticket in (tickets[place] for place in sorted(last_places.values())):
        order, report = ticket.order, ticket.report or OrderReport(ticket.order.client_id, "open")
        what = (order.client_id, order.decided_on, broker, order.symbol, order.side, order.quantity, order.limit)
        rows.append((*what, ticket.state, report.filled_quantity, report.filled_price, report.detail or None))
    tables.insert(ORDERS, ORDERS.frame(rows))


def _replace_days(
    tables: Writer, table: Table, broker: BrokerName, days: Mapping[date, Iterable[Balance | TargetLine]]
) -> None:
    if days:
        tables.tuples(f"DELETE FROM {table} WHERE broker = ? AND list_contains(?, date)", broker, list(days))
        tables.insert(table, table.frame((day, broker, *vars(row).values()) for day in days for row in days[day]))
