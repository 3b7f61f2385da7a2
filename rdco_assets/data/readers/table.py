"""A file's cells under rdco's column names, before dates and numbers are parsed."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from rdco_assets.core.errors import DataError


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` has `line`, the place in the file, and the fields that `columns.recognise` found. Blank cells are null.

    `point_is_usual` is whether a lone `1.234` can be taken for a decimal, as in a comma-separated file.
    """

    source: str
    cells: pl.DataFrame
    unit: Literal["line", "row"]
    point_is_usual: bool

    def error(self, line: int, problem: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {line}: {problem}")

    def refuse(self, wrong: pl.Series, problem: str) -> None:
        """Raises for the first row that is `wrong`, if there is one."""
        if wrong.any():
            raise self.error(self.cells["line"].filter(wrong)[0], problem)
