"""Reads TRAIN from the vault. This is the wall: research gets data in no other way."""

from collections.abc import Collection
from datetime import date

from rdco_assets.data.feed import Feed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.holdout.feeds.symbol_wall import admitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.landing import manifest, read_rows
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.stores import Stores


def train_feed(
    stores: Stores,
    state: HoldoutState,
    train_end: date,
    symbols: Collection[str],
    cash_rate_percent: float,
    universes: Collection[str] = (),
) -> Feed:
    """The symbols, the universes' members, the benchmark and all that is not bars, through the TRAIN end alone.

    A symbol that a block holds back is refused, or left out if it is only a universe's member.
    """
    landed, lists = manifest(stores), read_lists(stores, state).through(train_end)
    members = {symbol for name in universes for symbol in lists.related(name, landed)}
    required = {state.benchmark, BILL_RATE, VIX, *admitted(state, lists.renames, symbols, members)}
    series = read_rows(stores, [row for row in landed.values() if row.symbol in required or row.kind == "series"])
    return Feed.of(series, train_end, state.benchmark, cash_rate_percent, lists)
