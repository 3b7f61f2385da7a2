"""From a table with one row per symbol and date to series."""

import unicodedata
from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.basis import settle_basis
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets.data.readers.numbers import holds_number, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX, Basis, Kind, Series
from rdco_assets.data.symbols import normal_symbol

LEVEL_SYMBOLS: dict[Kind, str] = {"vix": VIX, "rates": BILL_RATE}
_LEVEL_KINDS = {symbol: kind for kind, symbol in LEVEL_SYMBOLS.items()}
_ALIASES = {"VIX": VIX, "VIXCLS": VIX, "$VIX": VIX, "DTB3": BILL_RATE, "DGS3MO": BILL_RATE, "UST_3M": BILL_RATE}
_NUMBERS = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "split")


def to_series(table: Table, options: ReadOptions) -> list[Series]:
    """The table's series in order of symbol: none if it has a symbol column and `--symbol` is not in it."""
    if table.cells.is_empty():
        raise DataError(f"{table.source} has a header but no rows. Download or export it again.")
    columns = table.cells.columns
    named_levels = [kind for kind in LEVEL_SYMBOLS if kind in columns and options.kind in (kind, None)]
    has_close = "close" in columns or "adj_close" in columns
    if named_levels and (options.kind or not has_close):
        return [series for kind in named_levels for series in _level_column(table, kind, options)]
    if not has_close:
        table = replace(table, cells=table.cells.with_columns(close=pl.col("vix" if "vix" in columns else "rates")))

    table = _without_false_symbols(table)
    symbol = None if "symbol" in table.cells.columns else _only_symbol(table, options)
    rows = _parse(table, options, small=options.kind in LEVEL_SYMBOLS or symbol in _LEVEL_KINDS)
    rows = rows.with_columns(symbol=pl.lit(symbol)) if symbol else _select_symbols(rows, table, options)
    rows = _one_row_a_date(rows, table)
    found = (_series(part, table, options) for part in rows.partition_by("symbol", maintain_order=True))
    return [series for series in found if series.rows.height]


def stored_symbol(text: str, options: ReadOptions) -> str:
    """The symbol under which `text` is stored: the names of VIX and of the bill rate each become one."""
    symbol = normal_symbol(unicodedata.normalize("NFKC", text))
    return symbol if options.kind == "bars" else _ALIASES.get(symbol, symbol)


def _level_column(table: Table, kind: Kind, options: ReadOptions) -> list[Series]:
    cells = table.cells.select(pl.col("^(line|date|index)$"), close=pl.col(kind))
    return to_series(replace(table, cells=cells), replace(options, kind=kind))


def _without_false_symbols(table: Table) -> Table:
    """Drops a symbol column that is blank, or that holds one company's name."""
    if "symbol" in table.cells.columns:
        names = table.cells["symbol"].drop_nulls().unique().cast(pl.String)
        if names.is_empty() or (len(names) == 1 and " " in names[0]):
            return replace(table, cells=table.cells.drop("symbol"))
    return table


def _only_symbol(table: Table, options: ReadOptions) -> str:
    if options.kind in ("vix", "rates"):
        return LEVEL_SYMBOLS[options.kind]
    symbol = symbol_in_name(table.source) if options.symbol is None else options.symbol
    if symbol is None:
        raise DataError(
            f"{table.source} has no symbol column and is not named after a ticker. "
            "Pass --symbol, or --kind if it holds VIX values or bill rates."
        )
    return stored_symbol(symbol, options)


def _parse(table: Table, options: ReadOptions, *, small: bool) -> pl.DataFrame:
    """The dated rows with a close or a dividend: `line`, `stamp` (the date cell), `date`, `_NUMBERS`, any `symbol`."""
    stamp = "date" if "date" in table.cells.columns else "index"
    dates = parse_dates(table, stamp, options.date_order)
    if dates.has_nulls():
        problem = "the date is missing or cannot be read. Write dates as YYYY-MM-DD, in a column named date."
        undated = replace(table, cells=table.cells.filter(dates.is_null()))
        for close in undated.cells.select(pl.col("^(close|adj_close)$")):
            undated.refuse(holds_number(close), problem)
        table = replace(table, cells=table.cells.filter(dates.is_not_null()))

    wanted = ("close", "adj_close") if small else _NUMBERS
    numbers = parse_numbers(table, [name for name in wanted if name in table.cells], options.decimal, small=small)
    rows = table.cells.select(pl.col("^(line|symbol)$"), stamp=pl.col(stamp)).with_columns(dates.drop_nulls(), *numbers)
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in _NUMBERS if name not in rows.columns)
    priced = pl.col("close").is_not_null() | pl.col("adj_close").is_not_null()
    if not rows.select(priced.any()).item():
        raise DataError(f"{table.source} has no rows with a date and a close. Download or export it again.")
    return rows.filter(priced | (pl.col("dividend") != 0))


def _select_symbols(rows: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """The rows that `--symbol` and `--kind` ask for, under their stored symbols."""
    rows = rows.with_columns(pl.col("symbol").cast(pl.String).fill_null(""))
    first_lines = rows.group_by("symbol").agg(pl.col("line").min()).sort("line").rows()
    symbols = {}
    for text, line in first_lines:
        try:
            symbols[text] = stored_symbol(text, options)
        except DataError as error:
            raise table.error(line, str(error)) from None
    present = set(symbols.values())
    for text, line in first_lines:
        if symbols[text].endswith(".") and symbols[text][:-1] in present:
            raise table.error(line, "the symbol is spelled both with and without a final period. Use one spelling.")

    rows = rows.with_columns(pl.col("symbol").replace_strict(symbols))
    if options.symbol is not None:
        rows = rows.filter(pl.col("symbol") == stored_symbol(options.symbol, options))
    if options.kind not in ("vix", "rates"):
        return rows
    level = LEVEL_SYMBOLS[options.kind]
    if options.symbol is None and len(present) > 1:
        if level not in present:
            raise DataError(f"{table.source} has several symbols. Pass --symbol to say which is the {options.kind}.")
        return rows.filter(pl.col("symbol") == level)
    return rows.with_columns(symbol=pl.lit(level))


def _one_row_a_date(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """The rows in order of symbol and date, with exact duplicates merged. Rows with no close pass through."""
    rows = rows.sort("symbol", "date", pl.coalesce("close", "adj_close").is_null(), "line")

    def repeats(name: str) -> pl.Expr:
        return pl.col(name).eq_missing(pl.col(name).shift())

    same_day = repeats("symbol") & repeats("date")
    rows = rows.filter(~(same_day & pl.all_horizontal(repeats(name) for name in _NUMBERS)))
    clashes = rows.select("line", "symbol", "date", pl.col("line").shift().alias("first"), repeats("stamp")).filter(
        rows.select(same_day & pl.coalesce("close", "adj_close").is_not_null()).to_series()
    )
    if clashes.height:
        line, symbol, day, first, same_stamp = clashes.row(0)
        fix = "Delete the wrong one, or resample intraday bars to daily."
        if not same_stamp:
            fix = "These look like intraday bars; resample them to daily."
        raise table.error(line, f"{symbol} already has a different bar for {day}, on {table.unit} {first}. {fix}")
    return rows


def _series(rows: pl.DataFrame, table: Table, options: ReadOptions) -> Series:
    symbol = rows["symbol"][0]
    kind = options.kind if options.kind in ("bars", "vix", "rates") else _LEVEL_KINDS.get(symbol, "bars")
    rows = _closed_bars(rows)
    basis: Basis = "level"
    if kind == "bars":
        basis, rows = settle_basis(rows, table, options)
    else:
        rows = rows.with_columns(open=None, high=None, low=None, volume=None, dividend=0.0)
    return Series(symbol, kind, basis, table.source, rows.select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA))


def _closed_bars(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that have a close. A dividend on a row without one is paid on the next bar."""
    if not rows["close"].has_nulls():
        return rows
    if rows["close"].is_null().all():
        rows = rows.with_columns(close="adj_close")
        # Beside an adjusted close alone, the other prices are on its scale only if they enclose it.
        if not rows["close"].is_between(rows["low"] * 0.999, rows["high"] * 1.001).fill_null(False).all():
            rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("open", "high", "low"))
    closed = pl.col("close").is_not_null()
    paid_on = pl.when(closed).then("date").backward_fill()
    paid_on = pl.when(pl.col("date") == pl.col("date").shift()).then("date").otherwise(paid_on)
    return rows.with_columns(pl.col("dividend").sum().over(paid_on)).filter(closed)
