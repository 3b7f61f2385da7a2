"""Everything that an account's page of the report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.sizing.capital import capitals


@dataclass(frozen=True)
class Action:
    """Something that the owner should know before any figure. Commands in `text` are in backticks."""

    text: str
    command: str | None
    """What to run about it, without backticks."""

    is_urgent: bool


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
    account: Account
    mandates: Mapping[str, MandateGrant]
    profits: Sequence[Profit]
    bands: Sequence[DriftBand]

    @property
    def attribution(self) -> list[Attribution]:
        return roll_up(self.profits, capitals(self.account.book))

    @property
    def problems(self) -> list[str]:
        breaks = (mismatch.sentence for mismatch in self.account.breaks)
        return list(dict.fromkeys(filter(None, [self.account.trouble, *breaks, *self.account.stale])))
