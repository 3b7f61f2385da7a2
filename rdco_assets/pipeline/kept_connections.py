"""Keeps Dagster's SQLite files open. It opens one for each event, and SQLite then folds in its log at each close."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event


@contextmanager
def kept_connections(folder: Path) -> Iterator[None]:
    """Within the block, a connection that this thread closes to a file in the folder is used again."""
    idle, thread = defaultdict[str, list[sqlite3.Connection]](list), threading.get_ident()

    def connect(_dialect: object, _record: object, arguments: list[str], options: dict[str, Any]) -> object:
        path = str(arguments[0]) if arguments else ""
        if threading.get_ident() != thread or not Path(path).is_relative_to(folder):
            return None
        if idle[path]:
            return idle[path].pop()

        class Kept(sqlite3.Connection):
            def close(self) -> None:
                idle[path].append(self)

        connection = sqlite3.connect(path, **options, factory=Kept)
        opened.callback(sqlite3.Connection.close, connection)
        if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            connection.execute("PRAGMA synchronous = NORMAL")  # A power cut may lose the last events, and no more.
        return connection

    with ExitStack() as opened:
        event.listen(Engine, "do_connect", connect)
        opened.callback(event.remove, Engine, "do_connect", connect)
        yield
