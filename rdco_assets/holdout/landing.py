"""Every imported series lands here, encrypted. The warehouse gets only its manifest and its dates."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from rdco_assets.data.join import Joined, join
from rdco_assets.data.quality import inspect, price_faults
from rdco_assets.data.series import SERIES_SCHEMA, Basis, Kind, Series
from rdco_assets.holdout.events import Imported, ImportedSeries
from rdco_assets.holdout.stores import Stores
from rdco_assets.storage.tables import LANDED_BARS, LANDED_DATES
from rdco_assets.storage.warehouse import Writer

_LABELS = ("symbol", "kind", "basis", "source")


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
    """What an import did to one series. It holds counts and dates, and no price."""

    landed: Landed
    added: int
    disagreements: int
    faults: tuple[str, ...]


def manifest(stores: Stores) -> dict[str, Landed]:
    with stores.warehouse.read() as tables:
        return {landed.symbol: landed for landed in tables.rows(LANDED_BARS, Landed, "true ORDER BY symbol")}


def landed_dates(stores: Stores, symbols: Collection[str]) -> dict[str, list[date]]:
    """The dates of those of the symbols that have landed."""
    with stores.warehouse.read() as tables:
        return dict(tables.tuples(f"FROM {LANDED_DATES} WHERE symbol IN (SELECT unnest(?::VARCHAR[]))", list(symbols)))


def read_rows(stores: Stores, landed: Iterable[Landed]) -> dict[str, pl.DataFrame]:
    """Whole series, dates beyond the wall included. Only this package may call it."""
    return {one.symbol: stores.vault.get(one.object).select(SERIES_SCHEMA.names()) for one in landed}


def land(stores: Stores, incoming: Sequence[Series], *, revise: bool, same_download: bool) -> list[Landing]:
    """Join each series to what is stored, and commit all of them or none."""
    before = manifest(stores)
    merged: dict[str, Series] = {}
    tallies: dict[str, tuple[int, int]] = {}
    for series in incoming:
        symbol = series.symbol
        if symbol not in merged and (old := before.get(symbol)):
            merged[symbol] = Series(symbol, old.kind, old.basis, old.source, read_rows(stores, [old])[symbol])
        joined = (
            join(merged[symbol], series, revise=revise, same_download=same_download)
            if symbol in merged
            else Joined(series.rows, len(series.rows), 0)
        )
        kept = series if symbol not in merged or (revise and joined.revised) else merged[symbol]
        merged[symbol] = replace(kept, rows=joined.rows)
        added, disagreements = tallies.get(symbol, (0, 0))
        tallies[symbol] = added + joined.added, disagreements + joined.revised

    changed = {symbol: merged[symbol] for symbol, (added, revised) in tallies.items() if added or (revise and revised)}
    after = before | {symbol: describe(series, _put(stores, series)) for symbol, series in changed.items()}
    if changed:
        sources = {series.symbol: series.source for series in incoming}
        with stores.ledger.transaction() as transaction:
            write_manifest(transaction.tables, after, changed)
            rows = [
                ImportedSeries(symbol=s, source=sources[s], added=tallies[s][0], revised=tallies[s][1] if revise else 0)
                for s in changed
            ]
            transaction.append(Imported(series=tuple(rows)))
    stores.vault.prune_series([landed.object for landed in after.values()])
    return [
        Landing(after[symbol], *tallies[symbol], inspect(symbol, series.rows).faults if series.kind == "bars" else ())
        for symbol, series in merged.items()
    ]


def describe(series: Series, name: str) -> Landed:
    dates = series.rows["date"]
    fault = "; ".join(price_faults(series.rows)) if series.kind == "bars" else ""
    return Landed(
        series.symbol, series.kind, series.basis, series.source, dates[0], dates[-1], len(dates), fault or None, name
    )


def write_manifest(tables: Writer, landed: Mapping[str, Landed], changed: Mapping[str, Series]) -> None:
    tables.replace(LANDED_BARS, landed.values())
    tables.delete(LANDED_DATES, "symbol", list(changed))
    dates = {"symbol": list(changed), "dates": [series.rows["date"] for series in changed.values()]}
    tables.insert(LANDED_DATES, pl.DataFrame(dates, LANDED_DATES.schema))


def stored_series(stores: Stores, name: str) -> Series:
    """A series from its vault file alone, without the manifest."""
    frame = stores.vault.get(name)
    return Series(**frame.select(_LABELS).row(0, named=True), rows=frame.select(SERIES_SCHEMA.names()))


def _put(stores: Stores, series: Series) -> str:
    """The file describes itself, so that a lost manifest can be rebuilt."""
    labels = {name: pl.lit(getattr(series, name)) for name in _LABELS}
    return stores.vault.put("series", series.rows.with_columns(**labels))
