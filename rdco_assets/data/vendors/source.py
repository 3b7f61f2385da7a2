"""The connection that vendors' clients share, their protocols, and checks on their replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Protocol, TypeVar

import httpx
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import Listing
from rdco_assets.data.series import Basis, Series
from rdco_assets.data.vendors.errors import BadReplyError, MissingError
from rdco_assets.data.vendors.settings import FetchSettings
from rdco_assets.data.vendors.timing import Clock
from rdco_assets.data.vendors.web import Web

# A whole history is asked for from here, where rdco's exchange calendar starts.
EARLIEST = date(1950, 1, 1)
# The one index whose membership can be fetched.
INDEX = "sp500"
# A list of any other length is broken or vandalised.
PLAUSIBLE_MEMBERS = range(490, 516)

Found = TypeVar("Found", Series, Listing)


@dataclass(frozen=True)
class Connection:
    """`cache` is a folder for yfinance's time zones and cookie."""

    settings: FetchSettings
    clock: Clock
    client: httpx.Client
    cache: Path

    def web(self, per_minute: float) -> Web:
        return Web(self.client, self.clock, self.settings.timeout_seconds, per_minute)


class SeriesSource(Protocol):
    def newest(self) -> date:
        """The newest session that is finished, and that the vendor has had time to publish."""

    def series(self, symbol: str, start: date, end: date) -> Series:
        """At least one row, from `start` to `end` inclusive, under rdco's symbol."""


class MembershipSource(Protocol):
    def dates(self, after: date) -> list[date]:
        """The later dates on which to ask for the members, oldest first."""

    def members(self, day: date) -> Listing:
        """The index as it stood on that day, or on the nearest before it."""


def nothing_found() -> MissingError:
    return MissingError(
        "It has no data under that symbol. Correct the symbol, import it from a file, or add it to `data.delisted`."
    )


def only_one(read: Callable[[], Sequence[Series | Listing]], kind: type[Found]) -> Found:
    """Reads a reply, and raises unless it holds exactly one result of this kind."""
    try:
        found = read()
    except DataError as error:
        raise BadReplyError(f"Its reply cannot be read. {error}") from None
    if len(found) != 1 or not isinstance(found[0], kind):
        raise BadReplyError("Its reply is not the table that was asked for. Try later, or use another source.")
    return found[0]


def checked_series(
    read: Callable[[], Sequence[Series | Listing]], symbol: str, basis: Basis, start: date, end: date
) -> Series:
    """The rows in range of the series that a reader finds in a reply.

    The client states the basis, since a few weeks with no dividend look the same on either.
    """
    series = only_one(read, Series)
    rows = series.rows.filter(pl.col("date").is_between(start, end))
    if rows.is_empty():
        raise nothing_found()
    return replace(series, symbol=symbol, basis=basis, rows=rows)
