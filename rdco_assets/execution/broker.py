"""What the simulator and an Alpaca paper account both do."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

from pydantic import Field

from rdco_assets.core.errors import RdcoError
from rdco_assets.execution.orders import Order, OrderReport
from rdco_assets.sizing.book import Book, Stored
from rdco_assets.sizing.view import View

BrokerName = Literal["simulator", "alpaca"]
ActivityKind = Literal["fee", "income", "transfer"]


class BrokerError(RdcoError):
    """The broker gave no usable answer. An order being sent may have landed; sending it again is safe."""


@dataclass(frozen=True)
class BrokerAccount:
    """The broker's own view. `positions` are shares by symbol, in rdco's spelling of symbols."""

    cash: float
    positions: Mapping[str, float]

    buying_power: float | None = None
    """The purchases that it would accept now, on cash and on margin. None if it funds them as they fill."""


class Activity(Stored):
    """Dollars that the broker added to the cash without a trade, or took from it. A transfer is no profit or loss."""

    id: str
    day: date
    kind: ActivityKind
    amount: float
    symbol: str | None = None


class SimulatedAccount(Stored):
    """The simulator's stored state, as of the close of `day`. It remembers orders until the session after their own."""

    day: date
    cash: float
    positions: dict[str, float] = Field(default_factory=dict)
    open_orders: tuple[Order, ...] = ()
    reports: tuple[OrderReport, ...] = ()


class Broker(Protocol):
    """Trading uses a broker through this alone. What only a simulator needs does nothing by default."""

    @property
    def applies_corporate_actions(self) -> bool:
        """Whether it pays dividends and interest, applies splits and sells what is delisted. Paper accounts do not."""
        return False

    @property
    def state(self) -> SimulatedAccount | None:
        """What rdco must store for it, if it has no memory of its own."""
        return None

    def account(self) -> BrokerAccount: ...

    def account_id(self) -> str | None:
        """Which account it has opened, where there could be more than one."""
        return None

    def send(self, order: Order) -> OrderReport:
        """Place the order unless its client id is already known. A refusal is a report, not an error."""
        ...

    def report(self, client_id: str) -> OrderReport | None:
        """How an order stands, or None if the broker never received it."""
        ...

    def cancel(self, client_id: str) -> OrderReport | None:
        """Cancel an order if it is open, and return how it stands afterwards."""
        ...

    def activities(self, since: date) -> list[Activity]:
        """Those that it has recorded since that day, oldest first."""
        return []

    def foreign_orders(self, own_ids: Collection[str]) -> set[str]:
        """The symbols in which someone else has an open order."""
        return set()

    def require_session_after(self, day: date) -> None:
        """Raise `BrokerError` if an order sent now would work in another session than the one after `day`."""
        return

    def fund(self, book: Book, view: View) -> Book:
        """Before a session, cut its contingent purchases to the cash that its sales will bring, if it can know."""
        return book

    def run_session(self, view: View) -> object:
        """Let a session pass, where no exchange does that."""
        return None

    def transfer(self, symbol: str, quantity: float) -> None:
        """Move adopted shares in, or released ones out with a negative count, unless the account holds them anyway."""
        return

    def split(self, symbol: str, ratio: float) -> None:
        """Make each share `ratio` shares, if it applies corporate actions."""
        return
