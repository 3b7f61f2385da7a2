"""Keeps the results of small queries for as long as a DuckDB file is unchanged. A run repeats hundreds of them."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

Rows = list[tuple[Any, ...]]

MOST_ROWS = 2_000
# DuckDB's three headers. One of them counts its checkpoints, which file times may be too coarse to tell apart.
HEADER_BYTES = 3 * 4096


class QueryCache:
    """`is_opened` says that the file, as it is, has been opened and found to be of the current format."""

    def __init__(self) -> None:
        self.is_opened = False
        self._known: dict[bytes, Rows] = {}

    def rows(self, key: bytes, fetch: Callable[[], Rows]) -> Rows:
        if key in self._known:
            return list(self._known[key])
        if len(rows := fetch()) <= MOST_ROWS:
            with suppress(TypeError):
                hash(tuple(rows))  # A row with a list in it may be large, and its reader could change it.
                self._known[key] = list(rows)
        return rows


def cache_for(path: Path) -> QueryCache:
    """The caller holds the file's lock, and does not have it open. With a log beside it, nothing is kept."""
    if path.with_name(f"{path.name}.wal").exists():
        return QueryCache()
    try:
        stat = path.stat()
        with path.open("rb") as file:
            return _cache(
                (path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns), file.read(HEADER_BYTES)
            )
    except OSError:  # Opening it will say what is wrong.
        return QueryCache()


@lru_cache(maxsize=1)
def _cache(stat: tuple[object, ...], headers: bytes) -> QueryCache:
    return QueryCache()
