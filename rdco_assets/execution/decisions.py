"""The ledger rows of the owner's trading decisions. docs/ledger.md describes each."""

from datetime import date
from typing import ClassVar

from rdco_assets.core.events import Event, FrozenCandidate
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.drift_bands import DriftBands
from rdco_assets.sizing.book import BookSleeve, Lot, Origin, SizingMethod


class Decision(Event):
    """`on` is the pipeline date."""

    broker: BrokerName
    on: date
    principal: str


class MandateGranted(Decision, FrozenCandidate):
    """A frozen candidate starts to trade."""

    kind: ClassVar[Origin]

    mandate: str
    trial_id: str | None
    sleeve: BookSleeve
    synthetic: bool
    bands: DriftBands | None
    sizing: SizingMethod = "managed"
    capital: float | None = None


class Deployed(MandateGranted):
    kind = "deployed"


class Incubated(MandateGranted):
    kind = "incubated"


class Adopted(Decision):
    """`thesis` is the code id of the thesis whose anchors may sell the shares."""

    kind: ClassVar[Origin] = "adopted"

    mandate: str
    sleeve: BookSleeve
    symbol: str
    lots: tuple[Lot, ...]
    thesis: str | None


class CapitalChanged(Decision):
    """`previous` is what the capital had grown to, or None if the mandate had none of its own."""

    kind = "capital_changed"

    mandate: str
    capital: float
    previous: float | None


class Retired(Decision):
    kind = "retired"

    mandate: str
    keeps_shares: bool


class Halted(Decision):
    kind = "halted"

    reason: str


class Resumed(Decision):
    kind = "resumed"


class BreaksResolved(Decision):
    """The book took the broker's figures."""

    kind = "breaks_resolved"

    breaks: tuple[str, ...]
