"""The S&P 500 as the fund IVV held it: at each month's end, and now."""

from datetime import date, timedelta

from rdco_assets.data.calendar import sessions
from rdco_assets.data.listing import Listing
from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.vendors.errors import BadReplyError, MissingError
from rdco_assets.data.vendors.source import INDEX, PLAUSIBLE_MEMBERS, Connection, only_one
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.data.vendors.web import Reply

# The archive is undocumented. This is as far back as it is known to go for any fund.
FIRST_DATE = date(2011, 1, 1)

_FUND = "239726"
_LATEST = f"/us/products/{_FUND}/ishares-core-s-p-500-etf/latest-holdings.csv"
_ARCHIVE = "/varnish-api/blk-one01-product-data/product-data/api/v1/get-fund-document"
_ARCHIVE_QUERY = {
    "appType": "PRODUCT_PAGE",
    "appSubType": "ISHARES",
    "targetSite": "us-ishares",
    "locale": "en_US",
    "userType": "individual",
    "component": "holdings",
    "portfolioId": _FUND,
}


class IShares:
    def __init__(self, connection: Connection) -> None:
        self._addresses, self._web = connection.settings.addresses, connection.web(per_minute=60)
        self._newest = finished_session(connection.clock.now(), timedelta(hours=24))

    def dates(self, after: date) -> list[date]:
        """Each month's last session, and in the present month the newest."""
        days = sessions(max(FIRST_DATE, after + timedelta(days=1)), self._newest)
        return list({(day.year, day.month): day for day in days}.values())

    def members(self, day: date) -> Listing:
        """The fund's holdings on that day, under the date that their file gives."""
        if day == self._newest:
            reply = self._web.get(self._addresses.ishares + _LATEST)
            if not _is_holdings(reply):
                raise reply.unexpected()
            return _listing(reply)
        query = _ARCHIVE_QUERY | {"asOfDate": f"{day:%Y%m%d}"}
        reply = self._web.get(self._addresses.ishares_archive + _ARCHIVE, query)
        if reply.status in (401, 403):
            raise reply.unexpected()
        try:
            if _is_holdings(reply) and (listing := _listing(reply)).rows["date"][0] == day:
                return listing
        except BadReplyError:
            pass  # On some dates the file has a heading and no holdings.
        raise MissingError("It has no file for that date.")


def _is_holdings(reply: Reply) -> bool:
    """Whether the reply is a holdings file. The product page can also come with status 200, typed as CSV."""
    return reply.status == 200 and b"fund holdings as of" in reply.start and not reply.start.startswith(b"<")


def _listing(reply: Reply) -> Listing:
    listing = only_one(lambda: read_content(reply.body, "ishares", ReadOptions(name=INDEX)), Listing)
    if len(listing.rows["tickers"][0]) not in PLAUSIBLE_MEMBERS:
        raise BadReplyError("Its file does not list about 500 stocks. Try later.")
    return listing
