"""VIX from Cboe, and the three-month bill rate from FRED. Neither needs a key."""

from datetime import date, timedelta

from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.series import Series
from rdco_assets.data.vendors.errors import BadReplyError
from rdco_assets.data.vendors.source import Connection, checked_series
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.data.vendors.web import Reply


class Cboe:
    """Downloads VIX. The file holds the whole history each time."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._web = connection, connection.web(per_minute=60)

    def newest(self) -> date:
        return finished_session(self._connection.clock.now(), timedelta(hours=4))

    def series(self, symbol: str, start: date, end: date) -> Series:
        address = self._connection.settings.addresses.cboe
        reply = self._web.get(f"{address}/api/global/us_indices/daily_prices/VIX_History.csv")
        _require_table(reply, b"date,open,high,low,close")
        options = ReadOptions(kind="vix", date_order="mdy", decimal="point")
        return checked_series(lambda: read_content(reply.body, "cboe", options), symbol, "level", start, end)


class Fred:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._web = connection, connection.web(per_minute=60)

    def newest(self) -> date:
        """A rate is published on the next business day."""
        return finished_session(self._connection.clock.now(), timedelta(hours=25))

    def series(self, symbol: str, start: date, end: date) -> Series:
        query = {"id": "DTB3", "cosd": str(start), "coed": str(end)}
        # FRED may never answer a User-Agent that it does not know, so it gets the HTTP library's own.
        headers = {"User-Agent": self._connection.client.headers["User-Agent"]}
        reply = self._web.get(f"{self._connection.settings.addresses.fred}/graph/fredgraph.csv", query, headers)
        _require_table(reply, b"observation_date,dtb3", b"date,dtb3")
        options = ReadOptions(kind="rates", decimal="point")
        return checked_series(lambda: read_content(reply.body, "fred", options), symbol, "level", start, end)


def _require_table(reply: Reply, *headers: bytes) -> None:
    if reply.status != 200 or not reply.start.startswith(headers):
        raise reply.unexpected()
    if b"\n" not in reply.start.rstrip():
        raise BadReplyError("It sent a table with no rows. Try later.")
