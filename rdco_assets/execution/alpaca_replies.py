"""The fields that rdco reads from Alpaca's replies.

The SDK's own models fail a whole reply over one new status or one retired field, so these take their place.
"""

from datetime import date
from decimal import Decimal
from typing import Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator, model_validator

from rdco_assets.execution.broker import Activity, ActivityKind
from rdco_assets.execution.orders import OrderReport, OrderState

_FINISHED = frozenset({"filled", "canceled", "expired", "replaced", "done_for_day", "calculated", "rejected"})
# By how the type begins, the first match counting. Mergers and the like move shares too, and are left to be a break.
_ACTIVITY_KINDS: dict[ActivityKind, tuple[str, ...]] = {
    "fee": ("FEE", "CFEE", "DIVFEE", "PTC", "PTR"),
    "income": ("DIV", "CGD", "INT"),
    "transfer": ("CSD", "CSW", "JNL", "ACATC"),
}


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ErrorReply(Reply):
    code: int
    message: str


class AccountReply(Reply):
    id: str
    account_number: str
    status: str
    cash: float
    buying_power: float | None = None
    trading_blocked: bool | None = None
    account_blocked: bool | None = None
    trade_suspended_by_user: bool | None = None

    @property
    def obstacle(self) -> str | None:
        """Why the account takes no orders, if it does not."""
        if self.trade_suspended_by_user:
            return "trading is suspended in its settings"
        if self.trading_blocked or self.account_blocked:
            return "Alpaca has blocked it"
        return None if self.status in ("ACTIVE", "PAPER_ONLY") else "it is not active"


class PositionReply(Reply):
    symbol: str
    qty: Decimal
    side: str = "long"

    @property
    def shares(self) -> Decimal:
        return -abs(self.qty) if self.side == "short" else self.qty


class ActivityReply(Reply):
    id: str
    activity_type: str
    day: date | None = Field(default=None, alias="date")
    net_amount: float | None = None
    symbol: str | None = None
    status: str | None = None

    @field_validator("day", mode="before")
    @classmethod
    def _without_time(cls, value: object) -> object:
        return value[:10] if isinstance(value, str) else value

    def activity(self) -> Activity | None:
        """None if it is of no kind that can be booked. One that is cancelled or pending has moved no cash."""
        kind = next((kind for kind, types in _ACTIVITY_KINDS.items() if self.activity_type.startswith(types)), None)
        if kind is None or self.day is None or self.net_amount is None:
            return None
        amount = 0.0 if self.status in ("canceled", "pending", "rejected") else self.net_amount
        return Activity(id=self.id, day=self.day, kind=kind, amount=amount, symbol=self.symbol or None)


class AssetReply(Reply):
    fractionable: bool


class ClockReply(Reply):
    timestamp: AwareDatetime
    is_open: bool
    next_open: AwareDatetime
    next_close: AwareDatetime


class OrderReply(Reply):
    id: UUID
    client_order_id: str
    status: str
    # An order of several legs, placed by hand, has neither.
    symbol: str | None = None
    side: str | None = None
    filled_qty: float = Field(ge=0)
    filled_avg_price: float | None = None

    @model_validator(mode="after")
    def _fills_have_a_price(self) -> Self:
        if self.filled_qty and self.filled_avg_price is None:
            raise ValueError("a fill has no price")
        return self

    @property
    def state(self) -> OrderState:
        """A status that is not known to be final counts as open."""
        if self.status == "rejected" and not self.filled_qty:
            return "rejected"
        return "done" if self.status in _FINISHED else "open"

    def report(self) -> OrderReport:
        price = self.filled_avg_price if self.filled_qty else None
        return OrderReport(self.client_order_id, self.state, self.filled_qty, price, detail=self.status)
