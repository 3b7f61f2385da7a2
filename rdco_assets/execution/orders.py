"""The one kind of order that can be built: fractional quantity, DAY, LIMIT."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

Side = Literal["buy", "sell"]
# "done" is any end but a refusal: filled, cancelled or expired, with whatever was filled by then.
OrderState = Literal["open", "done", "rejected"]


@dataclass(frozen=True)
class Order:
    """Decided at the close of `decided_on`, to live for the next session. `quantity` is positive."""

    client_id: str
    decided_on: date
    symbol: str
    side: Side
    quantity: float
    limit: float

    @classmethod
    def of(cls, book_id: str, decided_on: date, symbol: str, side: Side, quantity: float, limit: float) -> "Order":
        """The order as a broker takes it. A book has one client id for each symbol and day."""
        return cls(f"rdco-{book_id}-{decided_on:%Y%m%d}-{symbol}", decided_on, symbol, side, quantity, limit)


@dataclass(frozen=True)
class OrderReport:
    """The broker's word on an order. The quantity and the mean price are cumulative; `detail` is its own status."""

    client_id: str
    state: OrderState
    filled_quantity: float = 0.0
    filled_price: float | None = None
    fee: float = 0.0
    detail: str = ""
