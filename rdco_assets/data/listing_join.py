"""Joining a new list to a stored one. As with bars, stored rows are kept unless they are revised."""

from collections.abc import Iterable, Sequence

import polars as pl

from rdco_assets.core.errors import DataError
from rdco_assets.data.join import Joined, join_steps
from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, RENAMES_SCHEMA, Listing
from rdco_assets.data.renames import Renames
from rdco_assets.data.symbols import undotted


def join_listings(
    stored: pl.DataFrame | None, incoming: Sequence[Listing], *, revise: bool, renames: Renames | None = None
) -> Joined:
    """The rows of one name after an import. Its files are first joined to each other, oldest first.

    Lists that name one company by two of its tickers agree, unless the user asks for a revision.
    """
    if incoming[0].kind == "renames":
        return _join_renames(stored, pl.concat(listing.rows for listing in incoming), revise)
    stored = MEMBERSHIP_SCHEMA.to_frame() if stored is None else stored
    known = renames or Renames()
    renames = Renames() if revise else known
    ordered = sorted(incoming, key=lambda listing: listing.rows["date"][0])
    offered, clashes = MEMBERSHIP_SCHEMA.to_frame(), 0
    for listing in (file for file in ordered if not file.is_changes):
        step = _join_membership(offered, listing.rows, revise, renames)
        offered, clashes = step.rows, clashes + step.revised
    joined = _join_membership(stored, offered, revise, renames)
    rows = joined.rows
    for listing in (file for file in ordered if file.is_changes):
        step = _apply_changes(rows, listing, stored["date"].clear() if revise else stored["date"], known)
        rows, clashes = step.rows, clashes + step.revised
    return Joined(rows, joined.added + len(rows) - len(joined.rows), joined.revised + clashes)


def _join_membership(stored: pl.DataFrame, incoming: pl.DataFrame, revise: bool, renames: Renames) -> Joined:
    if stored.is_empty() or incoming.is_empty():
        return Joined(pl.concat([stored, incoming]), len(incoming), 0)

    def count_differing(both: pl.DataFrame) -> int:
        return sum(_differ(set(old), set(new), renames) for _, old, new in both.iter_rows())

    return join_steps(stored, incoming, count_differing, revise=revise)


def _differ(old: set[str], new: set[str], renames: Renames) -> bool:
    return _undotted(map(renames.company, old - new)) != _undotted(map(renames.company, new - old))


def _apply_changes(rows: pl.DataFrame, changes: Listing, stored_dates: pl.Series, renames: Renames) -> Joined:
    """Changes fill the time between and after whole lists. Those within the span of `stored_dates` are only counted."""
    if rows.is_empty():
        raise DataError(
            f"{changes.source} lists changes to {changes.name}, but there is no list to apply them to. "
            "Import its membership first, or with this file."
        )
    lists, first, last = dict(rows.iter_rows()), rows["date"][0], rows["date"][-1]
    steps = {day: (added or (), _undotted(removed or ())) for day, added, removed in changes.rows.iter_rows()}
    members, unapplied = list[str](), 0
    for day in sorted({*lists, *(day for day in steps if day > first)}):
        if day in lists:
            members = lists[day]
            continue
        added, gone = steps[day]
        after = sorted({*(member for member in members if undotted(member) not in gone), *added})
        if day > last:
            lists[day] = members = after
        elif {*map(renames.company, after)} != {*map(renames.company, members)}:
            # A list that lacks the leaver spells its tickers otherwise, and might get one company twice.
            if gone - _undotted(members) or (len(stored_dates) and stored_dates[0] < day < stored_dates[-1]):
                unapplied += 1
            else:
                lists[day] = members = after
    return Joined(
        pl.DataFrame(sorted(lists.items()), MEMBERSHIP_SCHEMA, orient="row"), len(lists) - len(rows), unapplied
    )


def _join_renames(stored: pl.DataFrame | None, incoming: pl.DataFrame, revise: bool) -> Joined:
    """Merges renames, preferring dated to undated. With `revise`, a ticker's new rows replace its stored ones."""
    before = RENAMES_SCHEMA.to_frame() if stored is None else stored
    kept = before.join(incoming, on="old", how="anti") if revise else before
    rows = pl.concat([kept, incoming]).unique()
    rows = rows.filter(pl.col("date").is_not_null() | pl.col("date").is_null().all().over("old", "new"))
    added, dropped = (
        len(left.join(right, on=RENAMES_SCHEMA.names(), how="anti", nulls_equal=True))
        for left, right in ((rows, before), (before, rows))
    )
    return Joined(rows.sort(RENAMES_SCHEMA.names()), added, dropped if revise else 0)


def _undotted(tickers: Iterable[str]) -> set[str]:
    return {undotted(ticker) for ticker in tickers}
