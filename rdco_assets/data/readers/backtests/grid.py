"""A table's cells under its header, whatever format they came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from rdco_assets.core.errors import DataError

# A column's cell in each header row.
Label = tuple[str, ...]
Params = dict[str, str | float]

_COLUMNS_AT_ONCE = 250
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[+-]?[0-9]{1,2})?")


@dataclass(frozen=True, eq=False)
class Grid:
    """`load` gives the columns at some places, so that a large table is never in memory twice.

    `levels` names the header rows, with a blank for one that holds plain names. `date` is the place of the dates.
    `lines` number the rows of a file. `title` is the text above the header, and `notes` say what was left
    out. `unit` and `point_is_usual` are as in `Table`.
    """

    source: str
    labels: Sequence[Label]
    levels: Label
    date: int
    height: int
    load: Callable[[Sequence[int]], list[pl.Series]]
    lines: pl.Series | None = None
    unit: Literal["line", "row"] = "row"
    point_is_usual: bool = True
    title: str = ""
    notes: tuple[str, ...] = ()

    def columns(self, places: Sequence[int]) -> Iterator[pl.Series]:
        """The columns at `places`, loaded a few at a time. Text is trimmed, and null where it is blank."""
        for start in range(0, len(places), _COLUMNS_AT_ONCE):
            yield from self.load(places[start : start + _COLUMNS_AT_ONCE])

    def column(self, place: int) -> pl.Series:
        return self.load([place])[0]

    def error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {self.line(row)}: {problem}")

    def line(self, row: int) -> int:
        return int(row + 1 if self.lines is None else self.lines[int(row)])

    def name(self, place: int) -> str:
        return name_of(self.labels[place], self.levels)


def name_of(label: Label, levels: Label) -> str:
    """A column's name: its header cell, or with several header rows one like `fast=5, slow=20`."""
    parts = [(level, cell) for level, cell in zip(levels, label, strict=True) if cell]
    is_plain = len(parts) == 1 and (len(label) == 1 or not _PLAIN_NUMBER.fullmatch(parts[0][1]))
    if is_plain or (label[-1] and not levels[-1] and all(levels[:-1])):
        return parts[-1][1]
    return ", ".join(f"{level}={cell}" if level else cell for level, cell in parts)


def params_of(label: Label, levels: Label) -> Params:
    """A column's parameters. A cell is a number only if it is written as a plain one, so `007` stays text."""
    if not any(levels):
        levels = tuple(f"level_{number}" for number in range(len(levels))) if len(levels) > 1 else levels
    return {
        level: float(cell) if _PLAIN_NUMBER.fullmatch(cell) else cell
        for level, cell in zip(levels, label, strict=True)
        if level and cell
    }


def trimmed(cells: pl.Series) -> pl.Series:
    """The cells as text without padding, and null where they are blank."""
    return cells.cast(pl.String).str.strip_chars().replace("", None)
