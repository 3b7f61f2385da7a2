"""A broker's list of open tax lots."""

import math
import re
from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.numbers import holds_number, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table

_TITLE = re.compile(r"^\W*([A-Z][A-Z./]{0,6}) Lot Details", re.MULTILINE)
_MARKS = r"[\W_]"
# A cost per share is rounded to a cent, and may leave out a commission.
_COST_SLACK = 0.02


def to_lots(table: Table, symbol: str, options: ReadOptions) -> pl.DataFrame:
    """`bought_on`, `quantity` and `price`, the cost of one share, for each open lot of `symbol` in the table."""
    cells = table.cells.with_columns(bought_on=parse_dates(table, "date", options))
    if "sold" in cells.columns:
        cells = cells.filter(~cells["sold"].cast(pl.String).str.contains(r"\d").fill_null(False))
    table = replace(table, cells=cells.filter(cells["bought_on"].is_not_null() | holds_number(cells["quantity"])))
    table = replace(table, cells=table.cells.filter(_is_own(table, symbol)))
    fields = [field for field in ("quantity", "price", "cost") if field in table.cells.columns]
    rows = table.cells.with_columns(parse_numbers(table, fields, options.decimal, small=False))

    # Some brokers head or close a position's lots with a row for all of them.
    shares = rows.drop_nulls("bought_on")["quantity"].sum()
    is_sum = [
        day is None and math.isclose(count or 0, shares) for day, count in rows["bought_on", "quantity"].iter_rows()
    ]
    rows = rows.filter(~pl.Series(is_sum, dtype=pl.Boolean))
    if rows.is_empty():
        raise DataError(f"{table.source} has no open lots of {symbol}. Export its unrealized lots, or pass --lot.")
    table = replace(table, cells=rows)
    table.refuse(rows["bought_on"].is_null(), "the lot has no date of purchase. Write it as YYYY-MM-DD.")
    table.refuse(~(rows["quantity"] > 0).fill_null(False), "the quantity is missing or not above zero. Correct it.")

    stated = [rows["cost"] / rows["quantity"]] if "cost" in fields else []
    stated += [rows["price"]] if "price" in fields else []
    table.refuse(
        (stated[0] - stated[-1]).abs() > _COST_SLACK * stated[-1] + 0.01 / rows["quantity"] + 0.005,
        "the cost is not the quantity times the cost per share. Correct it, or delete one of the two columns.",
    )
    price = stated[0].fill_null(stated[-1])
    table.refuse(~(price >= 0).fill_null(False), "the cost is missing or negative. Fill it in.")
    return rows.select("bought_on", "quantity", price=price)


def _is_own(table: Table, symbol: str) -> pl.Series:
    """Whether each row is of `symbol`. A row with no symbol is of the one above it, or else of the title's."""
    title = _TITLE.search(table.title)
    names = table.cells.get_column("symbol", default=pl.repeat(None, table.cells.height, dtype=pl.String, eager=True))
    names = names.cast(pl.String).forward_fill().fill_null(title[1] if title else symbol)
    # Brokers write BRK.B as BRK B, BRK/B or BRKB.
    return names.str.normalize("NFKC").str.to_uppercase().str.replace_all(_MARKS, "") == re.sub(_MARKS, "", symbol)
