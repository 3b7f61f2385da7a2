"""What the user can say about a file when the file itself does not."""

from dataclasses import dataclass
from typing import Literal

from rdco_assets.data.series import Kind

DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """The flags `--symbol`, `--kind`, `--basis`, `--date-order` and `--decimal`. None leaves it to the file."""

    symbol: str | None = None
    kind: Kind | None = None
    basis: Literal["split", "total"] | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
