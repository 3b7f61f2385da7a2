"""Opens an account's broker, and stores the account with its rows in the other tables."""

import os
from collections.abc import Iterable, Sequence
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
from rdco_assets.holdout.ledger.storage import Ledger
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
    account, broker = change.account, change.account.broker
    with ledger.transaction() as transaction:
        tables = transaction.tables
        for event in change.events:
            transaction.append(event)
        if change.events:
            tables.replace(DEPLOYMENTS, transaction.history.grants)
        tables.delete(DESKS, "broker", [broker])
        tables.insert(DESKS, DESKS.frame([(broker, account.model_dump_json())]))
        _write_orders(tables, broker, [*change.ended, *account.tickets])
        for table, rows in ((FILLS, change.fills), (ATTRIBUTION, change.profits)):
            tables.insert(table, table.frame((day, broker, *rest) for day, *rest in map(astuple, rows)))
        if change.balances:
            _replace_day(tables, BROKER_STATE, account, change.balances)
        if account.book.planned_on == account.book.settled_on:
            _replace_day(tables, TARGET_POSITIONS, account, account.lines)
    return account


def _write_orders(tables: Writer, broker: BrokerName, tickets: Sequence[Ticket]) -> None:
    tables.delete(ORDERS, "client_id", [ticket.order.client_id for ticket in tickets])
    rows = []
    for ticket in tickets:
        order, report = ticket.order, ticket.report or OrderReport(ticket.order.client_id, "open")
        what = (order.client_id, order.decided_on, broker, order.symbol, order.side, order.quantity, order.limit)
        rows.append((*what, ticket.state, report.filled_quantity, report.filled_price, report.detail or None))
    tables.insert(ORDERS, ORDERS.frame(rows))


def _replace_day(tables: Writer, table: Table, account: Account, rows: Iterable[Balance | TargetLine]) -> None:
    day = account.book.settled_on
    tables.tuples(f"DELETE FROM {table} WHERE date = ? AND broker = ?", day, account.broker)
    tables.insert(table, table.frame((day, account.broker, *vars(row).values()) for row in rows))
