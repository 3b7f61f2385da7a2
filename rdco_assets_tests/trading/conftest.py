from pathlib import Path

import duckdb
import pytest


@pytest.fixture(autouse=True)
def _warehouse_kept_open(tmp_path, monkeypatch):
    """A trading day makes some forty connections, and opening the file for each is half of its cost.

    Here they are connections to one open database. Each still has a transaction of its own.
    """
    connect, opened = duckdb.connect, []

    def reconnect(database=":memory:", read_only=False, **options):
        if Path(database) != tmp_path / "workspace" / "warehouse" / "rdco.duckdb":
            return connect(database, read_only=read_only, **options)
        if not opened:
            opened.append(connect(database, **options))
        return opened[0].cursor()

    monkeypatch.setattr(duckdb, "connect", reconnect)
    yield
    for database in opened:
        database.close()
