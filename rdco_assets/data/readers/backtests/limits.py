"""The limits on the size of a table of backtests."""

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.limits import MAX_CELLS, MAX_ROWS, MEGABYTE

MAX_VALUES = 60_000_000
MAX_VARIANTS = 20_000
MAX_TEXT_MEGABYTES = 512
MAX_BENCHMARKS = 20

# Room for the dates, a row number, the benchmarks and the cash rate.
_OTHER_COLUMNS = MAX_BENCHMARKS + 3


def check_shape(width: int, height: int, source: str) -> None:
    """Raises if a table has too many columns, rows or values."""
    if width > MAX_VARIANTS + _OTHER_COLUMNS:
        raise too_many_variants(source)
    if height > MAX_ROWS:
        raise DataError(f"{source} is over the limit of {MAX_ROWS:,} rows. Save it with a column for each variant.")
    if (width - 1) * height > MAX_VALUES:
        raise DataError(
            f"{source} has {width:,} columns of {height:,} rows, over the limit of {MAX_VALUES:,} values. "
            "Save weekly returns, or judge a random sample of the variants and count the rest with --trials."
        )


def check_text(source: str, *, size: int = 0, cells: int = 0) -> None:
    """Raises if a text file has too many bytes or cells. Text takes several times the memory of numbers."""
    if size > MAX_TEXT_MEGABYTES * MEGABYTE or cells > MAX_CELLS:
        raise DataError(
            f"{source} is over the limit for text, of {MAX_TEXT_MEGABYTES} MB and {MAX_CELLS:,} cells. "
            "Save it as Parquet."
        )


def too_many_variants(source: str) -> DataError:
    return DataError(
        f"{source} is over the limit of {MAX_VARIANTS:,} variants. Judge a random sample of them, "
        "and count the rest with --trials."
    )
