"""Finding files, telling their formats apart and refusing the ones that are not read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import Listing
from rdco_assets.data.readers.delimited import read_delimited
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets.data.readers.holdings import read_holdings
from rdco_assets.data.readers.long_format import LEVEL_SYMBOLS, stored_symbol, to_series
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import Table
from rdco_assets.data.readers.typed import read_frame, read_parquet
from rdco_assets.data.series import Series

MAX_FILE_MEGABYTES = 256
SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq")

_NOT_READ = {
    b"PK\x03\x04": "a zip archive or an xlsx workbook",
    b"PK\x05\x06": "a zip archive",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
}


def read_paths(paths: Sequence[Path], options: ReadOptions) -> list[Series | Listing]:
    """One series per file and symbol. Folders are searched in sorted order, hidden files and folders aside."""
    wanted = None if options.symbol is None else stored_symbol(options.symbol, options)
    found = []
    try:
        files = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
        for file in files:
            table = _load(file, any_value=_holds_one_value(file.name, options))
            # Among several files, `--symbol SPY` must not relabel QQQ.csv.
            if wanted and len(files) > 1 and symbol_in_name(file.name) not in (None, wanted):
                found += [each for each in to_series(table, replace(options, symbol=None)) if each.symbol == wanted]
            else:
                found += to_series(table, options)
    except OSError as error:
        reason = error.strerror or "input or output error"
        raise DataError(f"{error.filename or 'A file'} cannot be read ({reason}). Check the path.") from None
    return [*_some(found, ", ".join(path.name or str(path) for path in paths), options)] if paths else []


def read_content(content: bytes, source: str, options: ReadOptions) -> list[Series | Listing]:
    """What a file that is held in memory contains. `source` stands for its name."""
    if holdings := read_holdings(content, source, options):
        return [holdings]
    table = read_delimited(content, source, any_value=_holds_one_value(source, options))
    return [*_some(to_series(table, options), source, options)]


def read_table(frame: pl.DataFrame, source: str, options: ReadOptions) -> list[Series]:
    """The series in a table that is already in memory. `source` stands for the file's name."""
    table = read_frame(frame.lazy(), source, any_value=_holds_one_value(source, options))
    return _some(to_series(table, options), source, options)


def _some(found: list[Series], source: str, options: ReadOptions) -> list[Series]:
    if not found:
        raise DataError(f"{source} has no rows for {options.symbol or options.kind}. Check --symbol and --kind.")
    return found


def _holds_one_value(source: str, options: ReadOptions) -> bool:
    return options.kind is not None or symbol_in_name(source) in LEVEL_SYMBOLS.values()


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        raise DataError(f"{path} is neither a file nor a folder. Save the data to a file first.")
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )
    if not files:
        raise DataError(f"{path} holds no data files. Put CSV or Parquet files in it ({', '.join(SUFFIXES)}).")
    return files


def _load(file: Path, *, any_value: bool) -> Table:
    if file.stat().st_size > MAX_FILE_MEGABYTES * 2**20:
        raise DataError(f"{file.name} is over the limit of {MAX_FILE_MEGABYTES} MB. Split it, or save it as Parquet.")
    with file.open("rb") as stream:
        start = stream.read(4)
    if start == b"PAR1":
        return read_parquet(file, any_value=any_value)
    for signature, what in _NOT_READ.items():
        if start.startswith(signature):
            raise DataError(f"{file.name} is {what}, which is not read yet. Extract or save the table as CSV.")
    return read_delimited(file.read_bytes(), file.name, any_value=any_value)
