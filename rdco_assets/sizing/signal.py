"""What a mandate says at one close."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.units import Horizon
from rdco_assets.engine.schedule import first_bars
from rdco_assets.sizing.book import Mandate
from rdco_assets.strategy.evaluate import TOLERANCE


@dataclass(frozen=True)
class Signal:
    """A mandate with no signal on a day keeps what it holds, under its stops."""

    weights: Mapping[str, float] = field(default_factory=dict)
    """Today's target weights. A missing or NaN weight is zero."""

    decides: bool | None = None
    """Whether to act on them. By default, on a mandate's first signal in each period of its horizon."""

    exit: bool = False
    """A thesis's anchors say that it is broken."""

    confirmed_on: date | None = None
    """The date of a thesis's newest confirmation. Each date adds once."""

    missed: Mapping[str, float] | None = None
    """The weights of an earlier decision day that was not acted on. A followed mandate takes these, not today's."""

    def is_due(self, mandate: Mandate, day: date) -> bool:
        return starts_period(mandate.horizon, mandate.decided_on, day) if self.decides is None else self.decides

    def held_weights(self) -> dict[str, float]:
        """Today's weights above zero."""
        return _above_zero(self.weights)

    def decided_weights(self) -> dict[str, float]:
        """The newest decision day's weights above zero."""
        return _above_zero(self.weights if self.missed is None else self.missed)


def _above_zero(given: Mapping[str, float]) -> dict[str, float]:
    weights = {symbol: float(w) for symbol, w in given.items() if w != 0 and not math.isnan(w)}
    if min(weights.values(), default=0.0) < -TOLERANCE or sum(weights.values()) > 1 + 1e3 * TOLERANCE:
        raise StrategyError("Weights must be long-only and sum to at most 1.")
    return {symbol: weight for symbol, weight in weights.items() if weight > 0}


def starts_period(horizon: Horizon, last: date | None, day: date) -> bool:
    """Whether `day` lies in a later day, week or month than `last`. A missed first session is so made up for."""
    if last is None:
        return True
    if horizon == "month-end":
        return bool(first_bars(np.array([last, day], "datetime64[D]"), horizon)[1])
    if horizon == "weekly":
        return day.toordinal() - day.weekday() > last.toordinal()
    return day > last and (horizon == "daily" or (day.year, day.month) != (last.year, last.month))


@dataclass
class Signals:
    """Today's signals by mandate, what a signal may not buy, and why any mandate has none."""

    by_mandate: dict[str, Signal] = field(default_factory=dict)
    barred: set[str] = field(default_factory=set)
    silent: dict[str, str] = field(default_factory=dict)
