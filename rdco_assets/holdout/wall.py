"""The wall: the one way in which research gets data."""

from collections.abc import Collection
from datetime import date

from rdco_assets.data.feed import Feed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.holdout.landing import manifest, read_rows
from rdco_assets.holdout.stores import Stores


def train_feed(
    stores: Stores, train_end: date, benchmark: str, symbols: Collection[str], cash_rate_percent: float
) -> Feed:
    """The symbols, the benchmark, the bill rate and VIX, through the TRAIN end and no further."""
    wanted = {benchmark, BILL_RATE, VIX, *symbols}
    series = read_rows(stores, [landed for landed in manifest(stores).values() if landed.symbol in wanted])
    return Feed.of(series, train_end, benchmark, cash_rate_percent)
