"""Everything that an account's page of the report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.sizing.book import Book
from rdco_assets.sizing.limits import Limit


@dataclass(frozen=True)
class MandateLine:
    label: str
    sleeve: str
    standing: str
    since: date


@dataclass(frozen=True)
class PositionLine:
    mandate: str
    symbol: str
    held: float
    wanted: float
    price: float | None
    stop: float | None
    why: str


@dataclass(frozen=True)
class DriftBand:
    mandate: str
    days: Sequence[date]
    cumulative: Sequence[float]
    expected: Sequence[float]
    floor: Sequence[float]
    tripped: bool


@dataclass(frozen=True, eq=False)
class BookContent:
    broker: str
    book: Book
    mandates: Mapping[str, MandateLine]
    positions: Sequence[PositionLine]
    limits: Sequence[Limit]
    profits: Sequence[Profit]
    bands: Sequence[DriftBand]
    problems: Sequence[str]

    @property
    def attribution(self) -> list[Attribution]:
        return roll_up(self.profits)
