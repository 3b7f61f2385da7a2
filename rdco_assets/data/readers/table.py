"""A file's cells under rdco's column names, before dates and numbers are parsed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import polars as pl

from rdco_assets.core.errors import DataError

# VIX values and bill rates are laid out as bars are.
Layout = Literal["bars", "series", "membership", "renames", "returns", "lots"]


class NoTableError(DataError):
    """No header was recognised. A sheet of notes beside a sheet of data is passed over."""


class NoRowsError(DataError):
    """A file holds no data. Among many files it is passed over."""


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` has `line`, the place in the file, and the fields that its header named. Blank cells are null.

    `point_is_usual` is whether a lone `1.234` can be taken for a decimal, as in a comma-separated file. `title` is the
    text above the header. `named` is the symbol or series that the table is about, if it says so outside its rows.
    `is_wide` says that the header named only symbols, so the values are presumed to be closes. `is_raw` says that
    prices are as they traded, under CRSP's names. `saved_at` is when the file was last written, if it is on disk.
    """

    source: str
    cells: pl.DataFrame
    unit: Literal["line", "row"]
    point_is_usual: bool
    layout: Layout = "bars"
    title: str = ""
    named: str | None = None
    is_wide: bool = False
    is_raw: bool = False
    saved_at: datetime | None = None

    def error(self, line: int, problem: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {line}: {problem}")

    def refuse(self, wrong: pl.Series, problem: str) -> None:
        """Raises for the first row that is `wrong`, if there is one."""
        if wrong.any():
            raise self.error(self.cells["line"].filter(wrong)[0], problem)
