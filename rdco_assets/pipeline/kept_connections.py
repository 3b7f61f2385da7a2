"""Keeps Dagster's SQLite files open. It opens one for each event, and SQLite then folds in its log at each close."""

import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Dialect, Engine, event


@contextmanager
def kept_connections(folder: Path) -> Iterator[None]:
    """Within the block, a connection that this thread closes to a file in the folder is used again."""
    idle, thread = defaultdict[str, list[sqlite3.Connection]](list), threading.get_ident()
    dialects, compiled = dict[type, Dialect](), dict[Any, Any]()
    inside = f"{folder}{os.sep}"

    def is_ours(path: str | None) -> bool:
        return threading.get_ident() == thread and (path or "").startswith(inside)

    def connect(_dialect: object, _record: object, arguments: list[str], options: dict[str, Any]) -> object:
        if not is_ours(path := str(arguments[0]) if arguments else ""):
            return None
        if idle[path]:
            return _unsynced(idle[path].pop())

        class Kept(sqlite3.Connection):
            def close(self) -> None:
                idle[path].append(self)

        connection = sqlite3.connect(path, **options, factory=Kept)
        opened.callback(sqlite3.Connection.close, connection)
        return _unsynced(connection)

    def share_statements(connection: Connection) -> None:
        """Each event has an engine of its own too, which would compile its SQL afresh."""
        if is_ours(connection.engine.url.database):
            connection.dialect = dialects.setdefault(type(connection.dialect), connection.dialect)
            connection.execution_options(compiled_cache=compiled)

    with ExitStack() as opened:
        for name, listener in (("do_connect", connect), ("engine_connect", share_statements)):
            event.listen(Engine, name, listener)
            opened.callback(event.remove, Engine, name, listener)
        yield


def _unsynced(connection: sqlite3.Connection) -> sqlite3.Connection:
    """With a log, which a run's file gets only after its first use, a power cut loses only the last events."""
    if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
        connection.execute("PRAGMA synchronous = NORMAL")
    return connection
