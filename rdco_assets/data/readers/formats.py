"""Telling formats apart by their content, whatever the file is called."""

import re
from dataclasses import replace
from typing import Literal

from rdco_assets.core.errors import DataError
from rdco_assets.core.text import decode
from rdco_assets.data.readers.delimited import read_delimited
from rdco_assets.data.readers.entries import GZIP, ZIP, Entry, gunzip
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets.data.readers.json_tables import read_json
from rdco_assets.data.readers.limits import check_document_size
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoRowsError, Table
from rdco_assets.data.readers.typed import read_parquet
from rdco_assets.data.readers.wikipedia import read_page
from rdco_assets.data.readers.workbook import read_workbook

PARQUET = b"PAR1"

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    b"%PDF": "a PDF document",
    b"{\\rtf": "a rich-text document",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"\xfd7zXZ": "an xz archive",
    GZIP: "compressed twice",
}
_MARKUP = re.compile(r"\s*<(!doctype|html|head|body|\?xml|!--|meta|script|div|table)", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\["\]])')


def read_tables(entry: Entry, options: ReadOptions) -> list[Table]:
    """The tables in one file. A table that names no symbol takes the one in the file's name."""
    content = unpacked(entry)
    named = symbol_in_name(entry.name)
    try:
        tables = _tables(content, entry, options)
    except RecursionError:
        raise DataError(f"{entry.name} is nested too deeply. Save the table as CSV.") from None
    return [replace(table, named=table.named or named, saved_at=entry.saved_at) for table in tables]


def unpacked(entry: Entry) -> bytes:
    """The file's content, out of its gzip if it is in one."""
    content = entry.read()
    if content.startswith(GZIP):
        content = gunzip(content, entry.name)
        if entry.allowance:
            entry.allowance.spend(len(content))
    return content


def _tables(content: bytes, entry: Entry, options: ReadOptions) -> list[Table]:
    source = entry.name
    if content.startswith(PARQUET):
        return [read_parquet(content, source, options)]
    if content.startswith(ZIP):
        return read_workbook(content, entry, options)
    text, form = text_in(content, source)
    if form == "json":
        return read_json(text, source, options)
    return [read_page(text, source, options) if form == "markup" else read_delimited(text, source, options)]


def text_in(content: bytes, source: str) -> tuple[str, Literal["json", "markup", "delimited"]]:
    """The text of a file that is neither Parquet nor a workbook, and its form. Raises if it is not text."""
    for signature, what in _NOT_READ.items():
        if content.startswith(signature):
            raise DataError(f"{source} is {what}, which is not read. Save the table as CSV or xlsx.")
    if content[257:262] == b"ustar":
        raise DataError(f"{source} is a tar archive, which is not read. Unpack it and import the folder.")

    text = decode(content).rstrip("\x1a")
    if not text or text.isspace():
        raise NoRowsError(f"{source} is empty. Download or export it again.")
    if _MARKUP.match(text) or _JSON.match(text):
        check_document_size(len(content), source)
        return text, "json" if _JSON.match(text) else "markup"
    if "\0" in text[:2000]:
        raise DataError(f"{source} is neither text nor a known format. Save the table as CSV, Parquet or xlsx.")
    return text, "delimited"
