"""Alpaca's daily bars, through alpaca-py. They start in 2016, and need the keys of an account."""

import io
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl
import requests
from alpaca.data.enums import Adjustment, DataFeed
from alpaca.data.historical.stock import StockHistoricalDataClient
from alpaca.data.requests import StockBarsRequest
from alpaca.data.timeframe import TimeFrame
from pydantic import AwareDatetime, BaseModel, TypeAdapter
from requests.adapters import BaseAdapter

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.data.readers import ReadOptions, read_table
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.keys import VARIABLES, read_key
from rdco_assets.data.vendors.source import Connection, checked_series, nothing_found
from rdco_assets.data.vendors.spelling import alpaca_symbol
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.data.vendors.web import Reply, Web

FIRST_DATE = date(2016, 1, 1)
# The free plan refuses the last 15 minutes of the consolidated feed.
DELAY = timedelta(minutes=20)
# The SDK follows page tokens for ever. One symbol's bars fit on one full page.
MAX_PAGES = 100


class _Bar(BaseModel):
    t: AwareDatetime
    o: float
    h: float
    l: float  # noqa: E741
    c: float
    v: float


_BARS = TypeAdapter(dict[str, list[_Bar]])


class Alpaca:
    def __init__(self, connection: Connection) -> None:
        keys = [read_key(name, "from your Alpaca account") for name in VARIABLES["alpaca"]]
        self._connection, self._transport = connection, _Transport(connection.web(per_minute=180))
        self._client = StockHistoricalDataClient(
            keys[0], keys[1], raw_data=True, url_override=connection.settings.addresses.alpaca
        )
        for scheme in ("http://", "https://"):
            self._client._session.mount(scheme, self._transport)

    def newest(self) -> date:
        return finished_session(self._connection.clock.now(), DELAY)

    def series(self, symbol: str, start: date, end: date) -> Series:
        """Dividends are derived from the gap between split-adjusted and fully adjusted closes."""
        bars = self._bars(symbol, start, end, Adjustment.SPLIT)
        adjusted = self._bars(symbol, start, end, Adjustment.ALL)
        if not bars["date"].equals(adjusted["date"]):
            raise BadReplyError("Its adjusted and unadjusted bars have different dates. Try later.")
        table, options = bars.with_columns(adj_close=adjusted["close"]), ReadOptions(symbol, "bars")
        return checked_series(lambda: read_table(table, "alpaca", options), symbol, "split", start, end)

    def _bars(self, symbol: str, start: date, end: date, adjustment: Adjustment) -> pl.DataFrame:
        ticker = alpaca_symbol(symbol)
        request = StockBarsRequest(
            symbol_or_symbols=ticker,
            timeframe=TimeFrame.Day,
            # Both are instants. A bar is stamped at midnight in New York, and a bare date would be midnight in UTC.
            start=datetime.combine(max(start, FIRST_DATE), time.min, NEW_YORK),
            end=min(datetime.combine(end, time(23, 59), NEW_YORK), self._connection.clock.now() - DELAY),
            adjustment=adjustment,
            feed=DataFeed(self._connection.settings.alpaca_feed),
        )
        self._transport.pages = 0
        try:
            bars = _BARS.validate_python(self._client.get_stock_bars(request)).get(ticker, [])
        except (ValueError, TypeError, AttributeError, RecursionError):
            bars = None
        if bars is None:
            raise BadReplyError("Its reply is not a list of bars. Try later, or upgrade alpaca-py.")
        while bars and bars[-1].v == 0 and bars[-1].h == bars[-1].l:  # After a delisting, it repeats the last price.
            bars.pop()
        if not bars:
            raise nothing_found()
        rows = [(bar.t.astimezone(NEW_YORK).date(), bar.o, bar.h, bar.l, bar.c, bar.v) for bar in bars]
        return pl.DataFrame(rows, ["date", "open", "high", "low", "close", "volume"], orient="row")


class _Transport(BaseAdapter):
    """Sends the SDK's requests through `Web`. Its session has no time-out or size limit, and ignores Retry-After."""

    def __init__(self, web: Web) -> None:
        super().__init__()
        self._web, self.pages = web, 0

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        self.pages += 1
        if self.pages > MAX_PAGES:
            raise BadReplyError(f"Its reply runs past {MAX_PAGES} pages. Try later.")
        keys = {name: str(value) for name, value in request.headers.items() if name.startswith("APCA-")}
        reply = self._web.get(str(request.url), headers=keys, has_key=True)
        _require_json(reply)
        response = requests.Response()
        response.status_code, response.raw, response.encoding = reply.status, io.BytesIO(reply.body), "utf-8"
        return response

    def close(self) -> None:
        """The connection belongs to `Web`."""


def _require_json(reply: Reply) -> None:
    if reply.status == 200 and reply.start.startswith(b"{"):
        return
    if reply.status == 403 and reply.says("subscription"):
        raise UnavailableError(
            'Your plan does not include this feed. `fetch.alpaca_feed = "iex"` is free, but has the closes and volume '
            "of one small exchange."
        )
    if reply.status in (401, 403):
        raise UnavailableError("It does not accept APCA_API_KEY_ID and APCA_API_SECRET_KEY. Copy or renew the keys.")
    raise nothing_found() if reply.says("invalid symbol") else reply.unexpected()
