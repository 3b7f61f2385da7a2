"""Series of daily returns, and the indexes that they compound to."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.core.exchange import calendars
from rdco_assets.core.words import listed
from rdco_assets.data.readers.choice import Choice
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.long_format import to_series
from rdco_assets.data.readers.numbers import holds_number, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.return_columns import is_factor_library
from rdco_assets.data.readers.table import NoRowsError, Table
from rdco_assets.data.series import BILL_RATE, VIX, Series

FIRST_LEVEL = 100.0

MISSING_CODES = (-99.99, -999.0)
_PERCENT = re.compile(r"(\bin |\()(percent|%)", re.IGNORECASE)


def daily_returns(table: Table, options: ReadOptions) -> pl.DataFrame:
    """`line`, `name`, `date` and `return`, as a fraction, by name and then oldest first. `name` may be blank."""
    stamp = "date" if "date" in table.cells.columns else "index"
    if table.cells[stamp].cast(pl.String).str.contains(r"^(19|20)\d\d(-?(0\d|1[0-2]))?$").any():
        raise DataError(f"{table.source} holds monthly or yearly returns, and rdco trades daily. Download daily ones.")
    dates = parse_dates(table, stamp, options)
    table.refuse(
        dates.is_null() & holds_number(table.cells["return"]),
        "the date is missing or cannot be read. Write it as YYYY-MM-DD.",
    )
    table = replace(table, cells=table.cells.with_columns(date=dates).drop_nulls("date"))
    (values,) = parse_numbers(table, ["return"], options.decimal, small=True)
    name = pl.col("symbol").cast(pl.String) if "symbol" in table.cells.columns else pl.lit(table.named, pl.String)
    rows = table.cells.select("line", name.fill_null("").alias("name"), "date", values)
    rows = rows.filter(~pl.col("return").is_in(MISSING_CODES)).unique(pl.exclude("line"), keep="first")
    if rows.is_empty():
        raise NoRowsError(f"{table.source} has no rows with a date and a return. Download or export it again.")
    rows = rows.sort("name", "date", "line").with_columns(pl.col("return") / _scale(table, rows, options))
    table = replace(table, cells=rows)
    table.refuse(
        rows.select("name", "date").is_duplicated(),
        "another row has a different return for this date. Delete the wrong one.",
    )
    table.refuse(rows["return"] <= -1, "the return is a loss of everything, or more. Correct it, and check --unit.")
    return rows


def to_return_indexes(table: Table, options: ReadOptions, choice: Choice) -> list[Series]:
    """Each series as total-return bars that start at `FIRST_LEVEL` on the session before its first return.

    A caret marks each as an index, so that the factor RF is never taken for the stock RF.
    """
    rows = daily_returns(table, options)
    words = pl.col("name").str.to_uppercase().str.replace_all(r"[^\w.-]+", "_").str.strip_chars("_")
    rows = _with_market(rows.with_columns(symbol=pl.when(words != "").then("^" + words)))
    if rows["symbol"].n_unique() != rows["name"].n_unique() or rows["symbol"].is_in([VIX, BILL_RATE]).any():
        raise DataError(f"{table.source} has series that are named alike, or after VIX or the bill rate. Rename them.")
    place = pl.col("date").rank("dense")
    spans = (
        rows.with_columns(place=place)
        .group_by("symbol")
        .agg(gaps=pl.col("place").max() - pl.col("place").min() + 1 - pl.len())
    )
    if gappy := spans.filter(pl.col("gaps") > 0)["symbol"].drop_nulls().sort().to_list():
        options.note(
            f"{table.source}: some returns of {listed(gappy)} are missing. The index has no bar on those days."
        )

    firsts = rows.unique("symbol", keep="first", maintain_order=True)
    eves = np.busday_offset(firsts["date"].to_numpy(), -1, "forward", busdaycal=calendars().actual)
    cells = pl.concat(
        [
            firsts.select("line", "symbol", date=pl.Series(eves), close=FIRST_LEVEL),
            rows.select("line", "symbol", "date", close=FIRST_LEVEL * (1 + pl.col("return")).cum_prod().over("symbol")),
        ]
    )
    bars = replace(table, cells=cells, layout="bars", named=None)
    symbols = set(rows["symbol"].unique())
    choice = replace(choice, wanted=tuple(f"^{name}" if f"^{name}" in symbols else name for name in choice.wanted))
    return to_series(bars, replace(options, kind="bars", basis="total", resample=False), choice)


def says_percent(title: str) -> bool:
    """Whether the text above a table of returns shows that they are in percent."""
    return is_factor_library([], title) or _PERCENT.search(title) is not None


def _scale(table: Table, rows: pl.DataFrame, options: ReadOptions) -> float:
    """What the file writes for a gain of 100%."""
    signs = table.cells["return"].cast(pl.String).str.contains("%").any()
    if options.unit == "fraction" and signs:
        raise DataError(f"{table.source} has returns with a percent sign. Leave out --unit.")
    if options.unit:
        return 100 if options.unit == "percent" else 1
    # The library's factors are often saved again as fractions, but the market never moved 100% in a day.
    market = rows.filter(pl.col("name").str.contains("(?i)^mkt.?rf$"))["return"]
    if signs or says_percent(table.title) or (market.abs() >= 1).any():
        return 100
    raise DataError(
        f"{table.source} does not say whether 1% is written 1 or 0.01. Pass --unit percent or --unit fraction."
    )


def _with_market(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds the market's own return, where the file has its excess return and the bill's."""
    if (rows["symbol"] == "^MKT").any():
        return rows
    both = rows.filter(pl.col("symbol").str.contains(r"^\^MKT.?RF$")).join(
        rows.filter(symbol="^RF"), on="date", maintain_order="left"
    )
    market = both.with_columns(pl.col("return") + pl.col("return_right"), name=pl.lit("^MKT"), symbol=pl.lit("^MKT"))
    return pl.concat([rows, market.select(rows.columns)])
