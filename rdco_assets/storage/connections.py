"""Connections to a DuckDB file, made by attaching it. That is several times quicker than opening it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

# No downloads of extensions, and no reading or writing of other files from SQL.
SEALED_OFF: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_access": False,
}
ALIAS = "rdco"
# An engine holds on to the memory of its largest write, so one that has written to so large a file is not kept.
LARGE_FILE_BYTES = 2**26
# The file, and the logs that DuckDB may keep beside it.
_SUFFIXES = ("", ".wal", ".wal.checkpoint", ".wal.recovery", ".checkpoint.wal", ".recovery.wal")


def attach(connection: duckdb.DuckDBPyConnection, path: Path, name: str, *, read_only: bool) -> None:
    quoted = str(path).replace("'", "''")
    connection.execute(f"ATTACH '{quoted}' AS {name} (READ_ONLY {read_only}, TYPE duckdb); USE {name}")


def use_all_cores(connection: duckdb.DuckDBPyConnection) -> None:
    """An engine starts with one thread, as waking others would outlast a small query."""
    connection.execute("RESET threads")


@contextmanager
def attached(path: Path, *, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """The file is open only within the block, and nothing of it is cached after. The caller holds its lock."""
    idle = _idle_engines(path)
    engine = idle.pop() if idle else _engine(path)
    try:
        with closing(engine.cursor()) as connection:
            attach(connection, path, ALIAS, read_only=read_only)
            if path.stat().st_size > LARGE_FILE_BYTES:
                use_all_cores(connection)
            yield connection
    except BaseException:
        engine.close()
        raise
    try:
        engine.execute(f"DETACH {ALIAS}")
    except duckdb.Error:  # No room to fold the log into the file. What was committed is safe in the log.
        engine.close()
    else:
        if not read_only and path.stat().st_size > LARGE_FILE_BYTES:
            engine.close()
        else:
            idle.append(engine)


@lru_cache(maxsize=2)
def _idle_engines(path: Path) -> list[duckdb.DuckDBPyConnection]:
    return []


def _engine(path: Path) -> duckdb.DuckDBPyConnection:
    """An empty database that can reach this file and no other."""
    config = {"enable_external_access": True, "enable_external_file_cache": False, "threads": 1}
    engine = duckdb.connect(config=SEALED_OFF | config)
    engine.execute("SET allowed_paths = ?", [[f"{path}{suffix}" for suffix in _SUFFIXES]])
    engine.execute("SET temp_directory = ?", [f"{path}.tmp"])
    return engine.execute("SET enable_external_access = false")
