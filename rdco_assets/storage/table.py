"""How a table is declared. One declaration gives its DDL, its frames' schema and its documentation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

TEXT, WHOLE, NUMBER, FLAG, DAY = "VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "DATE"

_FRAME_TYPES: dict[str, pl.DataType] = {
    "VARCHAR": pl.String(),
    "BIGINT": pl.Int64(),
    "DOUBLE": pl.Float64(),
    "BOOLEAN": pl.Boolean(),
    "DATE": pl.Date(),
    "DOUBLE[]": pl.List(pl.Float64),
    "VARCHAR[]": pl.List(pl.String),
    "DATE[]": pl.List(pl.Date),
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]

    def __str__(self) -> str:
        return self.name

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({column.name: _FRAME_TYPES[column.type] for column in self.columns})

    @property
    def ddl(self) -> str:
        columns = ", ".join(f'"{column.name}" {column.type}' for column in self.columns)
        return f"CREATE TABLE {self.name} ({columns})"

    def frame(self, rows: Iterable[Sequence[object]]) -> pl.DataFrame:
        """Rows whose values are in the order of the columns."""
        return pl.DataFrame(list(rows), self.schema, orient="row")

    def frame_of(self, rows: Iterable[object]) -> pl.DataFrame:
        """Rows that have an attribute for each column."""
        records, schema = list(rows), self.schema
        return pl.DataFrame({name: [getattr(record, name) for record in records] for name in schema}, schema)


def table(name: str, description: str, /, **columns: tuple[str, str]) -> Table:
    """Declare a table, each column as `name=(type, description)`."""
    return Table(name, description, tuple(Column(column, *spec) for column, spec in columns.items()))
