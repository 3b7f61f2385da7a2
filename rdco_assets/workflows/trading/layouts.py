"""Lays out a live feed's surfaces and gauges once, and cuts them at each day that is traded."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from rdco_assets.core.market import Market
from rdco_assets.core.tape import Tape
from rdco_assets.data.feed import Feed
from rdco_assets.data.surface import Surface
from rdco_assets.execution.corporate_actions import scaled, with_late_dividends
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.view import Gauges

# A day asks for two for each account, and those of a wide book are large.
KEPT_GAUGES = 4


class Layouts:
    """A row depends only on the bars up to it, so what is cut at a day equals what is laid out through that day."""

    def __init__(self, feed: Feed, sizing: SizingSettings) -> None:
        self._feed, self._sizing = feed, sizing
        self._surfaces: dict[frozenset[str], Surface] = {}
        self._gauges: dict[tuple[object, ...], Gauges] = {}

    def surface(self, symbols: Collection[str], day: date) -> Surface:
        """Each symbol must have a bar by `day`. Its hashes are still those of the whole feed."""
        if (key := frozenset(symbols)) not in self._surfaces:
            # A surface's symbols grow as they are listed, and its earlier layouts can be large.
            self._surfaces = {known: laid for known, laid in self._surfaces.items() if not known < key}
            self._surfaces[key] = self._feed.surface(symbols, 1)
        whole = self._surfaces[key]
        if day == self._feed.end:
            return whole
        bars = _bars_through(whole.tape, day)
        # The order in memory can change the last bit of a strategy's sums.
        inputs = whole.market.inputs.map(lambda values: values[:bars].copy(order="K"))
        begun = {name: values for name, values in inputs.features.items() if np.isfinite(values).any()}
        market = Market(whole.market.dates[:bars], whole.market.symbols, replace(inputs, features=begun))
        return replace(whole, market=market, tape=_head(whole.tape, bars), index_tape=_head(whole.index_tape, bars))

    def gauges(self, scales: Mapping[str, float], seen: Mapping[str, date], settled_on: date, day: date) -> Gauges:
        """Of the symbols in `scales`, which must each have a bar by `day`. `seen` is the account's."""
        late = {symbol: last for symbol, last in seen.items() if last < settled_on}
        key = (frozenset(scales.items()), frozenset(late.items()), settled_on if late else None)
        if not (whole := self._gauges.pop(key, None)):
            tape = (self._surfaces.get(frozenset(scales)) or self._feed.surface(scales, 1)).tape
            tape = with_late_dividends(scaled(tape, np.array([scales[s] for s in tape.symbols])), late, settled_on)
            whole = Gauges(tape, self._sizing, self._feed.benchmark)
        self._gauges = dict([*self._gauges.items(), (key, whole)][-KEPT_GAUGES:])
        return whole.cut_to(_head(whole.tape, _bars_through(whole.tape, day)))


def _bars_through(tape: Tape, day: date) -> int:
    return int(np.searchsorted(tape.dates, np.datetime64(day), side="right"))


def _head(tape: Tape, bars: int) -> Tape:
    cut: dict[str, Any] = {name: rows[:bars] for name, rows in vars(tape).items() if isinstance(rows, np.ndarray)}
    return replace(tape, **cut)
