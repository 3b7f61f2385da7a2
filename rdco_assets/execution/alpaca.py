"""An Alpaca paper account as a `Broker`. alpaca-py is loaded when one is opened."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote

from rdco_assets.data.calendar import NEW_YORK, sessions_after
from rdco_assets.execution.alpaca_access import AlpacaAccess
from rdco_assets.execution.alpaca_client import AlpacaClient, DeclinedError, OutageError
from rdco_assets.execution.alpaca_replies import (
    AccountReply,
    ActivityReply,
    AssetReply,
    ClockReply,
    OrderReply,
    PositionReply,
)
from rdco_assets.execution.broker import Activity, Broker, BrokerAccount, BrokerError
from rdco_assets.execution.orders import QUANTITY_DECIMALS, Order, OrderReport, decimal_text
from rdco_assets.execution.settings import TradingSettings

PAGE_SIZE = 500
ACTIVITIES_PAGE_SIZE = 100
CANCEL_REREADS = 2
_SMALLEST_QUANTITY = Decimal(10) ** -QUANTITY_DECIMALS

Row = TypeVar("Row", OrderReply, ActivityReply)


@dataclass(frozen=True)
class Identity:
    """Which paper account the keys open. A reset one has a new id. `obstacle` says why it takes no orders."""

    account_id: str
    number: str
    obstacle: str | None


@dataclass(frozen=True)
class OpenOrder:
    """An order that is live at Alpaca, whoever placed it."""

    client_id: str
    symbol: str
    side: str


@dataclass(frozen=True)
class MarketClock:
    now: datetime
    is_open: bool
    next_open: datetime
    next_close: datetime


class AlpacaBroker(Broker):
    """Opening one sends nothing. It raises `ConfigError` for missing keys, or a host that is not paper or loopback."""

    def __init__(
        self, settings: TradingSettings, environment: Mapping[str, str], sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._client = AlpacaClient(AlpacaAccess.of(settings, environment), settings, sleep)
        self._last_account: AccountReply | None = None

    def close(self) -> None:
        self._client.close()

    def identity(self) -> Identity:
        account = self._read_account()
        return Identity(account.id, account.account_number, account.obstacle)

    def account_id(self) -> str:
        return self._read_account().id

    def foreign_orders(self, own_ids: Collection[str]) -> set[str]:
        return {order.symbol for order in self.open_orders() if order.client_id not in own_ids}

    def require_session_after(self, day: date) -> None:
        coming, [meant] = self.clock().next_close.astimezone(NEW_YORK).date(), sessions_after(day, 1)
        if coming != meant:
            fault = (
                "is over. Bring the bars up to date and unpin the date"
                if coming > meant
                else "is not Alpaca's next. Wait for the close"
            )
            raise BrokerError(
                f"No order was sent: they are priced for the session of {meant}, which {fault}, then run `rdco daily`."
            )

    def account(self) -> BrokerAccount:
        account = self._read_account()
        buying_power = account.cash if account.buying_power is None else account.buying_power
        positions = self._client.get(list[PositionReply], "/positions")
        return BrokerAccount(account.cash, {held.symbol: float(held.shares) for held in positions}, buying_power)

    def clock(self) -> MarketClock:
        clock = self._client.get(ClockReply, "/clock")
        return MarketClock(clock.timestamp, clock.is_open, clock.next_open, clock.next_close)

    def open_orders(self) -> list[OpenOrder]:
        """Every open order, newest first. The list can lag a cancel; `report` does not."""
        query = {"status": "open", "limit": str(PAGE_SIZE), "direction": "desc"}
        return [
            OpenOrder(order.client_order_id, order.symbol or "", order.side or "")
            for order in self._all_pages(list[OrderReply], "/orders", query, PAGE_SIZE, "before_order_id")
            if order.state == "open"
        ]

    def activities(self, since: date) -> list[Activity]:
        size = ACTIVITIES_PAGE_SIZE
        query = {"category": "non_trade_activity", "after": str(since), "direction": "asc", "page_size": str(size)}
        try:
            rows = self._all_pages(list[ActivityReply], "/account/activities", query, size, "page_token")
        except DeclinedError as declined:
            if declined.status != HTTPStatus.NOT_FOUND:
                raise
            return []  # A stand-in on loopback may have no such list.
        return [activity for row in rows if (activity := row.activity())]

    def send(self, order: Order) -> OrderReport:
        """Raises `BrokerError` when it cannot tell whether the order stands. Sending it again is then safe."""
        if known := self._find(order.client_id):
            return _report_for(order, known)
        if obstacle := self._paper_account().obstacle:
            raise BrokerError(f"The paper account takes no orders: {obstacle}. Put that right on Alpaca's dashboard.")
        quantity = self._quantity(order)
        if isinstance(quantity, OrderReport):
            return quantity
        try:
            return self._client.post(OrderReply, "/orders", _body(order, quantity)).report()
        except (DeclinedError, OutageError) as error:
            # Even a refusal may be caused by an earlier copy of this order, which holds the cash or the shares.
            if landed := self._find(order.client_id):
                return _report_for(order, landed)
            if isinstance(error, OutageError) or "must be unique" in error.reason.lower():
                raise OutageError(f"did not confirm the order for {order.symbol}") from error
            return _rejected(order, error.reason)

    def report(self, client_id: str) -> OrderReport | None:
        found = self._find(client_id)
        return found.report() if found else None

    def cancel(self, client_id: str) -> OrderReport | None:
        """The report is still open if Alpaca is slow to cancel, and may show fills that came first."""
        found = self._find(client_id)
        if found is None or found.state != "open":
            return found.report() if found else None
        path = f"/orders/{found.id}"
        with suppress(DeclinedError):
            self._client.delete(path)
        found = self._client.get(OrderReply, path)
        for pauses in range(CANCEL_REREADS):
            if found.state == "open":
                self._client.pause(pauses)
                found = self._client.get(OrderReply, path)
        return found.report()

    def _all_pages(
        self, shape: type[list[Row]], path: str, query: Mapping[str, str], size: int, cursor: str
    ) -> list[Row]:
        """`cursor` is the parameter that takes the id of a page's last row."""
        self._paper_account()
        found: dict[str, Row] = {}
        while True:
            page, known = self._client.get(shape, path, query), len(found)
            found |= {str(row.id): row for row in page}
            if len(page) < size:
                return list(found.values())
            if len(found) == known:
                raise BrokerError(f"Alpaca repeats one page of its list {path}. Try again later.")
            query = {**query, cursor: str(page[-1].id)}

    def _quantity(self, order: Order) -> Decimal | OrderReport:
        """The shares to ask for, or a refusal. Alpaca would turn a sale of shares that are not held into a short."""
        quantity = Decimal(decimal_text(order.quantity))
        symbol = quote(order.symbol, safe="")
        if order.side == "sell":
            position = self._client.find(PositionReply, f"/positions/{symbol}")
            held = position.shares if position else Decimal(0)
            if held > 0 and abs(quantity - held) <= _SMALLEST_QUANTITY:
                return held
            if quantity > held:
                return _rejected(order, f"the account holds {held:f} shares, and rdco never sells short")
        whole = Decimal(int(quantity))
        if whole == quantity:
            return whole
        asset = self._client.find(AssetReply, f"/assets/{symbol}")
        if asset is None:
            return _rejected(order, "Alpaca does not list this symbol")
        if asset.fractionable:
            return quantity
        return whole or _rejected(order, "it trades in whole shares only, and the order is for less than one")

    def _find(self, client_id: str) -> OrderReply | None:
        self._paper_account()
        return self._client.find(OrderReply, "/orders:by_client_order_id", {"client_order_id": client_id})

    def _paper_account(self) -> AccountReply:
        return self._last_account or self._read_account()

    def _read_account(self) -> AccountReply:
        self._last_account = None
        account = self._client.get(AccountReply, "/account")
        if not account.account_number.startswith("PA"):
            raise BrokerError(
                "The keys open an account whose number does not begin with PA, so it may not be a paper account. "
                "Use a paper account's keys."
            )
        self._last_account = account
        return account


def _body(order: Order, quantity: Decimal) -> dict[str, str]:
    """Numbers go as text, since the SDK's request classes would send floats such as 1e-05."""
    return {
        "client_order_id": order.client_id,
        "symbol": order.symbol,
        "side": order.side,
        "type": "limit",
        "time_in_force": "day",
        "qty": f"{quantity:f}",
        "limit_price": decimal_text(order.limit),
    }


def _report_for(order: Order, known: OrderReply) -> OrderReport:
    if (known.symbol, known.side) != (order.symbol, order.side):
        return _rejected(order, "its client id was used for a different order")
    return known.report()


def _rejected(order: Order, reason: str) -> OrderReport:
    return OrderReport(order.client_id, "rejected", detail=reason)
