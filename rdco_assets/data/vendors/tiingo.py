"""Tiingo's end-of-day prices. It needs a key."""

from datetime import date, time, timedelta

from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import UnavailableError
from rdco_assets.data.vendors.keys import read_key
from rdco_assets.data.vendors.retrying import OUT_OF_QUOTA
from rdco_assets.data.vendors.source import Connection, checked_series, nothing_found
from rdco_assets.data.vendors.spelling import tiingo_symbol
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.data.vendors.web import Reply

_QUOTAS = ("request allocation", "run over your")


class Tiingo:
    def __init__(self, connection: Connection) -> None:
        self._key = read_key("TIINGO_API_KEY", "at https://www.tiingo.com")
        self._connection, self._web = connection, connection.web(per_minute=120)

    def newest(self) -> date:
        """Tiingo corrects a day's prices until 20:00."""
        return finished_session(self._connection.clock.now(), timedelta(0), not_before=time(20))

    def series(self, symbol: str, start: date, end: date) -> Series:
        reply = self._web.get(
            f"{self._connection.settings.addresses.tiingo}/tiingo/daily/{tiingo_symbol(symbol)}/prices",
            {"startDate": str(start), "endDate": str(end)},
            {"Authorization": f"Token {self._key}"},
            has_key=True,
            refusals=_QUOTAS,
        )
        _require_rows(reply)
        options = ReadOptions(symbol, "bars")
        return checked_series(lambda: read_content(reply.body, "tiingo", options), symbol, "split", start, end)


def _require_rows(reply: Reply) -> None:
    if reply.status == 200 and reply.start.startswith(b"["):
        if b"{" not in reply.start:
            raise nothing_found()
        return
    if reply.says(*_QUOTAS):
        raise UnavailableError(OUT_OF_QUOTA)
    has_detail = reply.start.startswith(b"{") and reply.says('"detail"')
    if reply.status in (401, 403) or (has_detail and reply.says("token")):
        raise UnavailableError("It does not accept TIINGO_API_KEY. Copy the key again from your Tiingo account.")
    raise nothing_found() if has_detail and (reply.status == 404 or reply.says("not found")) else reply.unexpected()
