"""Keeps the results of small queries for as long as their tables are unchanged. A run repeats hundreds of them."""

import pickle
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from rdco_assets.storage.connections import FileState, file_state

Rows = list[tuple[Any, ...]]

MOST_ROWS = 2_000
MOST_QUERIES = 500


class QueryCache:
    """Of one state of a DuckDB file. `is_current` says that the file is known to be of the current format."""

    def __init__(self) -> None:
        self.is_current = False
        self._known: dict[tuple[str, bytes], Rows] = {}

    def rows(self, query: str, params: object, fetch: Callable[[], Rows]) -> Rows:
        if (key := (query, pickle.dumps(params))) in self._known:
            return list(self._known[key])
        if len(rows := fetch()) <= MOST_ROWS:
            if len(self._known) >= MOST_QUERIES:
                self._known.clear()
            with suppress(TypeError):
                hash(tuple(rows))  # A row with a list in it may be large, and its reader could change it.
                self._known[key] = list(rows)
        return rows

    def carry_over(self, earlier: "QueryCache", changed: Collection[str]) -> None:
        """Take what was known before a write to these tables alone, but for the queries that name one."""
        self.is_current = earlier.is_current
        self._known = {key: rows for key, rows in earlier._known.items() if not any(t in key[0] for t in changed)}


def cache_for(path: Path) -> QueryCache:
    """The caller holds the file's lock, and is not using it. With a log beside it, nothing is kept."""
    try:
        with path.open("rb") as file:
            state = file_state(path, file)
    except OSError:  # Attaching it will say what is wrong.
        state = None
    return _cache(path, state) if state else QueryCache()


@lru_cache(maxsize=1)
def _cache(path: Path, state: FileState) -> QueryCache:
    return QueryCache()
