"""Stooq's CSV address. It needs a key, and reports most failures with status 200."""

from datetime import date, timedelta
from itertools import chain

from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import UnavailableError
from rdco_assets.data.vendors.keys import read_key
from rdco_assets.data.vendors.retrying import OUT_OF_QUOTA
from rdco_assets.data.vendors.source import Connection, checked_series, nothing_found
from rdco_assets.data.vendors.spelling import stooq_symbol
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.data.vendors.web import Reply

_KEY_PAGE = "at https://stooq.com/q/d/?s=aapl.us&get_apikey"
_BY_HAND = "Download d_us_txt.zip from https://stooq.com/db/h/ in a browser, and run `rdco import` on it."
# The site is Polish, and some of its refusals come in that language.
_REFUSALS = {
    ("requires JavaScript", "/__verify"): f"It asks for a browser check, which rdco does not answer. {_BY_HAND}",
    ("Exceeded the daily hits limit", "Przekroczony dzienny limit"): OUT_OF_QUOTA,
    ("Get your apikey", "Uzyskaj apikey"): f"It does not accept STOOQ_API_KEY. Get a new key {_KEY_PAGE}.",
    ("Access denied",): f"It denies access. {_BY_HAND}",
}


class Stooq:
    def __init__(self, connection: Connection) -> None:
        self._key = read_key("STOOQ_API_KEY", _KEY_PAGE)
        self._connection, self._web = connection, connection.web(per_minute=60)

    def newest(self) -> date:
        return finished_session(self._connection.clock.now(), timedelta(hours=4))

    def series(self, symbol: str, start: date, end: date) -> Series:
        query = {"s": stooq_symbol(symbol), "i": "d", "d1": f"{start:%Y%m%d}", "d2": f"{end:%Y%m%d}"}
        address = f"{self._connection.settings.addresses.stooq}/q/d/l/"
        reply = self._web.get(address, query | {"apikey": self._key}, has_key=True, refusals=[*chain(*_REFUSALS)])
        _require_table(reply)
        options = ReadOptions(symbol, "bars", basis="total", decimal="point")
        return checked_series(lambda: read_content(reply.body, "stooq", options), symbol, "total", start, end)


def _require_table(reply: Reply) -> None:
    if reply.status == 200 and reply.start.startswith(b"date,open,high,low,close"):
        if b"\n" not in reply.start.rstrip():
            raise nothing_found()
        return
    for phrases, message in _REFUSALS.items():
        if reply.says(*phrases):
            raise UnavailableError(message)
    raise nothing_found() if reply.start.startswith((b"no data", b"brak danych")) else reply.unexpected()
