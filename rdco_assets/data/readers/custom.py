"""Custom series, dated by when each value became known."""

from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import field_of, key
from rdco_assets.data.readers.list_cells import named_parts, plain_name, with_dates
from rdco_assets.data.readers.numbers import holds_number, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table
from rdco_assets.data.series import SERIES_SCHEMA, Series

MAX_LAG_DAYS = 3650


def to_custom_series(table: Table, options: ReadOptions) -> list[Series]:
    """Each row holds the latest value of the newest observation that was known on its date."""
    lag = options.published_after
    if "published" not in table.cells.columns and lag is None:
        raise DataError(
            f"{table.source} does not say when each value was published, so a strategy could see it too early. "
            "Add a column named published, or pass --published-after with the delay in days."
        )
    if lag is not None and not 0 <= lag <= MAX_LAG_DAYS:
        raise DataError(f"The delay of publication is out of range. Pass --published-after from 0 to {MAX_LAG_DAYS}.")
    column = table.named or "value"
    default = None if key(column) == "value" or field_of(column) == "close" else plain_name(column)
    parts = named_parts(table, options, default, "series")
    return [Series(name, "series", "level", table.source, _rows(part, options)) for name, part in parts.items()]


def _rows(table: Table, options: ReadOptions) -> pl.DataFrame:
    cells = table.cells if "date" in table.cells.columns else table.cells.with_columns(date="published")
    # A footer or a repeated header has a number neither for its date nor for its value.
    stamp = cells["date"].cast(pl.String)
    is_data = stamp.str.contains(r"\d").fill_null(False) & cells["value"].is_not_null() | holds_number(cells["value"])
    table = replace(table, cells=cells.with_columns(date=_period_end(pl.lit(stamp))).filter(is_data))
    (value,) = parse_numbers(table, ["value"], options.decimal, small=False)
    table = replace(table, cells=table.cells.with_columns(value).drop_nulls("value"))
    if table.cells.is_empty():
        raise NoRowsError(f"{table.source} has no rows with a date and a value. Download or export it again.")

    table = with_dates(table, ("date", "published"), options)
    if options.published_after is not None:
        delayed = pl.col("date") + pl.duration(days=options.published_after)
        table = replace(table, cells=table.cells.with_columns(published=pl.coalesce(pl.col("^published$"), delayed)))
    cells = table.cells
    table.refuse(cells["date"].is_null(), "the date is missing. Fill it in.")
    table.refuse(cells["published"].is_null(), "the publication date is missing. Fill it in or pass --published-after.")
    table.refuse(
        cells["published"] < cells["date"],
        "the value is published before its own date. Check that the columns are not swapped; date a forecast by "
        "the day on which it was made.",
    )
    table.refuse(
        cells.select(pl.col("value").n_unique().over("date", "published") > 1).to_series(),
        "another row gives a different value for the same date and publication date. Delete the wrong one.",
    )
    newest = cells.sort("published", "date").filter(pl.col("date") == pl.col("date").cum_max())
    rows = newest.unique("published", keep="last", maintain_order=True).select(date="published", close="value")
    rows = rows.with_columns(open=None, high=None, low=None, volume=None, dividend=0.0)
    return rows.select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA)


def _period_end(stamp: pl.Expr) -> pl.Expr:
    """`2024-03` and `2024Q1` as their last day, before which neither can be known."""
    month = stamp.str.extract(r"^\d{4}[-/M](\d\d?)$").cast(pl.Int32, strict=False)
    quarter = stamp.str.extract(r"(?i)^\d{4}\W?Q([1-4])$").cast(pl.Int32, strict=False)
    first = pl.format("{}-{}-01", stamp.str.head(4), pl.coalesce(month, quarter * 3))
    return pl.coalesce(first.str.to_date("%Y-%m-%d", strict=False).dt.month_end().cast(pl.String), stamp)
