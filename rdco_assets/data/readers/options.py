"""The options that tell the readers what a file leaves unclear."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from rdco_assets.data.listing import ListKind
from rdco_assets.data.series import Kind

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """The flags of `rdco import`, under the same names. None leaves it to the file.

    `symbol` may be several, with commas between them. With `preview`, a symbol or name that nothing gives is left
    empty instead of being refused. Given `now`, with its zone, no bar is read before its day has closed. `note` is
    told of whatever is left out of a file. With `long_bars`, weekly and monthly bars are read too.
    """

    symbol: str | None = None
    kind: Kind | ListKind | Literal["returns", "lots"] | None = None
    basis: Literal["split", "total"] | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    name: str | None = None
    dated: date | None = None
    published_after: int | None = None
    resample: bool = False
    time_zone: str | None = None
    unit: Literal["percent", "fraction"] | None = None
    preview: bool = False
    now: datetime | None = None
    note: Callable[[str], object] = lambda _: None
    long_bars: bool = False
