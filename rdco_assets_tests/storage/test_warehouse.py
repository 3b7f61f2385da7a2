import errno
import os
import resource
import subprocess
import sys

import duckdb
import pytest

from rdco_assets.core.errors import StorageError
from rdco_assets.storage import connections, migrations
from rdco_assets.storage.files import replacing, write_whole
from rdco_assets.storage.warehouse import Warehouse


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(tmp_path)
    add_note(warehouse)
    return warehouse


def add_note(warehouse):
    with warehouse.write() as tables:
        tables.connection.execute("INSERT INTO plan_notes VALUES ('a', true, 'b')")


def read(warehouse, query="SELECT count(*) FROM plan_notes"):
    with warehouse.read() as tables:
        return tables.tuples(query)


def test_an_engine_that_wrote_to_a_large_file_is_not_kept(warehouse, monkeypatch):
    monkeypatch.setattr(connections, "LARGE_FILE_BYTES", 0)
    add_note(warehouse)
    assert not connections._idle_engines(warehouse.path)
    assert read(warehouse) == [(2,)]
    assert connections._idle_engines(warehouse.path)


def test_only_a_large_file_is_read_on_all_cores(warehouse, monkeypatch):
    def threads(connection):
        return connection.execute("SELECT current_setting('threads')").fetchone()[0]

    with warehouse.read() as tables:
        assert threads(tables.connection) == 1
    monkeypatch.setattr(connections, "LARGE_FILE_BYTES", 0)
    with warehouse.read() as tables:
        assert threads(tables.connection) == threads(duckdb.connect())


def test_a_reader_of_the_snapshot_blocks_no_writer(warehouse):
    warehouse.publish_snapshot()
    with duckdb.connect(warehouse.snapshot_path, read_only=True) as notebook:
        add_note(warehouse)
        warehouse.publish_snapshot()
        assert notebook.sql("SELECT count(*) FROM plan_notes").fetchall() == [(1,)]
    assert read(warehouse) == [(2,)]


@pytest.mark.parametrize(("read_only", "use"), [(True, add_note), (False, add_note), (False, read)])
def test_a_notebook_that_opens_the_warehouse_itself_is_pointed_to_the_snapshot(warehouse, read_only, use):
    with duckdb.connect(warehouse.path, read_only=read_only), pytest.raises(StorageError, match=r"snapshot\.duckdb"):
        use(warehouse)
    assert read(warehouse) == [(1,)]


def test_a_commit_stands_if_only_its_log_has_room_and_reaches_the_next_snapshot(warehouse):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
    try:
        add_note(warehouse)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert warehouse.path.with_suffix(".duckdb.wal").exists()
    assert read(warehouse) == [(2,)]
    with warehouse.open_snapshot() as notebook:
        assert notebook.sql("SELECT count(*) FROM plan_notes").fetchall() == [(2,)]


def test_an_older_schema_is_upgraded_and_a_newer_one_refused(warehouse, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*migrations.STEPS, lambda c: c.execute("CREATE TABLE later AS SELECT 7")])
        assert read(warehouse, "FROM later") == [(7,)]
    with pytest.raises(StorageError, match="Upgrade rdco"):
        read(warehouse)


def test_no_room_to_open_the_warehouse_is_not_called_damage(warehouse, monkeypatch):
    def attach(*arguments, **options):
        raise duckdb.IOException(f"Could not write file: {os.strerror(errno.ENOSPC)}")

    monkeypatch.setattr(connections, "attach", attach)
    with pytest.raises(StorageError, match="unchanged"):
        add_note(warehouse)


def test_a_file_that_is_written_in_part_leaves_the_old_one(tmp_path):
    def write_part():
        with replacing(tmp_path / "file") as scratch:
            scratch.write_text("ne")
            raise OSError(errno.ENOSPC, "No space")

    write_whole(tmp_path / "file", b"old")
    with pytest.raises(StorageError, match="No space"):
        write_part()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_read_sees_the_file_as_it_is_now_and_leaves_it_free(warehouse, tmp_path):
    older = warehouse.path.read_bytes()
    add_note(warehouse)
    assert read(warehouse) == [(2,)]
    warehouse.path.write_bytes(older)
    with warehouse.read():
        assert read(warehouse) == [(1,)]
    writer = f"import duckdb; duckdb.connect({str(warehouse.path)!r}).execute('DELETE FROM plan_notes')"
    subprocess.run([sys.executable, "-c", writer], check=True)
    assert read(warehouse) == [(0,)]
