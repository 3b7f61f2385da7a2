"""The ledger's rows in memory, and what follows from them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.events import Event
from rdco_assets.core.ids import canonical_json
from rdco_assets.core.text import sound_strings
from rdco_assets.execution.decisions import Decision, Halted
from rdco_assets.execution.mandates import MandateGrant, mandate_grants
from rdco_assets.holdout.ledger.kinds import Row
from rdco_assets.holdout.ledger.rows import BlockSealed, ClockSet, Recovered, Served, Viewed
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import Counted, TrialBook
from rdco_assets.holdout.ledger.watches import WatchEnded
from rdco_assets.storage.chain import GENESIS, next_entry

E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class History:
    """Rows, oldest first."""

    rows: tuple[Row, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def head(self) -> str:
        return self.rows[-1].hash if self.rows else GENESIS

    def of(self, model: type[E]) -> list[E]:
        return [row.event for row in self.rows if isinstance(row.event, model)]

    def extended(self, event: Event, at: str) -> "History":
        """With one more row. It is read back from its stored form, and refused if a later reader could not read it."""
        try:
            body = canonical_json(sound_strings(event.model_dump(mode="json")))
        except (ValueError, RecursionError) as error:
            raise _unstorable(event, str(error)) from error
        row = Row(**vars(next_entry(self.rows[-1] if self.rows else None, at, event.kind, body)))
        if row.fault:
            raise _unstorable(event, row.fault)
        return History((*self.rows, row))

    def has_changed_since(self, head: str) -> bool:
        """Whether a row has come after the one with this hash, other than those that a halt writes."""
        later = tuple(takewhile(lambda row: row.hash != head, reversed(self.rows)))
        if len(later) == len(self) and head != GENESIS:
            return True
        if any(not isinstance(row.event, Halted | WatchEnded | ClockSet) for row in later):
            return True
        return bool(later) and History(self.rows[: -len(later)]).holdout.pin != self.holdout.pin

    @cached_property
    def holdout(self) -> HoldoutState:
        return HoldoutState.of(self.rows)

    @cached_property
    def book(self) -> TrialBook:
        return TrialBook.of(self.of(Event), self.n)

    @cached_property
    def grants(self) -> list[MandateGrant]:
        return mandate_grants((row.seq, row.event) for row in self.rows if isinstance(row.event, Decision))

    @property
    def n(self) -> int:
        """N: every trial ever planned, every holdout query, and every trial declared from elsewhere."""
        return next((row.cumulative_n for row in reversed(self.of(Counted))), 0)

    @property
    def used_through(self) -> date | None:
        """The last date that was ever sealed, served or viewed. After a loss, no earlier date is fresh evidence."""
        days = [row.sealed_through for row in self.of(BlockSealed)] + [row.span[1] for row in self.of(Viewed)]
        days += [row.through for row in self.of(Served)] + [row.through for row in self.of(WatchEnded)]
        return max(days + [row.sealed_through for row in self.of(Recovered) if row.sealed_through], default=None)


def _unstorable(event: Event, fault: str) -> RefusedError:
    return RefusedError(f"The ledger did not take a `{event.kind}` row, since it could not be read back: {fault}")
