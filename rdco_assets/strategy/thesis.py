"""A conviction thesis. What it holds follows from its anchors alone: no price reaches this module."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rdco_assets.core.errors import DataError, StrategyError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.strategy.anchors import Anchor, AnchorStanding, Observation, Severity
from rdco_assets.strategy.contract import Strategy

BREAKS_TO_EXIT = 2
TWO_QUARTERS = pd.DateOffset(months=6)


@dataclass(frozen=True)
class Standing:
    """A thesis at one close. `mix` is the weights of a full position, and `stake` the share of one that is held.

    `exited_on` is when the exit rule fired, unless it has entered again since. `confirmed_on` is the date of the
    latest confirmation that called for a purchase.
    """

    mix: Mapping[str, float]
    stake: float
    anchors: tuple[AnchorStanding, ...]
    exited_on: date | None = None
    confirmed_on: date | None = None

    @property
    def weights(self) -> dict[str, float]:
        return {symbol: weight * self.stake for symbol, weight in self.mix.items()}

    @property
    def exit_fired(self) -> bool:
        return self.exited_on is not None


@dataclass(frozen=True)
class Thesis:
    name: str
    mix: Mapping[str, float]
    anchors: tuple[Anchor, ...]
    cycle_starts: tuple[date, ...]
    first_stake: float
    add_stake: float
    exit_is_final: bool

    @classmethod
    def of(cls, strategy: type[Strategy]) -> "Thesis":
        """Raises `StrategyError` unless the class keeps the contract of a thesis."""
        for method in ("weights", "signal", "fit", "universe"):
            if strategy.defines(method):
                raise StrategyError(f"A thesis has no `{method}`: its anchors decide, so that no price can. Remove it.")
        if strategy.param_space or strategy.mode != "A":
            raise StrategyError("A thesis is neither searched nor fitted. Remove `param_space` and `mode`.")
        if not (_is_share(strategy.first_stake) and (strategy.add_stake == 0 or _is_share(strategy.add_stake))):
            raise StrategyError("`first_stake` must be above 0 and at most 1, and `add_stake` from 0 to 1.")
        final = strategy.exit_class == "hold-to-thesis-kill"
        return cls(
            name=strategy.metadata.name,
            mix=_mix(strategy.symbols),
            anchors=_anchors(strategy.anchors, final),
            cycle_starts=_cycle_starts(strategy.cycle_starts),
            first_stake=strategy.first_stake,
            add_stake=strategy.add_stake,
            exit_is_final=final,
        )

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(self.mix)

    def known(self, observations: Sequence[Observation], day: date) -> list[Observation]:
        """The observations known at the close of `day`, by date. Of two for one anchor and date, the later counts."""
        names = {anchor.name for anchor in self.anchors}
        latest = {(o.on, o.anchor): o for o in observations if o.anchor in names and max(o.on, o.known_on) <= day}
        return [latest[key] for key in sorted(latest)]

    def standing(self, observations: Sequence[Observation], day: date) -> Standing:
        standing = Standing(self.mix, self.first_stake, tuple(map(AnchorStanding, self.anchors)))
        known = self.known(observations, day)
        for on in dict.fromkeys(record.on for record in known):
            standing = self._after(standing, on, {record.anchor: record for record in known if record.on == on})
        return standing

    def stakes(self, observations: Sequence[Observation], dates: Dates) -> Floats:
        """The stake at each of these closes."""
        changes = sorted({date.min, *(max(record.on, record.known_on) for record in observations)})
        stakes = np.array([self.standing(observations, day).stake for day in changes], dtype=np.float64)
        return stakes[np.searchsorted(np.array(changes, dtype="datetime64[D]"), dates, side="right") - 1]

    def confirmations(self, observations: Sequence[Observation], dates: Dates) -> NDArray[np.bool_]:
        """Mark the closes at which a confirmation calls for a purchase, even if the stake is already full."""
        days = {self.standing(observations, max(record.on, record.known_on)).confirmed_on for record in observations}
        bars = np.searchsorted(dates, np.array(sorted(filter(None, days)), dtype="datetime64[D]"))
        return np.isin(np.arange(len(dates)), bars)

    def _after(self, before: Standing, day: date, news: Mapping[str, Observation]) -> Standing:
        anchors = tuple(
            AnchorStanding(anchor.anchor, news[anchor.anchor.name].state, day) if anchor.anchor.name in news else anchor
            for anchor in before.anchors
        )
        now = replace(before, anchors=anchors)
        breaks = [
            anchor.on
            for anchor in anchors
            if anchor.on and anchor.state == "broken" and anchor.anchor.severity == "high"
        ]
        confirmed = {anchor.anchor.severity for anchor in anchors if anchor.state == "confirmed" and anchor.on == day}
        if before.exit_fired:
            if "high" in confirmed and len(breaks) < BREAKS_TO_EXIT and not self.exit_is_final:
                return replace(now, stake=self.first_stake, exited_on=None, confirmed_on=day)
        elif sum(pd.Timestamp(on) + TWO_QUARTERS >= pd.Timestamp(day) for on in breaks) >= BREAKS_TO_EXIT:
            return replace(now, stake=0.0, exited_on=day)
        elif confirmed and self.add_stake and not breaks:
            return replace(now, stake=min(1.0, before.stake + self.add_stake), confirmed_on=day)
        return now


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and 0 < value <= 1


def _mix(symbols: object) -> dict[str, float]:
    advice = '`symbols` must be a list such as ["MU"], or weights that sum to at most 1: {"MU": 0.6, "SMH": 0.4}.'
    if isinstance(symbols, str) or not isinstance(symbols, Collection) or not symbols:
        raise StrategyError(advice)
    weights = dict(symbols) if isinstance(symbols, Mapping) else dict.fromkeys(symbols, 1 / len(symbols))
    if not all(isinstance(symbol, str) and _is_share(weight) for symbol, weight in weights.items()):
        raise StrategyError(advice)
    try:
        mix = {normal_symbol(symbol): float(weight) for symbol, weight in weights.items()}
    except DataError as error:
        raise StrategyError(f"`symbols`: {error}") from error
    if len(mix) < len(symbols):
        raise StrategyError("`symbols` names a symbol twice.")
    if sum(mix.values()) > 1 + 1e-9:
        raise StrategyError(advice)
    return dict(sorted(mix.items()))


def _anchors(declared: object, exit_is_final: bool) -> tuple[Anchor, ...]:
    if not (isinstance(declared, list | tuple) and all(isinstance(item, Anchor) for item in declared)):
        raise StrategyError('`anchors` must be a list such as [Anchor("pricing", "high"), Anchor("supply", "high")].')
    anchors = tuple(replace(anchor, severity=str(anchor.severity).lower()) for anchor in declared)
    for anchor in anchors:
        if not (isinstance(anchor.name, str) and re.fullmatch(r"\w[\w .-]{0,59}(?<! )", anchor.name)):
            raise StrategyError(f"The anchor {anchor.name!r} needs a name of up to 60 letters, digits and dashes.")
        if anchor.severity not in get_args(Severity):
            raise StrategyError(f"The anchor {anchor.name} needs a severity of high, med or low.")
    if len({anchor.name for anchor in anchors}) < len(anchors):
        raise StrategyError("Two anchors have the same name.")
    if not exit_is_final and sum(anchor.severity == "high" for anchor in anchors) < BREAKS_TO_EXIT:
        raise StrategyError(
            "With fewer than two high anchors it could never exit. Add one, or use hold-to-thesis-kill."
        )
    return anchors


def _cycle_starts(declared: Collection[date | str]) -> tuple[date, ...]:
    try:
        return tuple(sorted({date.fromisoformat(str(day)) for day in declared}))
    except (TypeError, ValueError) as error:
        raise StrategyError('`cycle_starts` must be a list of dates, such as ["2009-01-02", "2013-01-02"].') from error
