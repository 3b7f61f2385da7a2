"""Records which candidate's paper P&L was seen, over which dates. That is a look at the holdout."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from pydantic import BaseModel

from rdco_assets.core.events import Event, FrozenCandidate


class WatchStarted(FrozenCandidate):
    """A candidate was deployed or incubated at the close of `since`, so its P&L is seen on every later date."""

    kind = "watch_started"

    candidate_id: str
    since: date


class WatchEnded(Event):
    """`through` is the last date whose P&L was seen."""

    kind = "watch_ended"

    candidate_id: str
    through: date


class Hedge(BaseModel):
    """The dates of a block on which a candidate was watched. `watch_row` is the ledger row that began the watch."""

    candidate_id: str
    watch_row: int
    first: date
    last: date


@dataclass(frozen=True)
class Watch:
    row: int
    started: WatchStarted
    through: date | None = None

    def after(self, event: WatchEnded) -> "Watch":
        ends = self.through is None and event.candidate_id == self.started.candidate_id
        return replace(self, through=event.through) if ends else self

    def within(self, start: date, end: date) -> Hedge | None:
        first, last = max(start, self.started.since + timedelta(days=1)), min(end, self.through or end)
        if first > last:
            return None
        return Hedge(candidate_id=self.started.candidate_id, watch_row=self.row, first=first, last=last)
