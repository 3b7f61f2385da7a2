"""Gets a candidate's weights as a query does: from a strategy that is given one decision day after another."""

import logging
import time
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.data.surface import Surface
from rdco_assets.engine.schedule import decision_days
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.plugin import Plugin

PROGRESS_SECONDS = 3.0


def decision_bars(candidate: Candidate, surface: Surface) -> list[int]:
    """The closes at which a backtest of the scored bars reads weights."""
    deciding = decision_days(surface.tape, candidate.horizon)
    return [surface.start - 1, *(surface.start + np.flatnonzero(deciding[surface.start : -1])).tolist()]


def decide_day_by_day(plugin: Plugin, candidate: Candidate, surface: Surface, last: int | None = None) -> Floats:
    """Weights on the decision days, or on the `last` so many, and zero on the others."""
    bars, cell = decision_bars(candidate, surface), SealedCell(plugin.source, candidate.params, plugin.limits)
    return cell.day_by_day(surface.market, bars[-last:] if last else bars, _Progress(candidate.label, time.monotonic()))


@dataclass
class _Progress:
    label: str
    told_at: float

    def __call__(self, done: int, days: int) -> None:
        if time.monotonic() - self.told_at >= PROGRESS_SECONDS:
            logging.getLogger("rdco").info("  %s has decided %s of %s days", self.label, f"{done:,}", f"{days:,}")
            self.told_at = time.monotonic()
