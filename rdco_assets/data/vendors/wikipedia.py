"""The S&P 500 as Wikipedia listed it at the start of each month."""

from collections.abc import Iterator
from datetime import UTC, date

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, Listing
from rdco_assets.data.vendors.errors import BadReplyError, MissingError, UnavailableError
from rdco_assets.data.vendors.retrying import OUT_OF_QUOTA
from rdco_assets.data.vendors.source import INDEX, PLAUSIBLE_MEMBERS, Connection
from rdco_assets.data.vendors.web import AGENT
from rdco_assets.data.vendors.wikitext import tickers_in

# The page has had tickers since 2007-03-05.
FIRST_MONTH = date(2007, 4, 1)
MAX_STEPS_BACK = 10
# Known to be wrong, some in ways that no count shows: a wrong ticker, a member added early.
BAD_REVISIONS = frozenset({185113306, 230711443, 389847709, 427992852, 555200632, 989167414})

_QUERY = {
    "action": "query",
    "prop": "revisions",
    "titles": "List of S&P 500 companies",
    "rvlimit": "1",
    "rvdir": "older",
    "rvprop": "ids|timestamp|content",
    "rvslots": "main",
    "format": "json",
    "formatversion": "2",
}


class _Slot(BaseModel):
    content: str = ""  # A revision's text can be hidden.


class _Revision(BaseModel):
    revid: int
    slots: dict[str, _Slot] = {}


class _Page(BaseModel):
    revisions: list[_Revision] = []


class _Pages(BaseModel):
    pages: list[_Page] = Field(min_length=1)


class _Answer(BaseModel):
    query: _Pages
    onward: dict[str, str] = Field(default={}, alias="continue")


class Wikipedia:
    def __init__(self, connection: Connection) -> None:
        if not connection.settings.contact:
            raise UnavailableError(
                "It requires a way to reach whoever asks. Put your e-mail address in rdco.toml, as `fetch.contact`, "
                'or set `fetch.membership = "none"`.'
            )
        self._connection, self._web = connection, connection.web(per_minute=120)

    def dates(self, after: date) -> list[date]:
        today = self._connection.clock.now().astimezone(UTC).date()
        return [day for day in pl.date_range(FIRST_MONTH, today, "1mo", eager=True) if day > after]

    def members(self, day: date) -> Listing:
        """The newest sound revision from before the day began. One that repeats a ticker is the last resort."""
        chosen: set[str] = set()
        for tickers in self._lists_before(day):
            if len(unique := set(tickers)) in PLAUSIBLE_MEMBERS:
                if len(unique) == len(tickers):
                    chosen = unique
                    break
                chosen = chosen or unique
        if not chosen:
            raise MissingError("No revision lists about 500 tickers.")
        rows = pl.DataFrame({"date": [day], "tickers": [sorted(chosen)]}, MEMBERSHIP_SCHEMA)
        return Listing(INDEX, "membership", "wikipedia", rows)

    def _lists_before(self, day: date) -> Iterator[list[str]]:
        onward: dict[str, str] = {}
        for _ in range(MAX_STEPS_BACK + 1):
            answer = self._ask(_QUERY | {"rvstart": f"{day}T00:00:00Z"} | onward)
            for revision in answer.query.pages[0].revisions:
                if revision.revid not in BAD_REVISIONS:
                    yield tickers_in(revision.slots.get("main", _Slot()).content)
            if not (onward := answer.onward):
                return

    def _ask(self, query: dict[str, str]) -> _Answer:
        settings = self._connection.settings
        agent = {"User-Agent": f"{AGENT} ({settings.contact})"}
        reply = self._web.get(f"{settings.addresses.wikipedia}/w/api.php", query, agent)
        if reply.status != 200 or not reply.start.startswith(b"{"):
            raise reply.unexpected()
        try:
            return _Answer.model_validate_json(reply.body)
        except ValidationError:
            if reply.says("ratelimited"):
                raise UnavailableError(OUT_OF_QUOTA) from None
            raise BadReplyError("It answered with an error in place of a revision. Try later.") from None
