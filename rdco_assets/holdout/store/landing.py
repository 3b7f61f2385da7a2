"""Every imported series lands here, encrypted. The warehouse gets only its manifest and its dates."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import polars as pl

from rdco_assets.data.join import is_replaced
from rdco_assets.data.listing import Listing
from rdco_assets.data.quality import inspect, price_faults, without_filler
from rdco_assets.data.series import SERIES_SCHEMA, Basis, Kind, Series
from rdco_assets.holdout.ledger.corrections import SeriesReplaced
from rdco_assets.holdout.ledger.rows import Imported, ImportedSeries, Served
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.store.cross_checks import CrossCheck, record_checks
from rdco_assets.holdout.store.lists import ListLanding, stage_lists
from rdco_assets.holdout.store.merging import Merge
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.withdrawn import keep_if_used
from rdco_assets.storage.tables import LANDED_BARS, LANDED_DATES
from rdco_assets.storage.warehouse import Writer

# Half of a read holds the GIL, so more would only wait.
READING_THREADS = 2
_LABELS = ("symbol", "kind", "basis", "source", "newest_source", "quote_scale")


@dataclass(frozen=True)
class Landed:
    """A row of `landed_bars`."""

    symbol: str
    kind: Kind
    basis: Basis
    source: str
    first_date: date
    last_date: date
    row_count: int
    fault: str | None
    object: str


@dataclass(frozen=True)
class Landing:
    """What an import did to one series. It holds counts and dates, and no price.

    `unjoined` are the sources that gave no bars, as they look like another instrument.
    """

    landed: Landed
    added: int
    disagreements: int
    faults: tuple[str, ...]
    checks: tuple[CrossCheck, ...]
    off_calendar: int = 0
    halted_bars: int = 0
    misprinted_bars: int = 0
    unjoined: tuple[str, ...] = ()


def manifest(stores: Stores) -> dict[str, Landed]:
    with stores.warehouse.read() as tables:
        return {landed.symbol: landed for landed in tables.rows(LANDED_BARS, Landed, "true ORDER BY symbol")}


def landed_dates(stores: Stores, symbols: Collection[str]) -> dict[str, list[date]]:
    """The dates of those of the symbols that have landed."""
    return dict(
        stores.warehouse.query(f"FROM {LANDED_DATES} WHERE symbol IN (SELECT unnest(?::VARCHAR[]))", list(symbols))
    )


def read_rows(stores: Stores, landed: Iterable[Landed]) -> dict[str, pl.DataFrame]:
    """Whole series, dates beyond the wall included. Only this package may call it."""
    names = {series.symbol: series.object for series in landed}
    with ThreadPoolExecutor(READING_THREADS) as pool:
        rows = pool.map(partial(stores.vault.get, columns=SERIES_SCHEMA.names()), names.values())
        return dict(zip(names, rows, strict=True))


def land(
    stores: Stores, ledger: Ledger, incoming: Sequence[Series | Listing], *, revise: bool, same_download: bool
) -> tuple[list[Landing], list[ListLanding]]:
    """Join each series and list to what is stored, and commit all of them or none."""
    history, before = ledger.history, manifest(stores)
    served = {symbol for row in history.of(Served) for symbol in row.symbols}
    downloads, merges = defaultdict[str, list[Series]](list), dict[str, Merge]()
    for series in (series for series in incoming if isinstance(series, Series)):
        downloads[series.symbol].append(without_filler(series))
    for symbol, own in downloads.items():
        if symbol in before:
            merges[symbol] = Merge(stored_series(stores, before[symbol].object), own[0].source)
        else:
            first = own.pop(0)
            merges[symbol] = Merge(replace(first, newest_source=first.source), first.source, len(first.rows))
        merges[symbol].take_all(own, revise, same_download, binding=symbol not in served)
    listings = [item for item in incoming if isinstance(item, Listing)]
    lists = stage_lists(stores, history.holdout, listings, revise=revise)

    changed = {symbol: merge.series for symbol, merge in merges.items() if merge.added or merge.rewritten}
    after = before | {symbol: describe(series, _put(stores, series)) for symbol, series in changed.items()}
    revised = [(before[s], changed[s]) for s in changed if revise and s in before and merges[s].disagreements]
    replacements = [row for old, new in revised if (row := _replacement(stores, history.holdout, old, new))]
    with ledger.transaction() as transaction:
        for replacement in replacements:
            transaction.append(replacement)
        checks = [check for merge in merges.values() for check in merge.checks]
        record_checks(transaction.tables, checks, merges if revise else ())
        if changed:
            write_manifest(transaction.tables, after, changed)
            rows = (
                ImportedSeries(symbol=symbol, source=m.source, added=m.added, revised=m.disagreements if revise else 0)
                for symbol, m in merges.items()
                if symbol in changed
            )
            transaction.append(Imported(series=tuple(rows)))
        for landing in (landing for landing in lists if landing.changed):
            transaction.append(landing.version)
    stores.vault.prune_series([landed.object for landed in after.values()])
    return [_landing(merge, after[symbol]) for symbol, merge in merges.items()], lists


def describe(series: Series, name: str) -> Landed:
    dates = series.rows["date"]
    fault = "; ".join(price_faults(series.rows)) if series.kind == "bars" else ""
    return Landed(
        series.symbol, series.kind, series.basis, series.source, dates[0], dates[-1], len(dates), fault or None, name
    )


def write_manifest(tables: Writer, landed: Mapping[str, Landed], changed: Mapping[str, Series]) -> None:
    tables.replace(LANDED_BARS, landed.values())
    tables.delete(LANDED_DATES, "symbol", list(changed))
    if changed:
        dates = pl.concat(series.rows["date"].implode() for series in changed.values())
        tables.insert(LANDED_DATES, pl.DataFrame({"symbol": list(changed), "dates": dates}))


def stored_series(stores: Stores, name: str) -> Series:
    """A series from its vault file alone, without the manifest."""
    frame = stores.vault.get(name)
    listed = json.loads(frame["splits"][0]) if "splits" in frame else {}
    splits = {date.fromisoformat(day): ratio for day, ratio in listed.items()}
    return Series(**frame.select(_LABELS).row(0, named=True), rows=frame.select(SERIES_SCHEMA.names()), splits=splits)


def _replacement(stores: Stores, state: HoldoutState, before: Landed, new: Series) -> SeriesReplaced | None:
    """The row that records a revision, if it left another series in TRAIN."""
    old = stored_series(stores, before.object)
    if state.train_end and is_replaced(old.kind, old.rows.filter(pl.col("date") <= state.train_end), new.rows):
        return SeriesReplaced(symbol=old.symbol, object=keep_if_used(stores, state, old))
    return None


def _put(stores: Stores, series: Series) -> str:
    """The file describes itself, so that a lost manifest can be rebuilt."""
    labels = {name: pl.lit(getattr(series, name)) for name in _LABELS}
    if series.splits:
        labels["splits"] = pl.lit(json.dumps({str(day): ratio for day, ratio in sorted(series.splits.items())}))
    return stores.vault.put("series", series.rows.with_columns(**labels))


def _landing(merge: Merge, landed: Landed) -> Landing:
    found = inspect(landed.symbol, merge.series.rows if landed.kind == "bars" else merge.series.rows.clear())
    counts, checks = (found.off_calendar, found.halted_bars, found.misprinted_bars), tuple(merge.checks)
    return Landing(landed, merge.added, merge.disagreements, found.faults, checks, *counts, tuple(merge.unjoined))
