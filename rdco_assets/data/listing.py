"""Lists of tickers over time, in the one form in which rdco stores each kind."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

ListKind = Literal["membership", "renames"]

# The whole index as it stood on each date, oldest first, with its tickers sorted. A row holds until the next one.
MEMBERSHIP_SCHEMA = pl.Schema({"date": pl.Date(), "tickers": pl.List(pl.String)})
# `old` became `new` on `date`, which is null if the source does not say. With a null `new`, `old` was delisted.
RENAMES_SCHEMA = pl.Schema({"date": pl.Date(), "old": pl.String(), "new": pl.String()})
# What joined and what left on each date. It is applied to the stored membership, as it has no starting list.
CHANGES_SCHEMA = pl.Schema({"date": pl.Date(), "added": pl.List(pl.String), "removed": pl.List(pl.String)})

# The name under which all renames and delistings are kept.
RENAMES = "renames"


@dataclass(frozen=True, eq=False)
class Listing:
    """An index's membership under the index's name, such as `sp500`, or the workspace's renames and delistings."""

    name: str
    kind: ListKind
    source: str
    rows: pl.DataFrame

    @property
    def is_changes(self) -> bool:
        return self.rows.schema == CHANGES_SCHEMA
