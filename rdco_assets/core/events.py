"""The base of everything that the ledger records."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from rdco_assets.core.trial import Candidate


class Event(BaseModel):
    """The body of a ledger row. Each subclass names its `kind`, and is listed in `holdout/ledger/kinds.py`."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    kind: ClassVar[str]


class FrozenCandidate(Event):
    """A candidate with what it trades and is served, as a submission, a mandate and a watch all record it.

    With a `universe`, the index's members of the day take the place of `members`, less those `quarantined` in TRAIN.
    """

    candidate: Candidate
    members: tuple[str, ...]
    universe: str | None = None
    quarantined: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    @property
    def named_symbols(self) -> tuple[str, ...]:
        """What it may hold on every date: its `members`, or the symbols that its surface adds to its `universe`."""
        if not self.universe:
            return self.members
        return tuple(symbol for symbol in self.candidate.symbols[1:] if symbol not in self.quarantined)
