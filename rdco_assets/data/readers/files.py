"""From paths, bytes or a frame to series and lists."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import Listing
from rdco_assets.data.readers.choice import Choice, stored_symbol
from rdco_assets.data.readers.custom import to_custom_series
from rdco_assets.data.readers.entries import Entry, check_sizes, content_entries, path_entries
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets.data.readers.formats import read_tables
from rdco_assets.data.readers.long_format import to_series
from rdco_assets.data.readers.lots import to_lots
from rdco_assets.data.readers.membership import is_membership_matrix, to_membership
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.renames import to_renames
from rdco_assets.data.readers.returns import to_return_indexes
from rdco_assets.data.readers.table import NoRowsError, NoTableError, Table
from rdco_assets.data.readers.typed import read_frame
from rdco_assets.data.series import Series
from rdco_assets.data.symbols import normal_symbol

# A file of many symbols can have a name like a ticker's. Up to this many are searched for a symbol not found elsewhere.
_MOST_FALLBACK_FILES = 20
# Such a file in a folder or zip may describe the data, and is passed over if it has no table.
_NOTE_SUFFIXES = (".txt", ".json", ".html", ".htm")
_MOST_NOTES = 10


def read_files(paths: Sequence[Path], options: ReadOptions) -> tuple[list[Series | Listing], list[str]]:
    """What the files hold that is finished by now, and notes on what was left out."""
    notes: list[str] = []
    found = read_paths(paths, replace(options, now=options.now or datetime.now(UTC), note=notes.append))
    more = len(notes) - _MOST_NOTES
    return found, notes[:_MOST_NOTES] + (
        [f"There are {more:,} more notes like these."] if more > 1 else notes[_MOST_NOTES:]
    )


def read_paths(paths: Sequence[Path], options: ReadOptions) -> list[Series | Listing]:
    """Reads files, folders and zips into one series per file and symbol, and one listing per list."""
    if not paths:
        return []
    with opened(paths) as entries:
        return _read(entries, ", ".join(path.name or str(path) for path in paths), options)


def read_lots(path: Path, symbol: str, options: ReadOptions) -> pl.DataFrame:
    """`bought_on`, `quantity` and `price` of each open lot of `symbol` in a broker's file."""
    with opened([path]) as entries:
        check_sizes(entries)
        tables = [table for entry in entries for table in read_tables(entry, replace(options, kind="lots"))]
    if len(tables) > 1:
        raise DataError(f"{path.name} holds {len(tables)} tables of lots. Save the one to adopt as its own file.")
    return to_lots(tables[0], normal_symbol(symbol), options)


@contextmanager
def opened(paths: Sequence[Path]) -> Iterator[list[Entry]]:
    """The files behind `paths`. A failure to read them becomes a refusal."""
    try:
        with ExitStack() as stack:
            yield path_entries(paths, stack)
    except OSError as error:
        reason = error.strerror or "input or output error"
        raise DataError(f"{error.filename or 'A file'} cannot be read ({reason}). Check the path.") from None


def read_content(content: bytes, source: str, options: ReadOptions) -> list[Series | Listing]:
    """Reads a file that is held in memory. `source` stands for its name."""
    with ExitStack() as stack:
        return _read(content_entries(content, source, stack), source, options)


def read_table(frame: pl.DataFrame, source: str, options: ReadOptions) -> list[Series]:
    """The series in a table that is already in memory. `source` stands for the file's name."""
    table, choice = read_frame(frame.lazy(), source, options), Choice.of(options)
    table = replace(table, named=table.named or symbol_in_name(source))
    found = [series for series in _contents(table, options, choice) if isinstance(series, Series)]
    _check_found(found, source, options, choice)
    return found


def _read(entries: Sequence[Entry], source: str, options: ReadOptions) -> list[Series | Listing]:
    if options.kind is None and options.published_after is not None:
        options = replace(options, kind="series")
    if options.kind is None and options.unit is not None:
        options = replace(options, kind="returns")
    named = [symbol_in_name(entry.name) for entry in entries]
    choice = Choice.of(options).among(named)
    if len(entries) == 1:
        check_sizes(entries)
        found = _read_entry(entries[0], options, choice)
    else:
        likely, others = list[Entry](), list[Entry]()
        for entry, name in zip(entries, named, strict=True):
            (likely if name is None or choice.takes(stored_symbol(name, options)) else others).append(entry)
        found = _read_many(likely, options, choice)
        if _missing(found, choice) and len(others) <= _MOST_FALLBACK_FILES:
            found += _read_many(others, options, choice)
    _check_found(found, source, options, choice)
    return found


def _read_many(entries: Sequence[Entry], options: ReadOptions, choice: Choice) -> list[Series | Listing]:
    check_sizes(entries)
    found = []
    for entry in entries:
        try:
            found += _read_entry(entry, options, choice)
        except (NoRowsError, NoTableError) as error:
            is_note = entry.name.lower().endswith(_NOTE_SUFFIXES) and symbol_in_name(entry.name) is None
            if not (entry.is_found and (is_note or isinstance(error, NoRowsError))):
                raise
    return found


def _read_entry(entry: Entry, options: ReadOptions, choice: Choice) -> list[Series | Listing]:
    tables = read_tables(entry, options)
    tables = [table for table in tables if table.cells.height] or tables[:1]
    choice = choice.among([table.named for table in tables])
    return [content for table in tables for content in _contents(table, options, choice)]


def _contents(table: Table, options: ReadOptions, choice: Choice) -> Sequence[Series | Listing]:
    if table.cells.is_empty():
        raise NoRowsError(f"{table.source} has a header but no rows. Download or export it again.")
    if table.layout == "returns":
        return to_return_indexes(table, options, choice)
    if table.is_wide and (options.kind == "membership" or (options.kind is None and is_membership_matrix(table))):
        table = replace(table, layout="membership")
    if table.layout == "bars":
        return to_series(table, options, choice)
    if choice.wanted:
        return []
    if table.layout == "series":
        return to_custom_series(table, options)
    return to_membership(table, options) if table.layout == "membership" else [to_renames(table, options)]


def _missing(found: Sequence[Series | Listing], choice: Choice) -> list[str]:
    symbols = {series.symbol for series in found if isinstance(series, Series)}
    return [symbol for symbol in choice.wanted if not {symbol, f"^{symbol}"} & symbols]


def _check_found(found: Sequence[Series | Listing], source: str, options: ReadOptions, choice: Choice) -> None:
    missing = _missing(found, choice)
    if missing and not (found and options.kind in ("vix", "rates")):
        raise DataError(f"{source} has no rows for {', '.join(missing)}. Check --symbol and --kind.")
    if not found:
        raise NoRowsError(f"{source} has no rows of data. Download or export it again.")
