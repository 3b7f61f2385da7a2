"""The dates, tickers and names in lists and custom series."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.file_names import plain_ticker
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table
from rdco_assets.data.symbols import normal_symbol

_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_NO_DATE = r"(?i)^(|-+|n/?a|nat|nan|null|none|present|current|now|active)$|^(9999|2999|2262|2099)|\D(9999|2999|2099)$"
# NA and NAN are tickers.
_NO_TICKER = re.compile(r"[\W_]*|nan|NaN|None|null|NULL|#?N/A|n/a")
# iShares leaves out the dot, and no vendor of bars knows them without it.
_SHARE_CLASSES = {"BRKB": "BRK.B", "BFB": "BF.B"}
_TICKER = re.compile(r"[\^$]?[A-Z0-9][A-Z0-9._/=&-]{0,19}")


def with_dates(table: Table, fields: Sequence[str], options: ReadOptions) -> Table:
    """The table with those of `fields` that it has as dates, all read in one order. A final `*` is a footnote."""
    fields = [field for field in fields if field in table.cells.columns]
    if not fields:
        return table
    text = pl.concat(table.cells.select("line", date=pl.col(field).cast(pl.String)) for field in fields)
    cell = pl.col("date").str.strip_chars_end("* ")
    stacked = replace(table, cells=text.with_columns(pl.when(~cell.str.contains(_NO_DATE)).then(cell)))
    dates = parse_dates(stacked, "date", options)
    stacked.refuse(
        dates.is_null() & stacked.cells["date"].is_not_null(), "a date cannot be read. Write it as YYYY-MM-DD."
    )
    height = table.cells.height
    columns = (dates.slice(number * height, height).alias(field) for number, field in enumerate(fields))
    return replace(table, cells=table.cells.with_columns(columns))


def tickers(table: Table, cells: pl.Series) -> pl.Series:
    """The symbol in each of `cells`, which lie in the table's rows. A mark for nothing is null."""
    cells = cells.cast(pl.String)
    symbols: dict[str, str | None] = {}
    for text in cells.drop_nulls().unique(maintain_order=True):
        bare = _SHARE_CLASSES.get(text, plain_ticker(text)).strip("* ")
        is_sound = len(bare) < 24 and bare.isprintable()
        symbols[text] = symbol = None if _NO_TICKER.fullmatch(bare) else normal_symbol(bare) if is_sound else ""
        if symbol is not None and not _TICKER.fullmatch(symbol):
            table.refuse(cells == text, f"the {cells.name} cell does not hold a ticker. Correct it or delete the row.")
    return cells.replace_strict(symbols, default=None, return_dtype=pl.String)


def named_parts(table: Table, options: ReadOptions, default: str | None, what: str) -> dict[str, Table]:
    """The table under its name, or split by its column of names. `--name` picks one, or names the only one."""
    parts = {default: table}
    # A column of row numbers may be called `index`.
    if "group" in table.cells.columns and table.cells["group"].cast(pl.String).str.contains(r"\p{L}").any():
        table = replace(table, cells=table.cells.filter(pl.any_horizontal(pl.exclude("line").is_not_null())))
        table.refuse(table.cells["group"].is_null(), f"the {what} has no name. Fill it in.")
        groups = table.cells.with_columns(pl.col("group").cast(pl.String).str.to_lowercase())
        parts = {
            plain_name(str(name)): replace(table, cells=cells)
            for (name,), cells in groups.partition_by("group", as_dict=True).items()
        }
    if options.name is not None:
        name = options.name.strip().lower()
        if len(parts) > 1 and name not in parts:
            raise DataError(f"{table.source} has several names, and {name} is not among them. Check --name.")
        parts = {name: parts.get(name) or next(iter(parts.values()))}
    for key in parts:
        if key is None and not options.preview:
            raise DataError(f"{table.source} does not say which {what} it holds. Pass --name.")
        if key is not None and (key in ("vix", "renames") or not _NAME.fullmatch(key)):
            raise DataError(
                f"{table.source} cannot be stored under that name. Pass --name with up to 32 letters, digits and "
                "underscores that start with a letter; vix and renames are taken."
            )
    return {key or "": part for key, part in parts.items()}


def plain_name(text: str) -> str:
    """`Cycle phase` as `cycle_phase`, and `S&P 500` as `sp500`."""
    return re.sub(r"\W+", "_", re.sub(r"s&?p ?(?=\d)", "sp", text.lower())).strip("_")
