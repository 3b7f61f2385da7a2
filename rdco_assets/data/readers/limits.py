"""The size limits on imported files. Everything is unpacked in memory."""

from dataclasses import dataclass

from rdco_assets.core.errors import DataError

MEGABYTE = 2**20
MAX_FILE_MEGABYTES = 2048
# JSON, HTML and workbooks take many times their size to parse.
MAX_DOCUMENT_MEGABYTES = 256
MAX_ZIP_MEGABYTES = 2048
MAX_MEMBERS = 50_000
# Parquet and spreadsheets can describe a table that is far larger than the file.
MAX_ROWS = 20_000_000
MAX_CELLS = 20_000_000


def check_size(size: int, what: str) -> None:
    """Raises if one file, packed or unpacked, is too large."""
    if size > MAX_FILE_MEGABYTES * MEGABYTE:
        raise DataError(f"{what} is over the limit of {MAX_FILE_MEGABYTES:,} MB. Split it, or save it as Parquet.")


def check_document_size(size: int, what: str) -> None:
    """Raises if a JSON file, a web page or an unpacked workbook is too large."""
    if size > MAX_DOCUMENT_MEGABYTES * MEGABYTE:
        raise DataError(f"{what} is over the limit of {MAX_DOCUMENT_MEGABYTES} MB. Save the table as CSV or Parquet.")


@dataclass
class Allowance:
    """Counts the bytes that are unpacked from one zip, those of compressed files inside it too."""

    archive: str
    spent: int = 0

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > MAX_ZIP_MEGABYTES * MEGABYTE:
            raise DataError(
                f"{self.archive} unpacks to over the limit of {MAX_ZIP_MEGABYTES:,} MB. "
                "Pass --symbol to take only the symbols that you need."
            )
