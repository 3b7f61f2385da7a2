"""Point-in-time membership: who was in an index on each date, and whose bars stand for each member."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Dates
from rdco_assets.data.renames import Link, Renames
from rdco_assets.data.symbols import undotted

Span = tuple[date, date]
NO_BARS = -1


@dataclass(frozen=True, eq=False)
class Roster:
    """An index over some dates. `listed` and `columns` are dates by tickers; a column is a place in `symbols`."""

    dates: Dates
    tickers: tuple[str, ...]
    listed: NDArray[np.bool_]
    symbols: tuple[str, ...]
    columns: NDArray[np.int32]

    @cached_property
    def members(self) -> NDArray[np.bool_]:
        """Dates by symbols: where a symbol's bars are those of a member."""
        members = np.zeros((len(self.dates), len(self.symbols)), dtype=np.bool_)
        rows, tickers = np.nonzero(self.columns != NO_BARS)
        members[rows, self.columns[rows, tickers]] = True
        return members

    def unpriced(self, has_bar: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Dates by tickers: where a member has no bar. `has_bar` is dates by symbols."""
        with_none = np.column_stack([has_bar, np.zeros(len(self.dates), dtype=np.bool_)])
        unpriced: NDArray[np.bool_] = self.listed & ~np.take_along_axis(with_none, self.columns, axis=1)
        return unpriced


@dataclass(frozen=True, eq=False)
class Lists:
    """Each index's rows in `MEMBERSHIP_SCHEMA`, and the renames that tie its tickers to bars."""

    memberships: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    renames: Renames = field(default_factory=Renames)

    def through(self, end: date) -> "Lists":
        """Drops memberships and delistings after `end`. Later renames stay, as they only match tickers to bars."""
        known = {name: rows.filter(pl.col("date") <= end) for name, rows in self.memberships.items()}
        delistings = {
            ticker: [day for day in days if day is None or day <= end]
            for ticker, days in self.renames.delistings.items()
        }
        return Lists(known, Renames(self.renames.forward, self.renames.backward, delistings))

    def tickers(self, name: str) -> list[str]:
        """Every ticker that was ever in the index."""
        rows = self.memberships.get(name)
        return [] if rows is None else sorted(rows["tickers"].explode().drop_nulls().unique())

    def related(self, name: str, symbols: Collection[str]) -> set[str]:
        """Those of the symbols whose bars could stand for a member."""
        find_symbol = _symbol_finder(symbols)
        links = (link for ticker in self.tickers(name) for rank in self._ranked_tickers(ticker) for link in rank)
        return {symbol for ticker, _ in links if (symbol := find_symbol(ticker))}

    def roster(self, name: str, dates: Dates, spans: Mapping[str, Span]) -> Roster:
        """Matches members to symbols, one to one on each date. `spans` has each usable symbol's first and last bar."""
        tickers, listed = self._listed(name, dates)
        find_symbol, places = _symbol_finder(spans), {symbol: place for place, symbol in enumerate(sorted(spans))}
        columns = np.full(listed.shape, NO_BARS, dtype=np.int32, order="F")
        taken = np.zeros((len(dates), len(places)), dtype=np.bool_, order="F")
        for rank in zip(*map(self._ranked_tickers, tickers), strict=True):
            for column, links in enumerate(rank):
                for ticker, until in links:
                    if (symbol := find_symbol(ticker)) is None:
                        continue
                    first, last = (np.datetime64(day) for day in spans[symbol])
                    last = min(last, np.datetime64(until) - 1) if until else last
                    free = listed[:, column] & (columns[:, column] == NO_BARS) & ~taken[:, places[symbol]]
                    claimed = free & (dates >= first) & (dates <= last)
                    columns[claimed, column], taken[claimed, places[symbol]] = places[symbol], True
        used = np.asarray(taken.any(axis=0))
        renumbered = np.append(np.cumsum(used) - 1, NO_BARS).astype(np.int32)
        symbols = tuple(symbol for symbol, place in places.items() if used[place])
        return Roster(dates, tickers, listed, symbols, renumbered[columns])

    def _listed(self, name: str, dates: Dates) -> tuple[tuple[str, ...], NDArray[np.bool_]]:
        """The tickers that are members on any of the dates, and on which."""
        rows, every = self.memberships[name], self.tickers(name)
        pairs = rows.with_row_index(offset=1).explode("tickers").drop_nulls()
        by_row = np.zeros((len(rows) + 1, len(every)), dtype=np.bool_)
        by_row[pairs["index"].to_numpy(), pairs["tickers"].cast(pl.Enum(every)).to_physical().to_numpy()] = True
        listed = by_row[np.searchsorted(rows["date"].to_numpy(), dates, side="right")]
        ever = listed.any(axis=0)
        return tuple(np.array(every, dtype=object)[ever]), np.asfortranarray(listed[:, ever])

    def _ranked_tickers(self, ticker: str) -> Iterator[list[Link]]:
        """The tickers whose bars a member may use, best first, each until a date or for good.

        Vendors move a company's history to its new ticker and may give the old one to another company. So before a
        dated rename, the new ticker is preferred.
        """
        successors = self.renames.successors(ticker)
        yield [link for link in successors if link[1]]
        yield [(ticker, None)]
        yield [(later, None) for later, day in successors if day is None]
        yield self.renames.predecessors(ticker)


def _symbol_finder(symbols: Collection[str]) -> Callable[[str], str | None]:
    """Finds a ticker among the symbols, also where one side writes BRK.B as BRKB."""
    exact, bare = set(symbols), {undotted(symbol): symbol for symbol in symbols}
    return lambda ticker: ticker if ticker in exact else bare.get(undotted(ticker))
