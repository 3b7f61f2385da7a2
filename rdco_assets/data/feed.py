"""Series up to one date, and the surfaces that can be built from them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.core.events import FrozenCandidate
from rdco_assets.data.coverage import Coverage
from rdco_assets.data.features import build_features
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX
from rdco_assets.data.settings import Start
from rdco_assets.data.surface import Surface, build_surface
from rdco_assets.data.symbols import is_custom
from rdco_assets.data.universe import Lists, Roster


@dataclass(frozen=True, eq=False)
class Feed:
    """Each symbol's rows, and the lists, through `end`. It holds no later date."""

    end: date
    benchmark: str
    bars: Mapping[str, pl.DataFrame]
    features: pl.DataFrame
    custom: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    lists: Lists = field(default_factory=Lists)

    @classmethod
    def of(
        cls,
        series: Mapping[str, pl.DataFrame],
        end: date,
        benchmark: str,
        cash_rate_percent: float,
        lists: Lists | None = None,
    ) -> "Feed":
        """`series` holds rows by symbol, with the bill rate, VIX and custom series among them if they exist."""
        lists = (lists or Lists()).through(end)
        bars = {symbol: rows.filter(pl.col("date") <= end) for symbol, rows in series.items()}
        rates, vix = (bars.pop(symbol, pl.DataFrame(schema=SERIES_SCHEMA)) for symbol in (BILL_RATE, VIX))
        custom = {name: bars.pop(name) for name in series if is_custom(name)}
        bars = {symbol: lists.renames.first_listing(symbol, rows) for symbol, rows in bars.items()}
        return cls(end, benchmark, bars, build_features(bars[benchmark], rates, vix, cash_rate_percent), custom, lists)

    def history_bars(self, symbols: Iterable[str]) -> int:
        """The benchmark's bars from the first bar of any of these symbols to the last."""
        spans = [(rows["date"][0], rows["date"][-1]) for symbol in symbols if len(rows := self.bars[symbol])]
        if not spans:
            return 0
        return int(self.features["date"].is_between(min(spans)[0], max(last for _, last in spans)).sum())

    def surface(self, symbols: Iterable[str], warmup: int) -> Surface:
        """Builds the surface of a fixed list of symbols."""
        members = {symbol: self.bars[symbol] for symbol in symbols}
        return build_surface(members, self.bars[self.benchmark], self.features, warmup, self.custom)

    def roster(self, universe: str, excluded: Collection[str] = ()) -> Roster:
        """An index's members on the benchmark's dates. An `excluded` symbol counts as having no bars."""
        spans = {
            s: (rows["date"][0], rows["date"][-1]) for s, rows in self.bars.items() if len(rows) and s not in excluded
        }
        return self.lists.roster(universe, self.features["date"].to_numpy(), spans)

    def index_surface(self, roster: Roster, warmup: int, added: Iterable[str] = (), start: Start = None) -> Surface:
        """Builds the surface of a roster that has a symbol. Scoring starts after the warm-up and the first member.

        Those `added` symbols that have bars may be held on every date, and count for nothing in the coverage.
        """
        always = [symbol for symbol in added if len(self.bars.get(symbol, ()))]
        symbols = sorted({*roster.symbols, *always})
        columns = np.searchsorted(symbols, roster.symbols)
        membership = np.tile(np.isin(symbols, always), (len(roster.dates), 1))
        membership[:, columns] |= roster.members
        members = {symbol: self.bars[symbol] for symbol in symbols}
        surface = build_surface(members, self.bars[self.benchmark], self.features, warmup, self.custom, membership)
        skipped = len(roster.dates) - len(surface.tape.dates)
        has_bar = np.pad(np.isfinite(surface.tape.close)[:, columns], ((skipped, 0), (0, 0)))
        first_priced, first_listed = (int(rows.any(axis=1).argmax()) - skipped for rows in (has_bar, roster.members))
        surface = replace(surface, start=max(warmup + (first_priced if always else 0), first_listed + 1)).starting(
            start, warmup
        )
        return replace(surface, coverage=Coverage.of(roster, has_bar, skipped + surface.start))

    def frozen_surface(self, frozen: FrozenCandidate, warmup: int) -> Surface | None:
        """Of those of its members that have bars, or None if none has."""
        if universe := frozen.universe:
            roster = self.roster(universe, frozen.quarantined) if universe in self.lists.memberships else None
            return self.index_surface(roster, warmup, frozen.named_symbols) if roster and roster.symbols else None
        present = [symbol for symbol in frozen.members if len(self.bars.get(symbol, ()))]
        return self.surface(present, warmup) if present else None

    def query_surface(self, frozen: FrozenCandidate) -> Surface:
        """Of all its members, with no warm-up, as a holdout query runs it."""
        if frozen.universe:
            return self.index_surface(self.roster(frozen.universe, frozen.quarantined), 1, frozen.named_symbols)
        return self.surface(frozen.members, warmup=1)
