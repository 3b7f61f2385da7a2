"""From pairs of tickers, or a list of events, to renames and delistings."""

from dataclasses import replace

import polars as pl

from rdco_assets.data.listing import RENAMES, RENAMES_SCHEMA, Listing
from rdco_assets.data.readers.list_cells import tickers, with_dates
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table

# A company that is bought stops trading. Its buyer's prices do not continue its own.
_ENDS = r"(?i)delist|merge|acqui|bankrupt|liquidat"
_RENAME = r"(?i)^$|ticker|symbol|rename"
_NAME_CHANGE = r"(?i)name"


def to_renames(table: Table, options: ReadOptions) -> Listing:
    """The renames and delistings, oldest first. Undated ones keep the file's order, and name changes are left out."""
    table = with_dates(table, ("date", "delisted"), options)
    cells = table.cells
    if "delisted" in cells.columns:
        cells = cells.drop_nulls("delisted").rename({"delisted": "date"})
    absent = [name for name in ("date", "new", "event") if name not in cells.columns]
    table = replace(table, cells=cells.with_columns(pl.lit(None).alias(name) for name in absent))
    old, new = (tickers(table, table.cells[field]) for field in ("old", "new"))
    table.refuse(old.is_null() & new.is_not_null(), "the old ticker is missing. Fill it in.")

    event = table.cells["event"].cast(pl.String).fill_null("")
    ends, renamed = event.str.contains(_ENDS), event.str.contains(_RENAME)
    name_only = event.str.contains(_NAME_CHANGE) & ~renamed & ~ends
    table.refuse(
        old.is_not_null() & ~(ends | renamed | name_only),
        "the event is not a ticker change, a name change or a delisting. Correct it or delete the row.",
    )
    table.refuse(renamed & ~ends & (event != "") & new.is_null(), "the new ticker is missing. Fill it in.")
    rows = table.cells.select("date", old=old, new=pl.when(~ends).then(new)).filter(~name_only | new.is_not_null())
    rows = rows.drop_nulls("old").filter(pl.col("old").ne_missing(pl.col("new"))).cast(RENAMES_SCHEMA)
    if rows.is_empty():
        raise NoRowsError(f"{table.source} has no ticker changes or delistings. Check that it is the right file.")
    return Listing(RENAMES, "renames", table.source, rows.unique(maintain_order=True).sort("date", maintain_order=True))
