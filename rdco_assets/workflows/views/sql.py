"""`rdco sql`: reading the warehouse."""

from dataclasses import dataclass
from typing import Any

import duckdb

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.text import sound_text
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    values: list[tuple[Any, ...]]


def run_query(workspace: Workspace, query: str) -> Rows:
    """One statement, on a read-only connection that can reach no other file. However slow, it holds no lock."""
    workspace.warehouse.query("SELECT 1")  # Damage is reported of the warehouse itself, and not of its copy.
    workspace.stores.check_not_missing()
    query = sound_text(query)
    with workspace.warehouse.copied() as copy, copy.read() as tables:
        try:
            statements = tables.connection.extract_statements(query)
            if len(statements) != 1 or statements[0].type.name not in ("SELECT", "EXPLAIN"):
                raise RefusedError("`rdco sql` runs one query that only reads. `SHOW TABLES` lists the tables.")
            cursor = tables.connection.execute(query)
            return Rows([column[0] for column in cursor.description], cursor.fetchall())
        except duckdb.Error as error:
            message = " ".join(str(error).partition("\nLINE ")[0].split())
            raise RefusedError(f"The query failed. {message.split(' Error: ', 1)[-1]}") from error
