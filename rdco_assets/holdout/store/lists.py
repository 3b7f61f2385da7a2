"""Index membership and renames. They are encrypted too, since a later index change hints at a stock's later price.

Every version is kept, and the ledger is their manifest. So a block is answered with the version that it was sealed on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby, pairwise

import polars as pl

from rdco_assets.data.listing import RENAMES, Listing
from rdco_assets.data.listing_join import join_listings
from rdco_assets.data.renames import Renames
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import ListImported
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.stores import Stores

LONG_GAP = timedelta(days=400)
MOST_LEAVERS = 10


@dataclass(frozen=True)
class ListLanding:
    """What an import did to one list. `version` is new, and not yet in the ledger, if it `changed`."""

    version: ListImported
    changed: bool
    added: int
    disagreements: int
    gap: tuple[date, date] | None = None


def read_lists(stores: Stores, state: HoldoutState, block: Block | None = None) -> Lists:
    """The newest lists. For a block, membership as it was at the seal, with only later dates added since."""
    rows = {name: stores.vault.get(version.object) for name, version in state.newest_lists.items()}
    renames = Renames.of(rows.pop(RENAMES)) if RENAMES in rows else Renames()
    sealed = state.lists[: block.lists_frozen] if block else []
    for name, version in {row.name: row for row in sealed if row.object not in state.lost_objects}.items():
        if name in rows:
            frozen = stores.vault.get(version.object)
            rows[name] = pl.concat([frozen, rows[name].filter(pl.col("date") > frozen["date"][-1])])
    return Lists(rows, renames)


def stage_lists(stores: Stores, state: HoldoutState, incoming: Sequence[Listing], *, revise: bool) -> list[ListLanding]:
    """Join each list to what is stored, and put the results in the vault for the caller to commit."""
    landings, known = [], state.newest_lists.get(RENAMES)
    renames = Renames.of(stores.vault.get(known.object)) if known and incoming else Renames()
    ordered = sorted(incoming, key=lambda listing: (listing.name != RENAMES, listing.name))
    for name, group in groupby(ordered, key=lambda listing: listing.name):
        listings, before = list(group), state.newest_lists.get(name)
        stored = stores.vault.get(before.object) if before else None
        joined = join_listings(stored, listings, revise=revise, renames=renames)
        renames = Renames.of(joined.rows) if name == RENAMES else renames
        version = before
        if version is None or stored is None or not stored.equals(joined.rows):
            dates = joined.rows["date"].drop_nulls().sort()
            version = ListImported(
                name=name,
                holds=listings[0].kind,
                sources=tuple(dict.fromkeys(listing.source for listing in listings)),
                first_date=dates[0] if len(dates) else None,
                last_date=dates[-1] if len(dates) else None,
                row_count=len(joined.rows),
                object=stores.vault.put("list", joined.rows),
            )
        landings.append(ListLanding(version, version is not before, joined.added, joined.revised, _gap(joined.rows)))
    return landings


def _gap(rows: pl.DataFrame) -> tuple[date, date] | None:
    """The first long stretch with no list, if the next list then differs by more than one day's changes could."""
    if "tickers" in rows.columns:
        for (start, old), (end, new) in pairwise(rows.iter_rows()):
            if end - start > LONG_GAP and len(set(old) - set(new)) > MOST_LEAVERS:
                return start, end
    return None
