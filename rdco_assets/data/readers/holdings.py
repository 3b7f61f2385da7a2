"""A fund's holdings as one snapshot of its index."""

import csv
import re
from datetime import datetime

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, Listing
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.symbols import normal_symbol


def read_holdings(content: bytes, source: str, options: ReadOptions) -> Listing | None:
    """The equities in an iShares holdings file, or None if `content` is something else."""
    text = content.decode("utf-8-sig", "replace")
    as_of = re.search(r'Holdings as of,"(\w{3} \d\d?, \d{4})"', text[:1000])
    if not as_of or "\nTicker," not in text:
        return None
    name = options.name or ("sp500" if "Core S&P 500 ETF" in text[:1000] else None)
    if name is None:
        raise DataError(f"{source} does not say which index it lists. Pass --name.")
    rows = csv.DictReader(text[text.index("\nTicker,") + 1 :].splitlines())
    tickers = {normal_symbol(row["Ticker"]) for row in rows if row.get("Asset Class") == "Equity"} - {"-"}
    snapshot = (datetime.strptime(as_of[1], "%b %d, %Y").date(), sorted(tickers))
    return Listing(name.lower(), "membership", source, pl.DataFrame([snapshot], MEMBERSHIP_SCHEMA, orient="row"))
