"""The DuckDB file: a file lock, short connections, and one transaction for each write."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import duckdb
import polars as pl

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.storage import migrations
from rdco_assets.storage.connections import ALIAS, SEALED_OFF, attach, attached, use_all_cores
from rdco_assets.storage.files import replacing
from rdco_assets.storage.locks import locked
from rdco_assets.storage.query_cache import QueryCache, Rows, cache_for
from rdco_assets.storage.table import Table
from rdco_assets.storage.tables import TABLES

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")

MANY_ROWS = 250_000
# These leave the file intact. Reporting them as damage would lead the user to give up a holdout block.
_SYSTEM_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.EMFILE)


class Reader:
    """It connects only once it is asked something that is not in its `cache`."""

    def __init__(self, connect: Callable[[], duckdb.DuckDBPyConnection], cache: QueryCache | None = None) -> None:
        self._connect, self.cache = connect, cache

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        return self._connect()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return self._connection

    def close(self) -> None:
        """It must not connect once its lock is released."""
        self._connect, self.cache = _closed, None

    def uncached(self) -> "Reader":
        return Reader(lambda: self._connection)

    def frame(self, query: str, *params: object) -> pl.DataFrame:
        frame: pl.DataFrame = self.connection.sql(query, params=list(params) or None).pl()
        return frame

    def frames(self, query: str, *params: object) -> Iterator[pl.DataFrame]:
        """A long result, some thousands of rows at a time."""
        return map(pl.DataFrame, self.connection.sql(query, params=list(params) or None).to_arrow_reader(16_384))

    def tuples(self, query: str, *params: object) -> Rows:
        def fetch() -> Rows:
            return self._connection.execute(query, list(params)).fetchall()

        return self.cache.rows(query, params, fetch) if self.cache else fetch()

    def rows(self, table: Table, row: type[Row], where: str = "true", *params: object) -> list[Row]:
        """Rows as dataclasses whose fields are named after columns, in the order in which they were written."""
        columns = ", ".join(f'"{field.name}"' for field in fields(row))
        return [row(*values) for values in self.tuples(f"SELECT {columns} FROM {table} WHERE {where}", *params)]

    def holds(self, table: Table, rows: Iterable["DataclassInstance"]) -> bool:
        """Whether it has just these rows. Asking takes a tenth of the time of a write that would change nothing."""
        return self.frame(f"FROM {table}").equals(table.frame_of(rows))

    def count(self, table: Table) -> int:
        return int(self.tuples(f"SELECT count(*) FROM {table}")[0][0])

    def missing_tables(self) -> list[Table]:
        present = {name for (name,) in self.tuples("SHOW TABLES")}
        return [table for table in TABLES if table.name not in present]


def _closed() -> NoReturn:
    raise StorageError("The warehouse was read after it had been closed.")


# The read or the write that this thread has open, by file.
_OPEN: ContextVar[Mapping[Path, Reader]] = ContextVar("open", default=MappingProxyType({}))


class Writer(Reader):
    """`changed` names each table that it may have changed, unless it has `lent` its connection to other code."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__(lambda: connection)
        self.changed, self.lent = set[str](), False

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        self.lent = True
        return self._connection

    def tuples(self, query: str, *params: object) -> Rows:
        self.changed.update(table.name for table in TABLES if table.name in query)
        return super().tuples(query, *params)

    def create_missing_tables(self) -> None:
        for table in self.missing_tables():
            self.connection.execute(table.ddl)

    def insert(self, table: Table, rows: "pl.DataFrame | Iterable[DataclassInstance]") -> None:
        """Add a frame, or dataclasses that have an attribute for each column."""
        if not isinstance(rows, pl.DataFrame):
            rows = table.frame_of(rows)
        if len(rows) > MANY_ROWS:
            use_all_cores(self._connection)
        if len(rows):
            self._connection.register("incoming", rows.to_arrow())
            self.tuples(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
            self._connection.unregister("incoming")

    def replace(self, table: Table, rows: "pl.DataFrame | Iterable[DataclassInstance]") -> None:
        self.tuples(f"DELETE FROM {table}")
        self.insert(table, rows)

    def delete(self, table: Table, column: str, values: Sequence[str]) -> None:
        self.tuples(f'DELETE FROM {table} WHERE "{column}" IN (SELECT unnest(?::VARCHAR[]))', values)


@dataclass(frozen=True)
class Warehouse:
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / "rdco.duckdb"

    @property
    def snapshot_path(self) -> Path:
        return self.folder / "snapshot.duckdb"

    @property
    def is_read_only(self) -> bool:
        return any(path.exists() and not os.access(path, os.W_OK) for path in (self.folder, self.path))

    @property
    def has_fresh_snapshot(self) -> bool:
        return self.snapshot_path.exists() and self.snapshot_path.stat().st_mtime_ns >= self.path.stat().st_mtime_ns

    def lock_path(self, name: str) -> Path:
        return self.folder / f".{name}.lock"

    def lock(self, name: str = "warehouse", *, wait: bool = True) -> AbstractContextManager[None]:
        """One of the locks in this folder. A read-only copy needs none, since `write` refuses it."""
        return nullcontext() if self.is_read_only else locked(self.lock_path(name), f"the {name}", wait=wait)

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """A read-only connection. A warehouse that was never written reads as empty tables.

        Reads within the block share the open file, which takes a tenth of the time. Nothing may write there.
        """
        if (outer := _OPEN.get().get(self.path)) and not isinstance(outer, Writer):
            with self._reporting_damage(read_only=True), ExitStack() as stack:
                inner = Reader(
                    lambda: stack.enter_context(outer.connection.cursor()).execute(f"USE {ALIAS}"), outer.cache
                )
                yield stack.enter_context(closing(inner))
            return
        with self.lock():
            if not self.path.exists():
                with closing(duckdb.connect(config=SEALED_OFF)) as connection:
                    migrations.create(connection)
                    yield Reader(lambda: connection)
                return
            with ExitStack() as stack:
                cache = self._cache()
                reader = Reader(lambda: stack.enter_context(self._connect(read_only=True)), cache)
                cache.is_current = cache.is_current or not migrations.is_outdated(reader.connection)
                if cache.is_current:
                    with self._using(reader):
                        yield reader
                    return
            with self.copied() if self.is_read_only else nullcontext(self) as upgraded:
                with upgraded.write():
                    pass
                with upgraded._connect(read_only=True) as connection:
                    yield Reader(lambda: connection)

    @contextmanager
    def copied(self) -> Iterator["Warehouse"]:
        """A temporary copy of the tables, for a long read that must not hold up the writers."""
        with tempfile.TemporaryDirectory(prefix="rdco-") as folder:
            with self.lock():
                for path in self.folder.glob(f"{self.path.name}*"):
                    if path.is_file():
                        shutil.copyfile(path, Path(folder, path.name))
            yield Warehouse(Path(folder))

    def query(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        """The rows of one query, on a connection of its own."""
        with self.read() as tables:
            return tables.tuples(sql, *params)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        """One transaction, committed if the block succeeds."""
        if self.is_read_only:
            raise StorageError(f"{self.folder} is read-only, and this command writes to it. Use a writable copy.")
        with self.lock():
            try:
                if not self.path.exists():
                    self._create()
                before = self._cache()
                with self._connect(read_only=False) as connection:
                    connection.begin()
                    if not before.is_current:
                        migrations.upgrade(connection)
                    with self._using(writer := Writer(connection)):
                        yield writer
                    connection.commit()
                if before.is_current and not writer.lent:
                    self._cache().carry_over(before, writer.changed)
            except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
                raise StorageError(
                    f"The warehouse could not be written, and keeps its last good state: {first_line(error)}"
                ) from error

    def publish_snapshot(self) -> None:
        """Copy the warehouse for notebooks. An open DuckDB file blocks every writer, even when it is read-only."""
        with self.lock():
            if self.is_read_only or not self._cache().is_current:
                with self.write():
                    pass  # Closing a writer folds any write-ahead log into the file.
            with replacing(self.snapshot_path) as scratch:
                shutil.copyfile(self.path, scratch)

    def open_snapshot(self) -> duckdb.DuckDBPyConnection:
        """A fresh snapshot. It is attached, since connecting by path would reuse any older one that is still open."""
        with self.lock():
            self.publish_snapshot()
            connection = duckdb.connect(config=SEALED_OFF | {"enable_external_access": True})
            attach(connection, self.snapshot_path, "snapshot", read_only=True)
            return connection

    def _cache(self) -> QueryCache:
        if self.path in _OPEN.get():
            raise StorageError("The warehouse cannot be written while the same thread has it open.")
        return cache_for(self.path)

    @contextmanager
    def _using(self, reader: Reader) -> Iterator[None]:
        before = _OPEN.get()
        _OPEN.set({**before, self.path: reader})
        try:
            yield
        finally:
            _OPEN.set(before)
            reader.close()

    def _create(self) -> None:
        with replacing(self.path) as scratch:
            for stale in self.folder.glob(f"{scratch.name}*"):
                stale.unlink()
            with closing(duckdb.connect(scratch, config=SEALED_OFF)) as connection:
                migrations.create(connection)
                connection.execute("CHECKPOINT")

    @contextmanager
    def _connect(self, *, read_only: bool) -> Iterator[duckdb.DuckDBPyConnection]:
        stack = ExitStack()
        try:
            connection = stack.enter_context(attached(self.path, read_only=read_only))
        except duckdb.Error as error:
            if isinstance(error, duckdb.ResourceInUseException) or "lock" in str(error).lower().split():
                raise StorageError(
                    f"Another program has {self.path} open. Close it, and read {self.snapshot_path.name} instead."
                ) from error
            if any(os.strerror(code) in str(error) for code in _SYSTEM_ERRORS):
                raise StorageError(f"{self.path} cannot be opened, and is unchanged: {first_line(error)}") from error
            raise IntegrityError(f"{self.path} cannot be opened ({first_line(error)}).") from error
        with stack, self._reporting_damage(read_only=read_only):
            yield connection

    @contextmanager
    def _reporting_damage(self, *, read_only: bool) -> Iterator[None]:
        try:
            yield
        except duckdb.CatalogException as error:
            raise IntegrityError(f"The warehouse has been altered ({first_line(error)}).") from error
        except duckdb.IOException as error:
            if read_only:
                raise IntegrityError(f"{self.path} is damaged ({first_line(error)}).") from error
            raise


def first_line(error: Exception) -> str:
    """DuckDB's message, without the class of error that it starts with."""
    return re.sub(r"^\w+ Error: ", "", str(error).strip().partition("\n")[0])
