"""From a table with one row per symbol and date to series."""

from dataclasses import replace

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import raw_prices
from rdco_assets.data.readers.basis import resolve_basis
from rdco_assets.data.readers.choice import Choice, stored_symbol
from rdco_assets.data.readers.dates import parse_dates
from rdco_assets.data.readers.file_names import plain_ticker
from rdco_assets.data.readers.frequency import intraday_moments, refuse_long_bars, resampled
from rdco_assets.data.readers.numbers import holds_number, parse_numbers
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table
from rdco_assets.data.readers.unfinished import finished_bars
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX, Basis, Kind, Series
from rdco_assets.data.splits import share_splits

_LEVEL_KINDS: dict[str, Kind] = {VIX: "vix", BILL_RATE: "rates"}
_LEVEL_SYMBOLS: dict[str | None, str] = {kind: symbol for symbol, kind in _LEVEL_KINDS.items()}
_NUMBERS = ("open", "high", "low", "close", "adj_close", "volume", "dividend", "gain", "split")


def to_series(table: Table, options: ReadOptions, choice: Choice) -> list[Series]:
    """Those of the table's series that `choice` takes, in order of symbol."""
    columns = table.cells.columns
    named_levels = [kind for kind in _LEVEL_KINDS.values() if kind in columns and options.kind in (kind, None)]
    has_close = "close" in columns or "adj_close" in columns
    if named_levels and (options.kind or not has_close):
        return [series for kind in named_levels for series in _level_column(table, kind, options, choice)]
    if not has_close:
        table = replace(table, cells=table.cells.with_columns(close=pl.col("vix" if "vix" in columns else "rates")))

    table = _drop_unusable_symbol_column(raw_prices.with_plain_cells(table, options) if table.is_raw else table)
    symbol = None
    if "symbol" not in table.cells.columns and (symbol := _only_symbol(table, options, choice)) is None:
        return []
    stamp = "date" if "date" in columns else "index"
    moments = intraday_moments(table, stamp, options) if options.resample else None
    if moments is not None:
        table = replace(table, cells=table.cells.with_columns(moments.alias(stamp)))
    rows = _parse(table, stamp, options, small=options.kind in _LEVEL_SYMBOLS or symbol in _LEVEL_KINDS)
    rows = _select_symbols(rows, table, options, choice) if symbol is None else rows.with_columns(symbol=pl.lit(symbol))
    if rows.is_empty():
        return []
    if table.is_raw:
        rows = raw_prices.traded_prices(rows)
    rows = _one_row_a_date(rows if moments is None else resampled(rows, table), table)
    rows = finished_bars(rows, table, options)
    if not options.long_bars:
        refuse_long_bars(rows.filter(pl.col("symbol") != BILL_RATE)["date"], table.source)
    if table.is_wide and options.kind is None and (rows["close"] <= 0).sum() > rows.height / 4:
        raise DataError(
            f"{table.source} has a column for each symbol, but so many values are zero or less that they do not look "
            "like closes. Import prices, not returns, or pass --kind returns or --kind bars."
        )
    found = (_series(part, table, options) for part in rows.partition_by("symbol", maintain_order=True))
    return [series for series in found if series.rows.height]


def _level_column(table: Table, kind: Kind, options: ReadOptions, choice: Choice) -> list[Series]:
    if not (choice.renames or options.kind or choice.takes(_LEVEL_SYMBOLS[kind])):
        return []
    cells = table.cells.select(pl.col("^(line|date|index)$"), close=pl.col(kind))
    return to_series(replace(table, cells=cells), replace(options, kind=kind), choice)


def _drop_unusable_symbol_column(table: Table) -> Table:
    """Drops a symbol column that is blank, or that holds one company's name."""
    if "symbol" in table.cells.columns:
        names = table.cells["symbol"].drop_nulls().unique().cast(pl.String)
        if names.is_empty() or (len(names) == 1 and " " in plain_ticker(names[0])[:-2]):
            return replace(table, cells=table.cells.drop("symbol"))
    return table


def _only_symbol(table: Table, options: ReadOptions, choice: Choice) -> str | None:
    """The symbol of a table without a symbol column, or None if it is not wanted."""
    if options.kind in _LEVEL_SYMBOLS:
        return _LEVEL_SYMBOLS[options.kind]
    if choice.renames or (choice.names and table.named is None):
        return choice.wanted[0]
    if table.named is not None:
        symbol = stored_symbol(table.named, options)
        return symbol if choice.takes(symbol) else None
    if choice.wanted:
        return None
    if options.preview:
        return ""
    raise DataError(
        f"{table.source} has no symbol column and is not named after a ticker. "
        "Pass --symbol, or --kind if it holds VIX values or bill rates."
    )


def _parse(table: Table, stamp: str, options: ReadOptions, *, small: bool) -> pl.DataFrame:
    """The dated rows with a close or a dividend: `line`, `stamp` (the date cell), `date`, `_NUMBERS`, any `symbol`."""
    is_resampled = options.resample and table.cells[stamp].dtype == pl.Datetime
    dates = table.cells[stamp].dt.date().alias("date") if is_resampled else parse_dates(table, stamp, options)
    if dates.has_nulls():
        problem = "the date is missing or cannot be read. Write dates as YYYY-MM-DD, in a column named date."
        undated = replace(table, cells=table.cells.filter(dates.is_null()))
        for close in undated.cells.select(pl.col("^(close|adj_close)$")):
            undated.refuse(holds_number(close), problem)
        table = replace(table, cells=table.cells.filter(dates.is_not_null()))

    fields = (*_NUMBERS, *raw_prices.NUMBERS) if table.is_raw else _NUMBERS
    wanted = ("close", "adj_close") if small else fields
    numbers = parse_numbers(table, [name for name in wanted if name in table.cells], options.decimal, small=small)
    rows = table.cells.select(pl.col("^(line|symbol|payout_code)$"), stamp=pl.col(stamp)).with_columns(
        dates.drop_nulls(), *numbers
    )
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in fields if name not in rows.columns)
    priced = pl.col("close").is_not_null() | pl.col("adj_close").is_not_null()
    if not rows.select(priced.any()).item():
        raise NoRowsError(f"{table.source} has no rows with a date and a close. Download or export it again.")
    return rows.filter(priced | (pl.col("dividend") != 0) | (pl.col("gain") != 0))


def _select_symbols(rows: pl.DataFrame, table: Table, options: ReadOptions, choice: Choice) -> pl.DataFrame:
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
    if choice.renames and table.cells["symbol"].drop_nulls().n_unique() == 1:
        rows = rows.with_columns(symbol=pl.lit(choice.wanted[0]))
    elif choice.wanted:
        rows = rows.filter(pl.col("symbol").is_in(choice.wanted))
    if (level := _LEVEL_SYMBOLS.get(options.kind)) is None:
        return rows
    if rows["symbol"].n_unique() > 1:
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
        fix = "Delete the wrong one, or if these are intraday bars pass --resample."
        if not same_stamp:
            fix = "These look like intraday bars. Pass --resample to make daily ones."
        raise table.error(
            line, f"{symbol or 'it'} already has a different bar for {day}, on {table.unit} {first}. {fix}"
        )
    return rows


def _series(rows: pl.DataFrame, table: Table, options: ReadOptions) -> Series:
    symbol = rows["symbol"][0]
    kind = "bars" if options.kind == "bars" else _LEVEL_KINDS.get(symbol, "bars")
    rows = _rows_with_close(rows)
    basis: Basis = "level"
    if kind == "bars":
        rows = raw_prices.with_stated_events(rows, table, options) if table.is_raw else rows
        basis, rows = resolve_basis(rows, table, options)
    else:
        rows = rows.with_columns(open=None, high=None, low=None, volume=None, dividend=0.0)
    stored = rows.select(SERIES_SCHEMA.names()).cast(SERIES_SCHEMA)
    return Series(symbol, kind, basis, table.source, stored, splits=share_splits(rows) if kind == "bars" else {})


def _rows_with_close(rows: pl.DataFrame) -> pl.DataFrame:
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
    return rows.with_columns(pl.col("dividend", "gain").sum().over(paid_on)).filter(closed)
