"""One account between commands. Its JSON is stored for good: add fields with defaults, and never rename or drop one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

import polars as pl
from pydantic import Field, ValidationError

from rdco_assets.core.errors import StorageError
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.reconciliation import Break
from rdco_assets.execution.settlement import Profit
from rdco_assets.execution.simulator import SimulatedAccount
from rdco_assets.sizing.book import Book, Stored
from rdco_assets.sizing.limits import Limit
from rdco_assets.storage import trading_tables as trading
from rdco_assets.storage.chain import Event
from rdco_assets.storage.table import Table
from rdco_assets.storage.warehouse import Writer
from rdco_assets.workflows.trading.mandates import write_deployments
from rdco_assets.workspace import Workspace

CENT = 0.01


class Ticket(Stored):
    """An order, and the broker's latest word on it. With no word yet, it may or may not have been sent."""

    order: Order
    report: OrderReport | None = None

    @property
    def state(self) -> str:
        return self.report.state if self.report else "recorded"


class TargetLine(Stored):
    """One mandate's target in one symbol, as in `target_positions`."""

    mandate: str
    symbol: str
    price: float | None
    held: float
    wanted: float
    stop: float | None
    cause: str | None
    bound: str | None
    why: str


class Account(Stored):
    broker: BrokerName
    book: Book
    simulated: SimulatedAccount | None = None
    account_id: str | None = None

    scales: dict[str, float] = Field(default_factory=dict)
    """By symbol, what turns a stored price into the book's dollars. A change in it is a split."""

    seen: dict[str, date] = Field(default_factory=dict)
    """Each held symbol's newest bar whose dividend is paid. Dividends on bars that come late are paid late."""

    reconciled_on: date | None = None
    breaks: tuple[Break, ...] = ()
    splits: dict[str, float] = Field(default_factory=dict)
    """Those that the book has applied and the broker has not."""

    foreign: tuple[str, ...] = ()
    """Symbols in which the account has shares or orders that are not rdco's."""

    trouble: str | None = None
    """Why the broker could not be used at the last try."""

    outdated: bool = False
    """The owner has changed the book since it was planned."""

    revision: int = 0
    tickets: tuple[Ticket, ...] = ()
    lines: tuple[TargetLine, ...] = ()
    limits: tuple[Limit, ...] = ()
    warnings: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    """What kept a symbol or a strategy out of the plan."""

    @property
    def passed_caps(self) -> list[Limit]:
        """The caps that the unsent purchases would pass. The planner leaves none, so this is a second pair of eyes."""
        buys = [ticket.order for ticket in self.tickets if ticket.order.side == "buy" and ticket.report is None]
        return [
            limit
            for limit in self.limits
            if (bought := sum(o.quantity * o.limit for o in buys if limit.kind == "cash" or o.symbol in limit.symbols))
            and limit.used + bought > limit.cap + CENT
        ]


@dataclass(frozen=True)
class Balance:
    """Shares of a symbol, or with none the cash, as the broker and the book have them."""

    symbol: str | None
    at_broker: float
    in_book: float | None
    is_break: bool


@dataclass
class AccountChange:
    """A account's next state, and what is committed with it."""

    account: Account
    ended: list[Ticket] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    profits: list[Profit] = field(default_factory=list)
    balances: list[Balance] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def load_accounts(workspace: Workspace) -> dict[BrokerName, Account]:
    with workspace.warehouse.read() as tables:
        states = tables.tuples(f"SELECT state FROM {trading.DESKS} ORDER BY broker")
    try:
        return {account.broker: account for account in (Account.model_validate_json(state) for (state,) in states)}
    except ValidationError as error:
        raise StorageError("The table `desks` was altered, and cannot be read. Restore a backup.") from error


def commit(workspace: Workspace, change: AccountChange) -> Account:
    """Store the account, its rows in the other tables and its ledger rows, all or none."""
    account = change.account
    with workspace.stores.ledger.transaction() as transaction:
        tables = transaction.tables
        for event in change.events:
            transaction.append(event)
        if change.events:
            write_deployments(tables, transaction.history)
        tables.delete(trading.DESKS, "broker", [account.broker])
        _insert(tables, trading.DESKS, [(account.broker, account.model_dump_json())])
        _write_orders(tables, account, [*change.ended, *account.tickets])
        fills = [(f.day, account.broker, f.mandate, f.symbol, f.quantity, f.price, f.fee, f.kind) for f in change.fills]
        _insert(tables, trading.FILLS, fills)
        profits = [
            (p.day, account.broker, p.mandate, p.pnl, p.realised, p.income, p.fees, p.value, p.signal_return)
            for p in change.profits
        ]
        _insert(tables, trading.ATTRIBUTION, profits)
        if change.balances:
            _replace_day(tables, trading.BROKER_STATE, account, account.book.settled_on, map(_fields, change.balances))
        if account.book.planned_on == account.book.settled_on:
            _replace_day(
                tables, trading.TARGET_POSITIONS, account, account.book.settled_on, map(_fields, account.lines)
            )
    return account


def finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _fields(row: Balance | TargetLine) -> tuple[object, ...]:
    return tuple(vars(row).values())


def _write_orders(tables: Writer, account: Account, tickets: Sequence[Ticket]) -> None:
    tables.delete(trading.ORDERS, "client_id", [ticket.order.client_id for ticket in tickets])
    rows = []
    for ticket in tickets:
        order, report = ticket.order, ticket.report or OrderReport(ticket.order.client_id, "open")
        what = (
            order.client_id,
            order.decided_on,
            account.broker,
            order.symbol,
            order.side,
            order.quantity,
            order.limit,
        )
        rows.append((*what, ticket.state, report.filled_quantity, report.filled_price, report.detail or None))
    _insert(tables, trading.ORDERS, rows)


def _replace_day(tables: Writer, table: Table, account: Account, day: date, rows: Iterable[tuple[object, ...]]) -> None:
    tables.tuples(f"DELETE FROM {table} WHERE date = ? AND broker = ?", day, account.broker)
    _insert(tables, table, [(day, account.broker, *row) for row in rows])


def _insert(tables: Writer, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
    tables.insert(table, pl.DataFrame(rows, table.schema, orient="row"))
