"""The owner's record of a thesis's anchors, and the date from which each record counts in a backtest or a query."""

from collections.abc import Iterable
from datetime import date

from rdco_assets.core.events import Event
from rdco_assets.strategy.anchors import AnchorState, Observation


class AnchorRecorded(Event):
    """An anchor's state `on` a date. `recorded_on` is the real date in New York, whatever the pipeline date was."""

    kind = "anchor_recorded"

    thesis: str
    anchor: str
    state: AnchorState
    on: date
    recorded_on: date
    note: str
    principal: str

    @property
    def is_back_dated(self) -> bool:
        return self.recorded_on > self.on


def as_dated(records: Iterable[AnchorRecorded]) -> list[Observation]:
    """Each taken to be known on its own date. That is right for today's trading, and hindsight for any backtest."""
    return [Observation(record.anchor, record.state, record.on, record.on) for record in records]


def without_hindsight(records: dict[int, AnchorRecorded], train_end: date, submitted_row: int) -> list[Observation]:
    """For a query. TRAIN's history stands as it was submitted; any other record acts from the day it was made."""
    return [
        Observation(
            record.anchor,
            record.state,
            record.on,
            record.on if record.on <= train_end and row < submitted_row else record.recorded_on,
        )
        for row, record in records.items()
    ]
