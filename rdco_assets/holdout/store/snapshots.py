"""A block's bars, frozen and hashed, so that a vendor's revision cannot change an answer."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.data.join import extend
from rdco_assets.data.quality import price_faults
from rdco_assets.data.series import SERIES_SCHEMA
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import BlockSupplemented, Snapshot
from rdco_assets.holdout.store.landing import Landed, read_rows
from rdco_assets.holdout.store.stores import Stores


def freeze(stores: Stores, landed: Collection[Landed], start: date, end: date) -> Snapshot:
    """Store the series' rows from `start` to `end`, each with the row before, by which it joins its past on returns."""
    return _store(stores, *_cut(stores, landed, start, end))


def refrozen(stores: Stores, block: Block, landed: Collection[Landed]) -> tuple[Snapshot, ...]:
    """The block's snapshots with these series as they are stored now, and every other row as it was."""
    symbols, snapshots = {series.symbol for series in landed}, list[Snapshot]()
    parts, faulty = _cut(stores, landed, date.min if block.symbols else block.start, block.end)
    for snapshot in block.snapshots:
        parts += [_labelled(symbol, rows) for symbol, rows in thaw(stores, snapshot).items() if symbol not in symbols]
        faulty += [symbol for symbol in snapshot.faulty if symbol not in symbols]
        if parts:
            snapshots.append(_store(stores, parts, faulty))
        parts, faulty = [], []
    return tuple(snapshots)


def _cut(stores: Stores, landed: Collection[Landed], start: date, end: date) -> tuple[list[pl.DataFrame], list[str]]:
    parts, faulty = [], []
    for series in landed:
        rows = read_rows(stores, [series])[series.symbol].filter(pl.col("date") <= end)
        row_before = max(0, int(rows["date"].search_sorted(start)) - 1)
        parts.append(_labelled(series.symbol, rows[row_before:]))
        if series.kind == "bars" and price_faults(rows[row_before:]):
            faulty.append(series.symbol)
    return parts, faulty


def _labelled(symbol: str, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(pl.lit(symbol).alias("symbol"), pl.all())


def _store(stores: Stores, parts: list[pl.DataFrame], faulty: list[str]) -> Snapshot:
    frame = pl.concat(parts).sort("symbol", "date")
    name = stores.vault.put("block", frame)
    return Snapshot(
        object=name, content_hash=content_hash(frame), file_hash=stores.vault.file_hash(name), faulty=tuple(faulty)
    )


def content_hash(frame: pl.DataFrame) -> str:
    """SHA-256 of the symbols, one a line, then of each other column as little-endian doubles, a null as infinity."""
    digest = hashlib.sha256("\n".join(frame["symbol"]).encode())
    for name in SERIES_SCHEMA:
        digest.update(frame[name].to_physical().cast(pl.Float64).fill_null(np.inf).to_numpy().astype("<f8").tobytes())
    return digest.hexdigest()


def check_file(stores: Stores, snapshot: Snapshot) -> None:
    """Raise if a snapshot's file has changed, without decrypting it."""
    if stores.vault.file_hash(snapshot.object) != snapshot.file_hash:
        raise stores.vault.altered(snapshot.object)


def thaw(stores: Stores, snapshot: Snapshot) -> dict[str, pl.DataFrame]:
    """A snapshot's rows by symbol."""
    frame = stores.vault.get(snapshot.object)
    if content_hash(frame) != snapshot.content_hash:
        raise stores.vault.altered(snapshot.object)
    return {str(key[0]): rows for key, rows in frame.partition_by("symbol", as_dict=True, include_key=False).items()}


def block_rows(stores: Stores, block: Block, landed: Collection[Landed]) -> dict[str, pl.DataFrame]:
    """Each series through the block's end: as landed before the block, and as frozen within it."""
    thawed = [thaw(stores, snapshot) for snapshot in block.snapshots]
    series = {symbol: rows.filter(pl.col("date") < block.start) for symbol, rows in read_rows(stores, landed).items()}
    for stored in landed:
        for frozen in (part[stored.symbol] for part in thawed if stored.symbol in part):
            past = series[stored.symbol]
            levels = pl.concat([past, frozen]).unique("date", keep="first").sort("date")
            series[stored.symbol] = extend(past, frozen) if stored.kind == "bars" else levels
    return series


def supplement(
    stores: Stores, block: Block, landed: Collection[Landed], dates: Mapping[str, list[date]]
) -> BlockSupplemented | None:
    """Freeze the series that have gained dates in the block since it was sealed."""
    frozen = block_rows(stores, block, landed)
    late = [row for row in landed if sum(day <= block.end for day in dates[row.symbol]) > len(frozen[row.symbol])]
    if not late:
        return None
    snapshot = freeze(stores, late, block.start, block.end)
    return BlockSupplemented(block_id=block.id, symbols=tuple(series.symbol for series in late), snapshot=snapshot)
