"""Everything that an account's page of the report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import MandateGrant, short_names
from rdco_assets.execution.settlement import CASH, Profit
from rdco_assets.monitor.attribution import BASIS, TOTAL
from rdco_assets.monitor.paper_band import EDGE, PaperBand
from rdco_assets.monitor.performance import Performance
from rdco_assets.monitor.weights import WEIGHTS, Position, positions


@dataclass(frozen=True)
class Action:
    """Something that the owner should know before any figure. Commands in `text` are in backticks."""

    text: str
    command: str | None
    """What to run about it, without backticks."""

    is_urgent: bool


@dataclass(frozen=True, eq=False)
class BookContent:
    account: Account
    mandates: Mapping[str, MandateGrant]
    profits: Sequence[Profit]
    performance: Performance
    bands: Sequence[PaperBand]

    notes: ClassVar = {"profit": BASIS, "weights": WEIGHTS, "edge": EDGE}

    @cached_property
    def names(self) -> dict[str, str]:
        return short_names(list(self.mandates.values())) | {CASH: "Cash", TOTAL: "Total"}

    @property
    def positions(self) -> list[Position]:
        return positions(self.account)

    @property
    def is_synthetic(self) -> bool:
        """Whether the account's figures include a mandate's on invented prices."""
        return any(grant.is_synthetic for grant in self.mandates.values())
