"""The options that tell the readers what a file leaves unclear."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from rdco_assets.data.listing import ListKind
from rdco_assets.data.series import Kind

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """The flags of `rdco import`, under the same names. None leaves it to the file.

    `symbol` may be several, with commas between them. With `preview`, a symbol or name that nothing gives is left
    empty instead of being refused.
    """

    symbol: str | None = None
    kind: Kind | ListKind | None = None
    basis: Literal["split", "total"] | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    name: str | None = None
    dated: date | None = None
    published_after: int | None = None
    resample: bool = False
    time_zone: str | None = None
    preview: bool = False
