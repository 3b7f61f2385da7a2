"""A stateful stand-in for Alpaca's paper API, on loopback. It has the market closed until a session is run.

with FakeAlpaca(cash=10_000) as fake:
    broker = AlpacaBroker(fake.settings, fake.environment)
    broker.send(order)
    fake.run_session({"MU": (open, high, low, close)}, partial={"MU": 0.5})
"""

import json
import math
import threading
import uuid
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import ROUND_DOWN, Decimal, InvalidOperation
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo

from rdco_assets.data.calendar import sessions_after
from rdco_assets.engine.fills import BUY, SELL, fill_price
from rdco_assets.execution.settings import TradingSettings

NEW_YORK = ZoneInfo("America/New_York")
FINAL = {"filled", "canceled", "expired", "rejected", "replaced", "done_for_day", "calculated"}
PAGE = "<html><body><h1>Something went wrong</h1></body></html>"
BILLIONTH = Decimal("1e-9")
REG_FEE_RATE = 20.6e-6


class Refusal(Exception):
    def __init__(self, status, code, message, **extra):
        self.status = status
        self.body = {"code": code, "message": message, **extra}


@dataclass
class Fault:
    kind: int | str
    method: str | None
    path: str
    times: int
    accepted: bool


def text(number):
    return None if number is None else f"{number.normalize():f}"


def number(value):
    try:
        return None if value is None else Decimal(str(value))
    except InvalidOperation:
        raise Refusal(422, 40010001, "invalid number") from None


def decimals(value):
    return max(0, -value.normalize().as_tuple().exponent)


class FakeAlpaca:
    """`positions` and `cash` are Decimals. `orders` are the accepted ones, oldest first; `requests` is every call."""

    def __init__(self, cash=100_000, today=date(2024, 3, 1)):
        self.today = today
        self.market_is_open = False
        self.multiplier = 2
        self.account_fields = {}
        self.whole_shares_only = set()
        self.unlisted = set()
        self.reads_until_cancelled = 0
        self.prices = {}
        self.requests = []
        self._faults = []
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self.reset(cash)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.fake = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    # What a test controls.

    @property
    def environment(self):
        return {"APCA_API_KEY_ID": self.key, "APCA_API_SECRET_KEY": self.secret}

    @property
    def settings(self):
        return TradingSettings(broker="alpaca", alpaca_url=self.url, retry_wait_seconds=0)

    @property
    def accepted(self):
        return len(self.orders)

    @property
    def open_orders(self):
        return [order for order in self.orders if order["status"] not in FINAL]

    @property
    def equity(self):
        return float(self.cash + sum(held * self._price(symbol) for symbol, held in self.positions.items()))

    def reset(self, cash=100_000):
        """A new paper account: new id, new keys and no history."""
        self.account_id = str(uuid.uuid4())
        self.key, self.secret = f"PK{uuid.uuid4().hex[:18]}", uuid.uuid4().hex
        self.positions, self.orders, self.fills, self.activities = {}, [], [], []
        self.cash, self._charged = Decimal(0), 0
        self.post("JNLC", cash)

    def post(self, kind, amount, day=None, **fields):
        """An activity that moves the cash. It is recorded today, whatever day it is for."""
        day, amount = day or self.today, Decimal(str(amount))
        self.cash += amount
        row = {"id": f"{day:%Y%m%d}000000000::{uuid.uuid4()}", "activity_type": kind, "date": str(day)}
        row |= {"net_amount": text(amount), "status": "executed", "created_at": self._now().isoformat(), **fields}
        self.activities.append(row)
        return row

    def charge_fees(self, day=None):
        """Post the regulatory fees on the fills since the last call, and return their dollars."""
        fills, self._charged, before = self.fills[self._charged :], len(self.fills), self.cash
        proceeds = sum(-shares * price for _, _, shares, price in fills if shares < 0)
        for sub_type, cents in (("CAT", bool(fills)), ("REG", math.ceil(100 * REG_FEE_RATE * proceeds))):
            if cents:
                self.post("FEE", -cents / 100, day, activity_sub_type=sub_type)
        return float(before - self.cash)

    def hold(self, symbol, quantity, price=100):
        """A position that no order opened. Cash does not move."""
        self.positions[symbol] = Decimal(str(quantity))
        self.prices[symbol] = Decimal(str(price))

    def split(self, symbol, ratio):
        """As on paper: the price moves and the quantity stays."""
        self.prices[symbol] = self._price(symbol) / Decimal(str(ratio))

    def fail(self, kind, method=None, path="", times=1, accepted=False):
        """Answer the next matching requests with a status, "hang", "drop", "html" (status 200) or "html404".

        With `accepted`, the request takes effect first: `fail(504, "POST", accepted=True)`.
        """
        self._faults.append(Fault(kind, method, path, times, accepted))

    def recover(self):
        self._faults.clear()

    def run_session(self, bars, partial=None, day=None, unfilled="expired"):
        """Fill open orders by the engine's rule and end the rest.

        `bars` maps a symbol to (open, high, low, close), or to a close alone. `partial` maps one to the share of its
        order that fills.
        """
        bars = {symbol: bar if isinstance(bar, tuple) else (math.nan,) * 3 + (bar,) for symbol, bar in bars.items()}
        with self._lock:
            self.today = day or self._next_day()
            for order in self.open_orders:
                bar = bars.get(order["symbol"])
                if bar and order["status"] != "pending_cancel":
                    side = BUY if order["side"] == "buy" else SELL
                    limit = order["limit_price"]
                    price = fill_price(side, side * 1e9 if limit is None else float(limit), *map(float, bar))
                    if not math.isnan(price):
                        self.fill(order["client_order_id"], price, (partial or {}).get(order["symbol"], 1))
                if order["status"] not in FINAL and order["time_in_force"] == "day":
                    order["status"] = "canceled" if order["status"] == "pending_cancel" else unfilled
            self.prices |= {symbol: number(float(bar[3])) for symbol, bar in bars.items() if not math.isnan(bar[3])}

    def fill(self, client_id, price, share=1):
        """Fill a share of what is left of an order, which stays open if some remains."""
        order = self._by_client_id(client_id)
        symbol, price = order["symbol"], number(float(price))
        total = order["qty"] or (order["notional"] / price).quantize(BILLIONTH, ROUND_DOWN)
        step = Decimal(1) if symbol in self.whole_shares_only else BILLIONTH
        quantity = ((total - order["filled_qty"]) * number(share)).quantize(step, ROUND_DOWN)
        if not quantity:
            return
        value = order["filled_qty"] * (order["filled_avg_price"] or 0) + quantity * price
        order["filled_qty"] += quantity
        order["filled_avg_price"] = value / order["filled_qty"]
        order["status"] = "filled" if order["filled_qty"] == total else "partially_filled"
        signed = quantity if order["side"] == "buy" else -quantity
        self.cash -= signed * price
        self.prices[symbol] = price
        self.positions[symbol] = self.positions.get(symbol, 0) + signed
        if not self.positions[symbol]:
            del self.positions[symbol]
        self.fills.append((client_id, symbol, float(signed), float(price)))

    def place(self, **body):
        """Take an order under Alpaca's rules. A test calls it for an order that someone placed by hand."""
        symbol, side = body.get("symbol"), body.get("side")
        order = {
            "id": str(uuid.uuid4()),
            "client_order_id": body.get("client_order_id") or str(uuid.uuid4()),
            "symbol": symbol,
            "side": side,
            "type": body.get("type", "limit"),
            "time_in_force": body.get("time_in_force", "day"),
            "qty": number(body.get("qty")),
            "notional": number(body.get("notional")),
            "limit_price": number(body.get("limit_price")),
            "filled_qty": Decimal(0),
            "filled_avg_price": None,
            "status": "pending_new" if self.market_is_open else "accepted",
            "submitted_at": self._now().isoformat(),
        }
        self._check_form(order, body.get("order_class"))
        others = [open_order for open_order in self.open_orders if open_order["symbol"] == symbol]
        self._check_self_trade(order, others)
        if side == "buy":
            self._check_buy(order)
        else:
            self._check_sell(order, others)
        self.orders.append(order)
        return order

    # Alpaca's rules.

    def _check_form(self, order, order_class):
        quantity, notional, limit = order["qty"], order["notional"], order["limit_price"]
        if order["side"] not in ("buy", "sell") or (quantity is None) == (notional is None):
            raise Refusal(422, 40010001, "a side and one of qty or notional are required")
        if quantity is not None and (quantity <= 0 or decimals(quantity) > 9):
            raise Refusal(422, 40010001, "qty must be > 0 with at most 9 decimal places")
        if (order["type"] == "limit") != (limit is not None and limit > 0):
            raise Refusal(422, 40010001, "limit orders, and no others, require a limit price")
        if len(order["client_order_id"]) > 48:
            raise Refusal(422, 40010001, "client_order_id must be no more than 48 characters")
        if any(known["client_order_id"] == order["client_order_id"] for known in self.orders):
            raise Refusal(422, 40010001, "client_order_id must be unique")
        if not self._is_listed(order["symbol"]):
            raise Refusal(422, 42210000, f'asset "{order["symbol"]}" not found')
        if limit is not None and decimals(limit) > (2 if limit >= 1 else 4):
            raise Refusal(422, 42210000, f"invalid limit_price {limit}. sub-penny increment does not fulfill criteria")
        if notional is not None and decimals(notional) > 2:
            raise Refusal(422, 42210000, "notional value must be limited to 2 decimal places")
        if notional is not None or decimals(quantity):
            if order["time_in_force"] != "day":
                raise Refusal(422, 42210000, "fractional orders must be DAY orders")
            if order_class not in (None, "", "simple"):
                raise Refusal(422, 42210000, "fractional orders must be simple orders")
            if order["symbol"] in self.whole_shares_only:
                raise Refusal(403, 40310000, f'asset "{order["symbol"]}" is not fractionable')
        if any(self.account_fields.get(flag) for flag in ("trading_blocked", "account_blocked")):
            raise Refusal(403, 40310000, "account is not authorized to trade")

    def _check_self_trade(self, order, others):
        for other in others:
            limits = {placed["side"]: placed["limit_price"] for placed in (order, other)}
            if len(limits) == 2 and (None in limits.values() or limits["buy"] >= limits["sell"]):
                extra = {"reject_reason": "opposite side order exists", "existing_order_id": other["id"]}
                raise Refusal(403, 40310000, "potential wash trade detected. use complex orders", **extra)

    def _check_buy(self, order):
        cost = self._cost(order)
        if cost < 1 and order["notional"] is not None:
            raise Refusal(422, 42210000, "notional amount must be >= 1.00")
        if cost < 1:
            raise Refusal(403, 40310000, "cost basis must be >= minimal amount of order 1")
        if cost > self._buying_power():
            extra = {"buying_power": text(self._buying_power()), "cost_basis": text(cost)}
            raise Refusal(403, 40310000, "insufficient buying power", **extra)

    def _check_sell(self, order, others):
        """With no position, a sale of whole shares opens a short, as it does on a margin account."""
        symbol, sells = order["symbol"], [other for other in others if other["side"] == "sell"]
        if sells and not self.market_is_open and any(placed["notional"] for placed in (order, *sells)):
            raise Refusal(403, 40310000, "cannot open another sell beside a notional one while the market is closed")
        quantity = order["qty"] or order["notional"] / self._price(symbol)
        held, available = self.positions.get(symbol, Decimal(0)), self._available(symbol)
        if held <= 0 and decimals(quantity):
            raise Refusal(422, 42210000, "fractional orders cannot be sold short")
        if held > 0 and quantity > available:
            extra = {
                "available": text(available),
                "existing_qty": text(held),
                "held_for_orders": text(held - available),
            }
            raise Refusal(403, 40310000, "insufficient qty available for order", **extra)

    def _cost(self, order):
        price = order["limit_price"] or self._price(order["symbol"])
        return order["notional"] or (order["qty"] - order["filled_qty"]) * price

    def _buying_power(self):
        reserved = sum(self._cost(open_order) for open_order in self.open_orders if open_order["side"] == "buy")
        invested = sum(held * self._price(symbol) for symbol, held in self.positions.items())
        return (self.cash + invested) * self.multiplier - invested - reserved

    def _available(self, symbol):
        sells = [
            open_order
            for open_order in self.open_orders
            if (open_order["symbol"], open_order["side"]) == (symbol, "sell")
        ]
        return self.positions.get(symbol, Decimal(0)) - sum((sell["qty"] or 0) - sell["filled_qty"] for sell in sells)

    def _is_listed(self, symbol):
        return bool(symbol) and "-" not in symbol and symbol not in self.unlisted

    def _price(self, symbol):
        return self.prices.get(symbol, Decimal(100))

    def _next_day(self):
        return sessions_after(self.today, 1)[0]

    def _now(self):
        return datetime.combine(self.today, time(12 if self.market_is_open else 18), NEW_YORK)

    # The API.

    def serve(self, method, path, query, body, headers):
        """The status and the reply, or a fault's name in place of the status."""
        with self._lock:
            self.requests.append((method, path, body))
            matching = (fault for fault in self._faults if fault.method in (None, method) and fault.path in path)
            fault = next((planned for planned in matching if planned.times), None)
            if fault is None or fault.accepted:
                answer = self._answer(method, path, query, body, headers)
            if fault is None:
                return answer
            fault.times -= 1
            return fault.kind, {"message": "too many requests."} if fault.kind == 429 else PAGE

    def _answer(self, method, path, query, body, headers):
        if (headers["APCA-API-KEY-ID"], headers["APCA-API-SECRET-KEY"]) != (self.key, self.secret):
            return 401, {"message": "unauthorized."}
        try:
            reply = self._route(method, [unquote(part) for part in path.split("/")[1:]], query, body)
        except Refusal as refusal:
            return refusal.status, refusal.body
        return (204 if reply is None else 200), reply

    def _route(self, method, parts, query, body):
        match method, *parts:
            case "GET", "v2", "account":
                return self._account()
            case "GET", "v2", "account", "activities":
                return self._activities(query)
            case "GET", "v2", "clock":
                return self._clock()
            case "GET", "v2", "positions":
                return [self._position(symbol) for symbol in self.positions]
            case "GET", "v2", "positions", symbol:
                return self._position(symbol)
            case "GET", "v2", "assets", symbol:
                return self._asset(symbol)
            case "POST", "v2", "orders":
                return self._order(self.place(**{"type": None, "time_in_force": None, **body}))
            case "GET", "v2", "orders":
                return [self._order(listed) for listed in self._page(query)]
            case "GET", "v2", "orders:by_client_order_id":
                return self._order(self._by_client_id(query.get("client_order_id")))
            case "GET", "v2", "orders", order_id:
                return self._order(self._reread(self._by("id", order_id)))
            case "DELETE", "v2", "orders", order_id:
                return self._cancel(self._by("id", order_id))
        raise Refusal(404, 40410000, "endpoint not found")

    def _by(self, key, value):
        for order in self.orders:
            if order[key] == value:
                return order
        raise Refusal(404, 40410000, f"order not found for {value}")

    def _by_client_id(self, client_id):
        return self._by("client_order_id", client_id)

    def _cancel(self, order):
        if order["status"] in FINAL - {"canceled"}:
            raise Refusal(422, 42210000, f'order is already in "{order["status"]}" state')
        if order["status"] != "canceled":
            order["status"] = "pending_cancel" if self.reads_until_cancelled else "canceled"

    def _reread(self, order):
        if order["status"] == "pending_cancel":
            if self.reads_until_cancelled:
                self.reads_until_cancelled -= 1
            else:
                order["status"] = "canceled"
        return order

    def _page(self, query):
        orders, ids = self.orders, [order["id"] for order in self.orders]
        if "before_order_id" in query:
            orders = orders[: ids.index(query["before_order_id"])]
        wanted = {"open": [False], "closed": [True], "all": [False, True]}[query.get("status", "open")]
        orders = [order for order in orders if (order["status"] in FINAL) in wanted]
        return orders[:: 1 if query.get("direction") == "asc" else -1][: min(int(query.get("limit", 50)), 500)]

    def _activities(self, query):
        """`after` is on the time of recording."""
        rows = [row for row in self.activities if row["created_at"] > query.get("after", "")]
        rows = rows[:: 1 if query.get("direction") == "asc" else -1]
        first = [row["id"] for row in rows].index(query["page_token"]) + 1 if "page_token" in query else 0
        return rows[first : first + min(int(query.get("page_size", 100)), 100)]

    def _account(self):
        return {
            "id": self.account_id,
            "account_number": f"PA{self.account_id[:8].upper()}",
            "status": "ACTIVE",
            "currency": "USD",
            "cash": f"{self.cash:.2f}",
            "equity": f"{self.equity:.2f}",
            "buying_power": f"{self._buying_power():.2f}",
            "multiplier": str(self.multiplier),
            "trading_blocked": False,
            "account_blocked": False,
            "trade_suspended_by_user": False,
            **self.account_fields,
        }

    def _clock(self):
        closing_day = self.today if self.market_is_open else self._next_day()
        return {
            "timestamp": self._now().isoformat(),
            "is_open": self.market_is_open,
            "next_open": datetime.combine(self._next_day(), time(9, 30), NEW_YORK).isoformat(),
            "next_close": datetime.combine(closing_day, time(16), NEW_YORK).isoformat(),
        }

    def _position(self, symbol):
        if symbol not in self.positions:
            raise Refusal(404, 40410000, "position does not exist")
        held, price = self.positions[symbol], self._price(symbol)
        return {
            "asset_id": str(uuid.uuid5(uuid.NAMESPACE_OID, symbol)),
            "symbol": symbol,
            "exchange": "NASDAQ",
            "asset_class": "us_equity",
            "qty": text(held),
            "qty_available": text(self._available(symbol)),
            "side": "long" if held > 0 else "short",
            "avg_entry_price": text(price),
            "cost_basis": text(held * price),
            "current_price": text(price),
            "market_value": text(held * price),
        }

    def _asset(self, symbol):
        """Without `easy_to_borrow`, which Alpaca is retiring and the SDK's model requires."""
        if not self._is_listed(symbol):
            raise Refusal(404, 40410000, f"asset not found for {symbol}")
        return {
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, symbol)),
            "class": "us_equity",
            "exchange": "NASDAQ",
            "symbol": symbol,
            "status": "active",
            "fractionable": symbol not in self.whole_shares_only,
            "borrow_status": "easy_to_borrow",
            **dict.fromkeys(("tradable", "marginable", "shortable"), True),
        }

    def _order(self, order):
        shown = {key: text(value) if isinstance(value, Decimal) else value for key, value in order.items()}
        times = dict.fromkeys(("created_at", "updated_at"), order["submitted_at"])
        return {**shown, **times, "order_type": order["type"], "extended_hours": False, "asset_class": "us_equity"}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        fake, address = self.server.fake, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "null")
        status, reply = fake.serve(self.command, address.path, dict(parse_qsl(address.query)), body, self.headers)
        if status == "hang":
            fake._closing.wait()
        if status in ("hang", "drop"):
            return
        content = b"" if reply is None else (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response({"html": 200, "html404": 404}.get(status, status))
        self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
