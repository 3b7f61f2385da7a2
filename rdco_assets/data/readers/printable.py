"""Turns series and lists into plain tables that can be imported again unchanged."""

from collections.abc import Sequence

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import Listing
from rdco_assets.data.series import SERIES_SCHEMA, Series


def printable(found: Sequence[Series | Listing]) -> pl.DataFrame:
    """One table of bars, custom series, snapshots, changes or renames. Raises if `found` mixes them."""
    bars = [series for series in found if isinstance(series, Series) and series.kind != "series"]
    if len(bars) == len(found):
        return printable_bars(bars)
    tables = [_listing(item) if isinstance(item, Listing) else _custom(item) for item in found]
    if bars or any(table.columns != tables[0].columns for table in tables):
        raise DataError("These files hold different kinds of data, which do not fit one table. Convert one at a time.")
    return pl.concat(tables)


def printable_bars(series: Sequence[Series]) -> pl.DataFrame:
    """`symbol, date, open, high, low, close, adj_close, volume`, by symbol and then oldest first.

    `adj_close` is rebuilt the way Yahoo adjusts and ends at the last close, so reading it back gives the dividends.
    """
    previous = pl.when(pl.col("close") > 0).then("close").forward_fill().shift()
    step = pl.when(pl.col("dividend") < previous).then(1 - pl.col("dividend") / previous).otherwise(1.0)
    adj_close = (pl.col("close") * step.shift(-1, fill_value=1.0).cum_prod(reverse=True)).alias("adj_close")
    parts = [(bars.symbol, bars.rows) for bars in series] or [("", SERIES_SCHEMA.to_frame())]
    return pl.concat(
        rows.select(pl.lit(symbol).alias("symbol"), "date", "open", "high", "low", "close", adj_close, "volume")
        for symbol, rows in parts
    ).sort("symbol", "date", maintain_order=True)


def _custom(series: Series) -> pl.DataFrame:
    return series.rows.select(name=pl.lit(series.symbol), date="date", published="date", value="close")


def _listing(listing: Listing) -> pl.DataFrame:
    if listing.kind == "renames":
        return listing.rows
    return listing.rows.select(pl.lit(listing.name).alias("index"), "date", pl.exclude("date").list.join(","))
