"""One account's state. Its JSON is stored for good: add fields with defaults, and never rename or drop one."""

from collections.abc import Iterable
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.units import Horizon
from rdco_assets.core.words import suggestion

# Brokers count shares to this many decimals.
SHARE_DECIMALS = 9
# Two counts of shares that differ by no more than this differ by a broker's rounding.
SHARE_TOLERANCE = 1e-6

BookSleeve = Literal["satellite", "overlay", "conviction-core", "index"]
Origin = Literal["deployed", "incubated", "adopted"]
SizingMethod = Literal["follow", "managed"]
# Why a holding is being traded.
Cause = Literal[
    "entry", "resize", "add", "scale-out", "exit", "stop", "halt", "overlay", "confirmation", "anchors", "retirement",
    "rescale", "overdraft",
]  # fmt: skip
# What set a holding's size, or kept it from being traded.
Bound = Literal[
    "weight", "volatility", "risk", "kelly", "unit", "overlay", "name", "cluster", "heat", "cash",
    "halt", "break", "frozen", "membership", "history", "cool-off",
]  # fmt: skip


class Stored(BaseModel):
    """Frozen, finite, and intolerant of unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)


class Following(Stored):
    """The rules under which a followed mandate was judged, and how far the account's limits scale it."""

    band: float
    limit_offset_bps: float

    scale: float = 1.0
    """The share of its capital that the last plan let it put to work. `bound` is what cut it."""

    bound: Bound | None = None

    sized_at: float | None = None
    """The scale at which all its holdings were last sized together. With None, the next plan does that."""


class Mandate(Stored):
    """Whoever owns positions: a strategy, a thesis, or holdings adopted with no signal."""

    id: str
    sleeve: BookSleeve
    origin: Origin
    horizon: Horizon = "daily"
    retired: bool = False

    capital: float | None = None
    """The dollars promised to it, plus its profit since. Without any, a strategy has an equal part of the rest."""

    following: Following | None = None
    """Set if it holds its judged weights. It then has `capital`."""

    kelly: float | None = Field(default=None, ge=0)
    """Once earned, the full-Kelly multiple of its weights. Sizing takes at most a quarter of it."""

    decided_on: date | None = None
    confirmed_on: date | None = None
    """The date of the newest confirmation that a thesis has acted on."""

    readings: tuple[float, ...] = ()
    """The exposure that an overlay asked for in each of the latest sessions."""

    exposure: float = 1.0
    """The overlays' multiplier, as last applied to its holdings."""

    @property
    def method(self) -> SizingMethod:
        return "follow" if self.following else "managed"

    @property
    def promised(self) -> float:
        return 0.0 if self.retired else max(self.capital or 0.0, 0.0)

    @property
    def is_strategy(self) -> bool:
        return not (self.retired or self.origin == "adopted" or self.sleeve == "conviction-core")

    @property
    def asked_exposure(self) -> float:
        """The least of the readings, so that exposure falls at once and rises only after a calm spell."""
        return min(self.readings, default=1.0)


class Lot(Stored):
    bought_on: date
    quantity: float = Field(gt=0)
    price: float = Field(ge=0)

    transfer_price: float | None = Field(default=None, exclude_if=lambda price: price is None)
    """What a share was worth when it came into the book without a trade, as by an adoption."""

    @property
    def basis(self) -> float:
        """The price from which the book counts its profit. Tax is on `price`."""
        return self.price if self.transfer_price is None else self.transfer_price


class Stop(Stored):
    """`risk` is the first stop's distance from `entry`, and `high` the highest close since."""

    price: float
    entry: float
    risk: float
    high: float
    adds: int = 0
    scaled_out: bool = False


class Holding(Stored):
    """One mandate's position in one symbol. It has no lots while it waits to be bought, or cools off after a stop."""

    mandate: str
    symbol: str
    lots: tuple[Lot, ...] = ()
    mark: float = 0.0

    weight: float = 0.0
    """What the mandate last decided. It stands until the shares are sold."""

    adopted: float = 0.0
    """The shares of an adopted holding at full exposure."""

    stop: Stop | None = None
    stopped_on: date | None = None

    goal: float | None = None
    """The shares that orders are working toward, day after day until they fill."""

    cause: Cause | None = None
    bound: Bound | None = None

    @property
    def quantity(self) -> float:
        return shares(sum([lot.quantity for lot in self.lots]))

    @property
    def value(self) -> float:
        return self.quantity * self.mark


class Leg(Stored):
    """One mandate's part of a symbol's order: shares, negative for a sale. Opposite legs cross at `price`."""

    mandate: str
    symbol: str
    quantity: float
    price: float


class Loss(Stored):
    """A sale at a loss, kept while a purchase could wash it. `loss` is positive dollars."""

    symbol: str
    sold_on: date
    quantity: float
    loss: float


class Book(Stored):
    """`legs` were planned at the close of `planned_on`, and wait for the next session's settlement."""

    id: str
    settled_on: date
    cash: float
    peak: float
    halted: bool = False
    planned_on: date | None = None
    mandates: tuple[Mandate, ...] = ()
    holdings: tuple[Holding, ...] = ()
    legs: tuple[Leg, ...] = ()
    losses: tuple[Loss, ...] = ()

    @classmethod
    def open(cls, id: str, day: date, cash: float, mandates: Iterable[Mandate] = ()) -> "Book":
        """An account that is all cash at the close of `day`. That cash is its first peak."""
        return cls(id=id, settled_on=day, cash=cash, peak=cash, mandates=tuple(mandates))

    @property
    def equity(self) -> float:
        return self.cash + sum([holding.value for holding in self.holdings])

    @property
    def positions(self) -> dict[str, float]:
        """Shares by symbol, as the broker should show them."""
        totals: dict[str, float] = {}
        for holding in self.holdings:
            if holding.lots:
                totals[holding.symbol] = shares(totals.get(holding.symbol, 0.0) + holding.quantity)
        return totals

    def mandate(self, id: str) -> Mandate:
        for mandate in self.mandates:
            if mandate.id == id:
                return mandate
        known = [mandate.id for mandate in self.mandates]
        raise RefusedError(f"Nothing is deployed, incubated or adopted as {id!r}.{suggestion(id, known)}")


def shares(quantity: float) -> float:
    """A count of shares without the noise of float sums."""
    return round(quantity, SHARE_DECIMALS)


def apportion(total: float, parts: list[float]) -> list[float]:
    """`total` shares divided in proportion to `parts`, so that the pieces add up to it."""
    pieces, whole = [], sum(parts)
    for part in parts:
        pieces.append(shares(total * min(part / whole, 1.0)) if whole > 0 else 0.0)
        total, whole = shares(total - pieces[-1]), whole - part
    return pieces
