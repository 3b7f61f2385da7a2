"""From intervals, snapshots, changes or a current list to an index's membership."""

import re
from collections import Counter
from dataclasses import replace
from datetime import date

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import CHANGES_SCHEMA, MEMBERSHIP_SCHEMA, Listing
from rdco_assets.data.readers.file_names import stem
from rdco_assets.data.readers.holdings import stock_holdings
from rdco_assets.data.readers.limits import MAX_ROWS
from rdco_assets.data.readers.list_cells import named_parts, tickers, with_dates
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table

_SP500 = re.compile(r"(?<![a-z])(s[\W_]*(and|n)?[\W_]*p[\W_]*500|spx|ivv)(?![a-z\d])", re.IGNORECASE)
_PART_OF_INDEX = re.compile(
    r"growth|value|esg|sector|dividend|aristocrat|momentum|quality|volatility|(?<![a-z])(top|ex)(?![a-z])",
    re.IGNORECASE,
)
_AS_OF = re.compile(
    r"(?:as (?:of|at)(?: date)?|^\W*(?:holdings )?date)\W*(\w+\W+\w+\W+\w+)", re.IGNORECASE | re.MULTILINE
)
_IS_IN, _IS_OUT = r"(?i)^(1(\.0*)?|true|yes)$", r"(?i)^(0(\.0*)?|false|no)$"
_JOINS, _LEAVES = r"(?i)^(add|join|enter|in$|incl|\+)", r"(?i)^(remov|delet|drop|exit|le(ave|ft)|out$|excl|-)"
# No real index of this size goes this long without losing a member.
_LARGE_INDEX, _LONG_DAYS = 50, 730


def is_membership_matrix(table: Table) -> bool:
    """Whether a table with a column for each symbol holds ones or trues, and otherwise only zeros, falses or blanks."""
    flags = _dated_rows(table)["close"].unique().cast(pl.String).fill_null("0")
    is_in, is_out = flags.str.contains(_IS_IN), flags.str.contains(_IS_OUT)
    return bool(is_in.any() and is_out.any() and (is_in | is_out).all())


def to_membership(table: Table, options: ReadOptions) -> list[Listing]:
    """One listing for each index in the table."""
    if table.is_wide:
        table = replace(table, cells=_dated_rows(table).rename({"close": "is_member"}))
    said = f"{stem(table.source)}\n{table.title}"
    is_sp500 = any(_SP500.search(line) and not _PART_OF_INDEX.search(line) for line in said.splitlines())
    table = stock_holdings(table)
    if table.cells.is_empty():
        raise NoRowsError(f"{table.source} lists no tickers. Download or export it again.")
    parts = named_parts(table, options, "sp500" if is_sp500 else None, "index")
    return [Listing(name, "membership", table.source, _rows(part, options)) for name, part in parts.items()]


def _dated_rows(table: Table) -> pl.DataFrame:
    cells = table.cells.rename({"index": "date"}, strict=False)
    return cells.filter(pl.col("date").cast(pl.String).str.contains(r"\d"))


def _rows(table: Table, options: ReadOptions) -> pl.DataFrame:
    if "symbol" in table.cells.columns:
        cells = table.cells.with_columns(tickers(table, table.cells["symbol"]))
        table = replace(table, cells=cells.drop_nulls("symbol"))
    table = with_dates(table, ("date", "start", "end", "recorded"), options)
    cells = table.cells.filter(pl.any_horizontal(pl.exclude("line", "group").is_not_null()))
    if cells.is_empty():
        raise NoRowsError(f"{table.source} lists no tickers. Download or export it again.")
    table = replace(table, cells=cells)
    if "start" in cells.columns:
        return _from_intervals(table, options)
    if "date" not in cells.columns:
        return _current(table, options)
    table.refuse(cells["date"].is_null(), "the date is missing. Fill it in.")
    if "is_member" in cells.columns:
        return _from_flags(table)
    return _changes(table) if {"added", "event"} & set(cells.columns) else _snapshots(table, options)


def _from_intervals(table: Table, options: ReadOptions) -> pl.DataFrame:
    cells = table.cells
    table.refuse(cells["end"] < cells["start"], "the membership ends before it starts. Correct the dates.")
    # Before its record begins, a list knows only the members that lasted until then, under their later tickers.
    cells = cells.with_columns(start=pl.max_horizontal(pl.col("^(start|recorded)$")))
    table.refuse(cells["start"].is_null(), "the start date is missing. Give the first date that the list covers.")
    days = cells.select((pl.col("start").max() - pl.col("start").min()).dt.total_days()).item()
    if cells["end"].is_null().all() and cells.height >= _LARGE_INDEX and days > _LONG_DAYS:
        return _current(table, options)

    cells = cells.filter(pl.col("end").is_null() | (pl.col("end") > pl.col("start")))
    steps = pl.concat(
        cells.select("symbol", date=field, step=pl.lit(step)) for field, step in (("start", 1), ("end", -1))
    )
    spells: Counter[str] = Counter()
    snapshots: list[tuple[date, list[str]]] = []
    size = 0
    for day, symbols, changes in steps.drop_nulls().group_by("date").agg("symbol", "step").sort("date").iter_rows():
        for symbol, step in zip(symbols, changes, strict=True):
            spells[symbol] += step
        spells = +spells
        if (size := size + len(spells)) > MAX_ROWS:
            raise DataError(f"{table.source} has over {MAX_ROWS:,} pairs of date and member. Split it by index.")
        members = sorted(spells)
        if not snapshots or members != snapshots[-1][1]:
            snapshots.append((day, members))
    # A large index does not empty in a day: the file gives its own last day as the end of every present member.
    if len(snapshots) > 1 and not snapshots[-1][1] and len(snapshots[-2][1]) >= _LARGE_INDEX:
        snapshots[-1] = (snapshots[-1][0], snapshots[-2][1])
    if not snapshots:
        raise DataError(f"{table.source} has no membership that lasts a day. Check its dates.")
    return pl.DataFrame(snapshots, MEMBERSHIP_SCHEMA, orient="row")


def _current(table: Table, options: ReadOptions) -> pl.DataFrame:
    """One snapshot, at the date in the title or else at `--dated`."""
    day = options.dated
    if as_of := _AS_OF.search(table.title):
        line = table.title.count("\n", 0, as_of.start()) + 1
        stated = replace(table, cells=pl.DataFrame({"line": [line], "date": [as_of[1]]}))
        day = with_dates(stated, ["date"], options).cells["date"][0]
    if day is None:
        raise DataError(
            f"{table.source} lists members but no removals, so it shows one day only, even if it has dates of joining. "
            "Pass --dated with the day on which it was current, or import a list with start and end dates."
        )
    return pl.DataFrame([(day, table.cells["symbol"].unique().sort().to_list())], MEMBERSHIP_SCHEMA, orient="row")


def _snapshots(table: Table, options: ReadOptions) -> pl.DataFrame:
    cells = table.cells
    if "tickers" in cells.columns:
        return _by_date(table, "tickers")
    # Where no ticker appears twice, the dates are those of joining.
    if cells["date"].n_unique() > 1 and cells["symbol"].is_unique().all():
        return _current(table, options)
    return _by_date(table, "symbol").rename({"symbol": "tickers"})


def _from_flags(table: Table) -> pl.DataFrame:
    """The members on the first date, and on each at which they changed."""
    flags = table.cells["is_member"].cast(pl.String).fill_null("0")
    is_in = flags.str.contains(_IS_IN)
    table.refuse(~is_in & ~flags.str.contains(_IS_OUT), "a cell does not say whether it is a member. Write 1 or 0.")
    members = pl.col("symbol").filter("is_member").unique().sort()
    days = table.cells.with_columns(is_member=is_in).group_by("date").agg(tickers=members)
    return days.sort("date").filter(pl.col("tickers").ne_missing(pl.col("tickers").shift()))


def _changes(table: Table) -> pl.DataFrame:
    if "event" in table.cells.columns:
        event = table.cells["event"].cast(pl.String).fill_null("")
        joins, leaves = event.str.contains(_JOINS), event.str.contains(_LEAVES)
        table.refuse(~joins & ~leaves, "the change is neither an addition nor a removal. Write add or remove.")
        cells = table.cells.with_columns(added=pl.when(joins).then("symbol"), removed=pl.when(leaves).then("symbol"))
        table = replace(table, cells=cells)
    return _by_date(table, "added").join(_by_date(table, "removed"), on="date").sort("date").cast(CHANGES_SCHEMA)


def _by_date(table: Table, field: str) -> pl.DataFrame:
    """Each date's sorted tickers, from cells that may hold several."""
    text = pl.col(field).cast(pl.String).fill_null("").str.replace_all(r"""[\[\]{}"']""", "")
    is_spaced = ~text.str.contains("[,;|]") & ~text.str.contains(r"^(?i:BRK|BF) [AB]$")
    text = pl.when(is_spaced).then(text.str.replace_all(r"\s+", ",")).otherwise(text)
    cells = table.cells.select("line", "date", text.str.replace_all("[;|\n]", ",").str.split(",")).explode(field)
    cells = cells.with_columns(tickers(replace(table, cells=cells), cells[field]))
    return cells.group_by("date").agg(pl.col(field).drop_nulls().unique().sort()).sort("date")
