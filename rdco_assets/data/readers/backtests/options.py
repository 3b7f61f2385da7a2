"""What the user may settle about backtests, their benchmarks and the cash rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, get_args

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.options import DateOrder, DecimalMark, ReadOptions

Values = Literal["returns", "equity"]
Units = Literal["fraction", "percent"]
Stamps = Literal["start", "end"]
CashUnits = Literal["percent-a-year", "fraction-a-year", "percent", "fraction", "equity"]

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Options:
    """The flags of `rdco judge`, under the same names. `reading` has those that it shares with `rdco import`."""

    reading: ReadOptions
    values: Values | None = None
    units: Units | None = None
    benchmark_values: Values | None = None
    benchmark_units: Units | None = None
    cash_units: CashUnits | None = None
    stamps: Stamps | None = None
    over_cash: tuple[str, ...] = ()
    total_return: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for flag, given, choices in (
            ("--values", self.values, get_args(Values)),
            ("--units", self.units, get_args(Units)),
            ("--benchmark-values", self.benchmark_values, get_args(Values)),
            ("--benchmark-units", self.benchmark_units, get_args(Units)),
            ("--cash-units", self.cash_units, get_args(CashUnits)),
            ("--stamps", self.stamps, get_args(Stamps)),
            ("--date-order", self.reading.date_order, get_args(DateOrder)),
            ("--decimal", self.reading.decimal, get_args(DecimalMark)),
            ("--basis", self.reading.basis, ("split", "total")),
        ):
            if given is not None and given not in choices:
                raise DataError(f"{flag} cannot be {given}. Pass one of {', '.join(choices)}.")

    def note(self, sentence: str) -> None:
        self.reading.note(sentence)

    def where_needed(self, read: Callable[[ReadOptions], _Read]) -> _Read:
        """Reads a second file, which may have its own spelling of dates and numbers.

        The flags for those are meant for the backtests, and serve here only if the file cannot be read without them.
        """
        plain = replace(self.reading, date_order=None, decimal=None, time_zone=None)
        try:
            return read(plain)
        except DataError:
            if plain == self.reading:
                raise
        return read(self.reading)
