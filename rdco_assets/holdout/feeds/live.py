"""The one exception to the wall: the prices of what is traded or followed, each read logged first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from rdco_assets.data.feed import Feed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.holdout.feeds.access_log import Access, log_all_granted
from rdco_assets.holdout.feeds.symbol_wall import admitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.holdout.store.landing import manifest, stored_series
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.stores import Stores


@dataclass(frozen=True)
class LiveRequest:
    """Who wants which series through which day, and the ledger row that allows it.

    `earlier_days` are those that the feed will also be cut at, each of which is logged as a read.
    """

    principal: str
    purpose: str
    ledger_row: int
    day: date
    benchmark: str
    series: Collection[str]
    universes: Collection[str]
    earlier_days: Sequence[date] = ()


@dataclass(frozen=True, eq=False)
class LiveFeed:
    """By symbol: `scales` turn stored prices into quoted ones, and `sources` say who quoted the newest bar."""

    feed: Feed
    scales: Mapping[str, float]
    sources: Mapping[str, str]
    last_dates: Mapping[str, date]
    splits: Mapping[str, Mapping[date, float]]

    def through(self, day: date) -> "LiveFeed":
        """What a request for this earlier day would have been served."""
        feed, cut = self.feed, partial(rows_through, day=day)
        bars, custom = ({name: cut(rows) for name, rows in series.items()} for series in (feed.bars, feed.custom))
        return replace(self, feed=Feed(day, feed.benchmark, bars, cut(feed.features), custom, feed.lists.through(day)))


def rows_through(rows: pl.DataFrame, day: date) -> pl.DataFrame:
    """Those dated by `day`. Polars' own search takes far longer to start than this takes to end."""
    days = rows["date"].to_physical().to_numpy()
    return rows.head(int(days.searchsorted(np.datetime64(day).astype(days.dtype), side="right")))


def live_feed(
    stores: Stores, state: HoldoutState, request: LiveRequest, cash_rate_percent: float, settings: AccessSettings
) -> LiveFeed:
    landed, lists = manifest(stores), read_lists(stores, state).through(request.day)
    members = {symbol for name in request.universes for symbol in lists.related(name, landed)}
    allowed = admitted(state, lists.renames, request.series, members)
    required = sorted({request.benchmark, BILL_RATE, VIX, *allowed} & set(landed))
    accesses = [
        Access(_block_of(state, day), request.principal, "live feed", f"{request.purpose}, through {day}", required)
        for day in (*request.earlier_days, request.day)
    ]
    with stores.warehouse.write() as tables:
        log_all_granted(tables, accesses, request.ledger_row, settings)
    series = {symbol: stored_series(stores, landed[symbol].object) for symbol in required}
    rows = {symbol: download.rows for symbol, download in series.items()}
    return LiveFeed(
        Feed.of(rows, request.day, request.benchmark, cash_rate_percent, lists),
        {symbol: download.quote_scale for symbol, download in series.items()},
        {symbol: download.newest_source for symbol, download in series.items()},
        {symbol: landed[symbol].last_date for symbol in required},
        {symbol: download.splits for symbol, download in series.items()},
    )


def _block_of(state: HoldoutState, day: date) -> str | None:
    block = next((block.id for block in state.blocks.values() if block.start <= day <= block.end), None)
    return block or (state.growing_id if state.blocks else None)
