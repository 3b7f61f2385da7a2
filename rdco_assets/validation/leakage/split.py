"""The purged, chronological three-way split."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from rdco_assets.validation.leakage.settings import AuditSettings
from rdco_assets.validation.stats.purging import purged_train

MIN_SEGMENT_BARS = 30


@dataclass(frozen=True)
class Split:
    """Rows of the window. The rows between two segments are the purge gap."""

    training: range
    validation: range
    test: range


def bars_needed(settings: AuditSettings) -> int:
    """A window long enough for each segment to have `MIN_SEGMENT_BARS` labels, and training more than one vote's."""
    test_percent = 100 - settings.training_percent - settings.validation_percent
    needs = (
        (max(MIN_SEGMENT_BARS, 2 * settings.neighbours), settings.training_percent),
        (MIN_SEGMENT_BARS, settings.validation_percent),
        (MIN_SEGMENT_BARS + 2 * settings.gap_bars + settings.label_horizon, test_percent),
    )
    return max(ceil(100 * bars / percent) for bars, percent in needs)


def split_window(bars: int, settings: AuditSettings) -> Split:
    """Training and validation get their full shares. Both gaps come out of the test segment."""
    rows = np.arange(bars)

    def purged(first: int, next_first: int) -> range:
        # Here the embargo lies before the segment that it protects, so it counts as part of each label's span.
        kept = purged_train(rows + settings.gap_bars, rows >= next_first, embargo=0)
        return range(first, first + int(kept[first:].sum()))

    validation_first = int(bars * settings.training_percent / 100) + settings.gap_bars
    test_first = validation_first + int(bars * settings.validation_percent / 100) + settings.gap_bars
    return Split(purged(0, validation_first), purged(validation_first, test_first), range(test_first, bars))
