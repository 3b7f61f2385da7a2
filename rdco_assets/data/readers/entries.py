"""The files behind paths, folders and zips, listed without being read. Nothing is unpacked to disk."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import limits
from rdco_assets.data.readers.limits import Allowance, check_size

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".pq", ".xlsx", ".xlsm", ".html", ".htm", ".gz")
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
GZIP = b"\x1f\x8b"

_NOT_DATA = re.compile(r"(read[\W_]?me|licen[cs]e|copying|changelog|notes?|sources|terms|disclaimer)\b", re.IGNORECASE)
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class Entry:
    """One file, named without its folders. `is_found` marks one from a folder or zip, which may hold no data."""

    name: str
    size: int
    read: Callable[[], bytes]
    is_found: bool = False
    allowance: Allowance | None = None
    saved_at: datetime | None = None


def path_entries(paths: Sequence[Path], stack: ExitStack) -> list[Entry]:
    """Folders are searched in sorted order. Zips stay open until `stack` closes."""
    entries, given = list[Entry](), set(paths)
    for file in dict.fromkeys(file for path in paths for file in _files_in(path)):
        with file.open("rb") as stream:
            is_zip = stream.read(4) in ZIP
        size, saved_at = file.stat().st_size, datetime.fromtimestamp(file.stat().st_mtime, UTC)
        members = _members(file, file.name, size, stack) if is_zip else None
        own = members or [Entry(file.name, size, file.read_bytes, is_found=file not in given)]
        entries += (replace(entry, saved_at=saved_at) for entry in own)
    return entries


def content_entries(content: bytes, source: str, stack: ExitStack) -> list[Entry]:
    members = _members(io.BytesIO(content), source, len(content), stack) if content.startswith(ZIP) else None
    return members or [Entry(source, len(content), lambda: content)]


def check_sizes(entries: Sequence[Entry]) -> None:
    """Raises, before anything is unpacked, if `entries` are too large."""
    for entry in entries:
        check_size(entry.size, entry.name)
        if entry.allowance:
            entry.allowance.spend(entry.size)


def gunzip(content: bytes, source: str) -> bytes:
    with unpacking(source), gzip.open(io.BytesIO(content)) as stream:
        unpacked = stream.read(limits.MAX_FILE_MEGABYTES * limits.MEGABYTE + 1)
    check_size(len(unpacked), f"{source}, unpacked,")
    return unpacked


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> bytes:
    if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataError(f"{source} has a password or an unusual compression. Unpack it yourself and import the files.")
    with unpacking(source), archive.open(member) as stream:
        return stream.read(member.file_size + 1)


@contextmanager
def unpacking(source: str) -> Iterator[None]:
    """Turns the ways in which an archive can be broken into one message."""
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise DataError(f"{source} is a damaged or truncated archive. Download it again.") from None


def _members(file: Path | io.BytesIO, source: str, size: int, stack: ExitStack) -> list[Entry] | None:
    """The data files in a zip, or None if it is a workbook."""
    if size > limits.MAX_ZIP_MEGABYTES * limits.MEGABYTE:
        raise DataError(f"{source} is over the limit of {limits.MAX_ZIP_MEGABYTES:,} MB for a zip. Split it.")
    with unpacking(source):
        archive = stack.enter_context(zipfile.ZipFile(file))
    if len(archive.infolist()) > limits.MAX_MEMBERS:
        raise DataError(f"{source} holds over the limit of {limits.MAX_MEMBERS:,} files. Split it.")
    if is_workbook(archive):
        archive.close()
        return None
    if "mimetype" in archive.namelist() or any(name.startswith("Index/Document") for name in archive.namelist()):
        raise DataError(f"{source} is an OpenDocument or Numbers file, which is not read. Save it as CSV or xlsx.")
    allowance, entries = Allowance(source), []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if _is_data(path) and member.file_size:
            read = partial(read_member, archive, member, source)
            entries.append(Entry(path.name, member.file_size, read, is_found=True, allowance=allowance))
    if not entries:
        raise _no_data(source)
    return entries


def _files_in(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        raise DataError(f"{path} is neither a file nor a folder. Save the data to a file first.")
    files = sorted(file for file in path.rglob("*") if _is_data(file.relative_to(path)) and file.is_file())
    if not files:
        raise _no_data(str(path))
    return files


def _is_data(path: PurePath) -> bool:
    """Leaves out what systems and people put beside data: hidden files, Office's lock files and read-me files."""
    is_hidden = any(part != ".." and part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
    is_text = _NOT_DATA.match(path.name) and path.name.lower().count(".") == 1 and path.suffix.lower() != ".csv"
    return path.suffix.lower() in (*SUFFIXES, ".zip") and not is_hidden and not is_text


def _no_data(where: str) -> DataError:
    return DataError(f"{where} holds no data files. Save the data as CSV, JSON, Parquet or xlsx.")
