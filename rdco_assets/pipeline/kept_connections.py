"""Keeps Dagster's SQLite files open. For each event it makes an engine, compiles its SQL afresh and opens the file."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import dagster as dg
import sqlalchemy
from sqlalchemy import Engine, QueuePool, event

# By address, the engines that this thread keeps.
_kept = ContextVar[dict[str, Engine] | None]("kept", default=None)


@contextmanager
def kept_connections(instance: dg.DagsterInstance) -> Iterator[None]:
    """Within the block, this thread has one engine for each of the instance's SQLite files."""
    for storage in (instance.event_log_storage, instance.run_storage):
        module = vars(sys.modules[type(storage).__module__])
        if module.get("create_engine") is sqlalchemy.create_engine:
            module["create_engine"] = _engine
    token = _kept.set(engines := dict[str, Engine]())
    try:
        yield
    finally:
        _kept.reset(token)
        for engine in engines.values():
            engine.pool.dispose()


def _engine(address: str, **options: Any) -> Engine:
    if (engines := _kept.get()) is None or not address.startswith("sqlite:"):
        return sqlalchemy.create_engine(address, **options)
    if address not in engines:
        engine = engines[address] = sqlalchemy.create_engine(address, **options | {"poolclass": QueuePool})
        engine.dispose = lambda close=True: None  # type: ignore[method-assign]
        event.listen(engine, "connect", _unsynced)
    return engines[address]


def _unsynced(connection: sqlite3.Connection, _record: object) -> None:
    """Dagster gives each file a log, but only after its tables. With one, a power cut loses only the last events."""
    if connection.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",):
        connection.execute("PRAGMA synchronous = NORMAL")
