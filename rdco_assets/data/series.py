"""A dated series in the one form in which rdco stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import polars as pl

# "series" is a custom one. Its symbol is its name, in lower case, and each row is dated when it was published.
Kind = Literal["bars", "vix", "rates", "series"]

# "split": prices are split-adjusted and dividends are paid in cash. "total": dividends are already in the prices.
# "unknown": the source gave neither dividends nor an adjusted close. "level": anything that is not a price.
Basis = Literal["split", "total", "unknown", "level"]

# The symbols of VIX and the bill rate. The value of a series that is not bars is its `close`.
VIX = "^VIX"
BILL_RATE = "^BILL"

# A scraped source that changes its history without notice. Its bars never price an order at a real broker.
RESEARCH_ONLY_SOURCE = "yfinance"

# One row a date, oldest first. `date`, `close` and `dividend` are never null, and no value is NaN.
SERIES_SCHEMA = pl.Schema(
    {
        "date": pl.Date,
        "open": pl.Float64,
        "high": pl.Float64,
        "low": pl.Float64,
        "close": pl.Float64,
        "dividend": pl.Float64,
        "volume": pl.Float64,
    }
)


@dataclass(frozen=True, eq=False)
class Series:
    """One symbol's rows, in `SERIES_SCHEMA`, and their source: a file's name without its folder, or a vendor's.

    Later downloads are rescaled to join the first. `quote_scale` turns the newest stored close back into the price
    that `newest_source` quoted for it. `splits` are those that its sources showed, as new shares for each old one.
    """

    symbol: str
    kind: Kind
    basis: Basis
    source: str
    rows: pl.DataFrame
    newest_source: str = ""
    quote_scale: float = 1.0
    splits: Mapping[date, float] = field(default_factory=dict)
