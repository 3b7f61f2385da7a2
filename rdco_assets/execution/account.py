"""One account between commands. Its JSON is stored for good: add fields with defaults, and never rename or drop one."""

from dataclasses import dataclass, field
from datetime import date

from pydantic import Field

from rdco_assets.core.events import Event
from rdco_assets.data.calendar import sessions_after
from rdco_assets.execution.broker import Activity, BrokerName, SimulatedAccount
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.execution.reconciliation import Break
from rdco_assets.execution.settlement import Profit
from rdco_assets.sizing.book import Book, Stored
from rdco_assets.sizing.capital import CENT
from rdco_assets.sizing.limits import Limit


class Ticket(Stored):
    """An order, and the broker's latest word on it. With no word yet, it may or may not have been sent."""

    order: Order
    report: OrderReport | None = None

    @property
    def state(self) -> str:
        return self.report.state if self.report else "recorded"

    @property
    def status(self) -> str:
        """Its state in the broker's own word."""
        return self.report.detail or self.report.state if self.report else "not sent"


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
    buying_power: float | None = None
    """As in `BrokerAccount`, with what rdco's own open purchases reserve given back."""

    activities: tuple[Activity, ...] | None = None
    """The broker's recent ones that are in the book's cash. None until it has first been asked."""

    fee_bases: dict[date, dict[str, float]] = Field(default_factory=dict)
    """For recent sessions, the dollars of each mandate's trades, among which a fee that comes late is divided."""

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
        """The caps that unsent managed purchases would pass. The planner leaves none, so this is a second check."""
        unsent = [ticket.order for ticket in self.tickets if ticket.report is None]
        buys = [order for order in unsent if order.side == "buy" and not order.contingent]
        return [
            limit
            for limit in self.limits
            if (bought := sum(o.quantity * o.limit for o in buys if limit.kind == "cash" or o.symbol in limit.symbols))
            and limit.used + bought > limit.cap + CENT
        ]

    @property
    def next_session(self) -> date:
        """The one that its orders are for."""
        return sessions_after(self.book.planned_on or self.book.settled_on, 1)[0]

    def lines_behind(self, ticket: Ticket) -> list[TargetLine]:
        """The mandates' trades that were netted into an order."""
        return [line for line in self.lines if line.symbol == ticket.order.symbol and line.wanted != line.held]

    def has_orders_to_send(self, day: date | None) -> bool:
        """Whether a plan that is still sound, and was made at this day's close, has an order that is not sent."""
        unsent = any(ticket.report is None for ticket in self.tickets)
        return unsent and not (self.outdated or self.trouble or self.passed_caps) and self.book.planned_on == day


@dataclass(frozen=True)
class Balance:
    """Shares of a symbol, or with none the cash, as the broker and the book have them."""

    symbol: str | None
    at_broker: float
    in_book: float | None
    is_break: bool


@dataclass
class AccountChange:
    """An account's next state, and what is committed with it."""

    account: Account
    ended: list[Ticket] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    profits: list[Profit] = field(default_factory=list)
    balances: list[Balance] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
