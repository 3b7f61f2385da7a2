"""Named series of numbers by date, before it is known what they mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.ids import array_id
from rdco_assets.core.units import Dates, Floats, Mask
from rdco_assets.data.readers.backtests.grid import Params


@dataclass(frozen=True, eq=False)
class Columns:
    """`values` is series by dates, in C order. `dates` are as written, ascending and unique.

    Series that `have_signs`, of percent, are already fractions. `title` is the text above the header, and `notes` say
    what was left out. `is_in_order` says that the table had one row a date, oldest first. The last `extras` series
    were read only because they were named as a benchmark or as cash.
    """

    source: str
    dates: Dates
    names: tuple[str, ...]
    params: tuple[Params, ...]
    values: Floats
    have_signs: Mask
    title: str
    notes: tuple[str, ...]
    is_in_order: bool = False
    extras: int = 0

    def fingerprint(self) -> str:
        """A short id of the dates and numbers, hashed a series at a time so that they are never copied whole."""
        return array_id(self.dates, *self.values[: len(self.values) - self.extras])

    def find(self, name: str) -> int | None:
        """The place of the series that is called `name`: exactly, or else in another case."""
        if name in self.names:
            if f"{name} (2)" in self.names:
                raise DataError(f"{self.source} has several columns named {name}. Rename them.")
            return self.names.index(name)
        alike = [place for place, known in enumerate(self.names) if known.casefold() == name.strip().casefold()]
        return alike[0] if len(alike) == 1 else None

    def copy_of(self, places: Sequence[int]) -> "Columns":
        return self._with(places, self.dates, self.values[list(places)])

    def cut_to(self, places: Sequence[int], kept: Mask) -> "Columns":
        """The series at `places`, which ascend, on the dates that are `kept`. It overwrites these values."""
        return self._with(places, self.dates[kept], compacted(self.values, places, kept))

    def _with(self, places: Sequence[int], dates: Dates, values: Floats) -> "Columns":
        return replace(
            self,
            dates=dates,
            names=tuple(self.names[place] for place in places),
            params=tuple(self.params[place] for place in places),
            values=values,
            have_signs=self.have_signs[list(places)],
        )


def compacted(values: Floats, rows: Sequence[int], kept: Mask) -> Floats:
    """`values[rows][:, kept]` in the same memory, since a second copy of a large sweep would double the peak."""
    if len(rows) == len(values) and kept.all():
        return values
    width = int(kept.sum())
    smaller = values.reshape(-1)[: len(rows) * width].reshape(len(rows), width)
    for number, row in enumerate(rows):
        smaller[number] = values[row][kept]
    return smaller


def unique_names(names: Sequence[str]) -> tuple[str, ...]:
    """The names, with (2), (3) and so on after those that repeat."""
    taken, seen, unique = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(unique)


def has_values(values: Floats, rows: Sequence[int]) -> Mask:
    """The dates on which any of `rows` has a value."""
    found = np.zeros(values.shape[1], np.bool_)
    for row in rows:
        found |= ~np.isnan(values[row])
    return found
