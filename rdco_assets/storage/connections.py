"""Connections to a DuckDB file, made by attaching it. That is several times quicker than opening it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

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
# DuckDB's three headers. One of them counts its checkpoints, which file times may be too coarse to tell apart.
HEADER_BYTES = 3 * 4096
# The file, and the logs that DuckDB may keep beside it.
_SUFFIXES = ("", ".wal", ".wal.checkpoint", ".wal.recovery", ".checkpoint.wal", ".recovery.wal")

FileState = tuple[object, ...]

# The files that stay attached between reads, once for each block that asked for it.
_kept_open: list[Path] = []
_IDLE_LOCK = threading.Lock()


@dataclass(eq=False)
class _Engine:
    """`attached_in` is the state that the file was in, if it is still attached for reading."""

    database: duckdb.DuckDBPyConnection
    attached_in: FileState | None = None

    def detach(self) -> None:
        self.attached_in = None
        self.database.execute(f"DETACH {ALIAS}")


def attach(connection: duckdb.DuckDBPyConnection, path: Path, name: str, *, read_only: bool) -> None:
    quoted = str(path).replace("'", "''")
    connection.execute(f"ATTACH '{quoted}' AS {name} (READ_ONLY {read_only}, TYPE duckdb); USE {name}")


def use_all_cores(connection: duckdb.DuckDBPyConnection) -> None:
    """An engine starts with one thread, as waking others would outlast a small query."""
    connection.execute("RESET threads")


def file_state(path: Path, file: IO[bytes]) -> FileState | None:
    """It changes with every write to the file at `path`, which has just been opened. None if a log is beside it."""
    if path.with_name(f"{path.name}.wal").exists():
        return None
    stat = os.fstat(file.fileno())
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, file.read(HEADER_BYTES)


@contextmanager
def kept_open(path: Path) -> Iterator[None]:
    """Within the block, reads of a small, unchanged file share one attachment. Between them the file is unlocked."""
    _kept_open.append(path)
    try:
        yield
    finally:
        with _IDLE_LOCK:
            _kept_open.remove(path)
            if path not in _kept_open:
                _detach(_idle_engines(path))


@contextmanager
def attached(path: Path, *, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """Other programs can open the file whenever no such block is running. The caller holds its lock."""
    with _IDLE_LOCK:
        engine = idle.pop() if (idle := _idle_engines(path)) else _Engine(_empty_database(path))
        _detach(idle)
    with ExitStack() as stack:
        try:
            state = _locked_for_reading(path, stack) if read_only and path in _kept_open else None
            if engine.attached_in not in (None, state):
                engine.detach()
            with closing(engine.database.cursor()) as connection:
                if engine.attached_in:
                    connection.execute(f"USE {ALIAS}")
                else:
                    attach(connection, path, ALIAS, read_only=read_only)
                if _is_large(path):
                    use_all_cores(connection)
                yield connection
        except BaseException:
            engine.database.close()
            raise
    try:
        with _IDLE_LOCK:
            if state and path in _kept_open:
                engine.attached_in = state
                idle.append(engine)
                return
        engine.detach()
    except duckdb.Error:  # No room to fold the log into the file. What was committed is safe in the log.
        engine.database.close()
    else:
        if not read_only and _is_large(path):
            engine.database.close()
        else:
            idle.append(engine)


def _detach(engines: list[_Engine]) -> None:
    for engine in engines:
        if engine.attached_in:
            engine.detach()


def _locked_for_reading(path: Path, stack: ExitStack) -> FileState | None:
    """Take the lock that DuckDB takes to read, and return the file's state. None if it cannot stay attached.

    Closing any handle of a file ends all of a process's POSIX locks on it. So when `stack` closes, DuckDB's ends too.
    """
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        fcntl.lockf(file := stack.enter_context(path.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
        return None if _is_large(path) else file_state(path, file)
    except OSError:  # Attaching it will say what is wrong.
        return None


def _is_large(path: Path) -> bool:
    return path.stat().st_size > LARGE_FILE_BYTES


@lru_cache(maxsize=2)
def _idle_engines(path: Path) -> list[_Engine]:
    return []


def _empty_database(path: Path) -> duckdb.DuckDBPyConnection:
    """It can reach this file and no other."""
    config = {"enable_external_access": True, "enable_external_file_cache": False, "threads": 1}
    database = duckdb.connect(config=SEALED_OFF | config)
    database.execute("SET allowed_paths = ?", [[f"{path}{suffix}" for suffix in _SUFFIXES]])
    database.execute("SET temp_directory = ?", [f"{path}.tmp"])
    return database.execute("SET enable_external_access = false")
