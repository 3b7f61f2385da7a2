"""The one kind of order that can be built: fractional quantity, DAY, LIMIT."""

import math
import re
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal, get_args

from rdco_assets.core.errors import RdcoError
from rdco_assets.core.ids import content_id
from rdco_assets.sizing.words import dollars, share_count

Side = Literal["buy", "sell"]
# "done" is any end but a refusal: filled, cancelled or expired, with whatever was filled by then.
OrderState = Literal["open", "done", "rejected"]

QUANTITY_DECIMALS = 9
MIN_BUY_DOLLARS = 1
MAX_CLIENT_ID_LENGTH = 48
# Far above any real order, and low enough for `Decimal` to keep every digit.
_LARGEST = 1e12


class OrderError(RdcoError):
    """An order that no broker would take."""


@dataclass(frozen=True)
class Order:
    """Decided at the close of `decided_on`, to live for the next session. `quantity` is positive.

    It has no type and no time in force, so it cannot say "market" or "at the opening auction".
    """

    client_id: str
    decided_on: date
    symbol: str
    side: Side
    quantity: float
    limit: float

    contingent: bool = False
    """A followed mandate's purchase, which may count on the same session's sales to pay for it."""

    def __post_init__(self) -> None:
        if self.side not in get_args(Side):
            raise OrderError(f"An order for {self.symbol} must be a buy or a sell, not {self.side!r}.")
        if not self.symbol or not 0 < len(self.client_id) <= MAX_CLIENT_ID_LENGTH:
            raise OrderError(f"An order needs a symbol and a client id of 1 to {MAX_CLIENT_ID_LENGTH} characters.")
        if not (_is_amount(self.quantity) and _is_amount(self.limit)):
            raise OrderError(f"An order for {self.symbol} needs a quantity and a limit price above zero.")

    @property
    def terms(self) -> str:
        limit = dollars(self.limit) if self.limit >= 1 else f"${self.limit:.4f}"
        return f"{self.side.capitalize()} {share_count(self.quantity)} {self.symbol}, limit {limit}"

    @classmethod
    def of(cls, book_id: str, decided_on: date, symbol: str, side: Side, quantity: float, limit: float) -> "Order":
        """The order as a broker takes it. A book has one client id for each symbol and day."""
        if not is_placeable(side, quantity, limit):
            raise OrderError(
                f"No order for {symbol} can be placed: it needs a side, a quantity and a limit price above zero, "
                f"and a purchase must be worth ${MIN_BUY_DOLLARS} or more."
            )
        client_id = _client_id(book_id, decided_on, symbol)
        return cls(client_id, decided_on, symbol, side, rounded_quantity(quantity), rounded_limit(side, limit))


@dataclass(frozen=True)
class OrderReport:
    """The broker's word on an order. The quantity and the mean price are cumulative; `detail` is its own status."""

    client_id: str
    state: OrderState
    filled_quantity: float = 0.0
    filled_price: float | None = None
    fee: float = 0.0
    detail: str = ""


def is_placeable(side: Side, quantity: float, limit: float) -> bool:
    """Whether `Order.of` takes these. After rounding, a buy must be worth a dollar; a sell may be any size."""
    if side not in get_args(Side) or not (_is_amount(quantity) and _is_amount(limit)):
        return False
    value = _exact(rounded_quantity(quantity)) * _exact(rounded_limit(side, limit))
    return value >= MIN_BUY_DOLLARS if side == "buy" else value > 0


def rounded_limit(side: Side, limit: float) -> float:
    """The limit in whole cents, or to four decimals under a dollar: a buy's down and a sell's up."""
    # Twelve digits drop the noise of arithmetic, which would otherwise move 0.1 + 0.2 by a whole tick.
    price = Decimal(f"{limit:.12g}")
    tick = Decimal("0.01") if price >= 1 else Decimal("0.0001")
    return float(price.quantize(tick, ROUND_FLOOR if side == "buy" else ROUND_CEILING))


def rounded_quantity(quantity: float) -> float:
    """The quantity rounded down to nine decimals. A sum of such quantities comes back exact, so an exit leaves none."""
    without_noise = round(_exact(quantity), QUANTITY_DECIMALS + 1)
    return float(without_noise.quantize(Decimal(10) ** -QUANTITY_DECIMALS, ROUND_FLOOR))


def decimal_text(number: float) -> str:
    """The shortest digits that mean `number`, with no exponent: `0.00001`, `250`."""
    return f"{_exact(number).normalize():f}"


def _exact(number: float) -> Decimal:
    return Decimal(repr(float(number)))


def _is_amount(number: float) -> bool:
    return isinstance(number, int | float) and math.isfinite(number) and 0 < number < _LARGEST


def _client_id(book_id: str, decided_on: date, symbol: str) -> str:
    """Readable where the names allow it. Otherwise hashed, since cutting them short could make two ids equal."""
    readable = f"rdco-{book_id}-{decided_on:%Y%m%d}-{symbol}"
    if len(readable) <= MAX_CLIENT_ID_LENGTH and re.fullmatch(r"\w+ [\w.-]+", f"{book_id} {symbol}", re.ASCII):
        return readable
    return f"rdco.{content_id(book_id)}.{decided_on:%Y%m%d}.{content_id(symbol)}"
