import os
import subprocess
import sys
from datetime import date
from unittest import mock

import duckdb
import pytest

from rdco_assets.core.errors import IntegrityError, StorageError
from rdco_assets.storage import warehouse as module
from rdco_assets.storage.tables import PLAN_NOTES, TRIALS
from rdco_assets.storage.warehouse import Warehouse

DETAIL = "SELECT detail FROM plan_notes"


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(tmp_path)
    with warehouse.write() as tables:
        tables.connection.execute("INSERT INTO plan_notes VALUES ('a', true, 'b')")
    assert warehouse.query(DETAIL) == [("b",)]
    return warehouse


def test_a_repeated_query_does_not_open_the_file(warehouse):
    with mock.patch.object(module, "attached") as attached:
        assert warehouse.query(DETAIL) == [("b",)]
    attached.assert_not_called()


@pytest.mark.parametrize("ending", ["connection.close()", "os._exit(0)"], ids=["closed", "left in the log"])
def test_another_process_s_write_is_seen_even_if_the_file_keeps_its_time(warehouse, ending):
    before = warehouse.path.stat()
    script = f"""
import duckdb, os, sys
connection = duckdb.connect(sys.argv[1])
connection.execute("UPDATE plan_notes SET detail = 'c'")
{ending}"""
    subprocess.run([sys.executable, "-c", script, warehouse.path], check=True)
    os.utime(warehouse.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert warehouse.query(DETAIL) == [("c",)]


def test_a_writer_reads_what_it_has_just_written(warehouse):
    with warehouse.write() as tables:
        assert tables.tuples(DETAIL) == [("b",)]
        tables.connection.execute("UPDATE plan_notes SET detail = 'c'")
        assert tables.tuples(DETAIL) == [("c",)]
    assert warehouse.query(DETAIL) == [("c",)]


def test_a_write_forgets_only_the_queries_of_its_tables(warehouse):
    other = "SELECT count(*) FROM trials"
    assert warehouse.query(other) == [(0,)]
    for write, left in (
        (lambda tables: tables.insert(PLAN_NOTES, PLAN_NOTES.frame([("c", True, "d")])), ["b", "d"]),
        (lambda tables: tables.delete(PLAN_NOTES, "subject", ["a"]), ["d"]),
        (lambda tables: tables.tuples("UPDATE plan_notes SET detail = 'e'"), ["e"]),
        (lambda tables: tables.replace(PLAN_NOTES, []), []),
    ):
        with warehouse.write() as tables:
            write(tables)
        with mock.patch.object(module, "attached") as attached:
            assert warehouse.query(other) == [(0,)]
        attached.assert_not_called()
        assert [detail for (detail,) in warehouse.query(DETAIL)] == left


def test_a_write_after_another_program_s_keeps_nothing(warehouse):
    with duckdb.connect(warehouse.path) as connection:
        connection.execute("UPDATE plan_notes SET detail = 'c'")
    with warehouse.write() as tables:
        tables.replace(TRIALS, [])
    assert warehouse.query(DETAIL) == [("c",)]


@pytest.mark.parametrize(("outer", "inner"), [("read", "write"), ("write", "read"), ("write", "write")])
def test_a_write_never_overlaps_a_read_that_the_cache_could_answer(warehouse, outer, inner):
    with getattr(warehouse, outer)(), pytest.raises(StorageError, match="same thread"), getattr(warehouse, inner)():
        pass


def test_a_reader_is_of_no_use_after_its_block(warehouse):
    with warehouse.read() as outer, warehouse.read() as inner:
        pass
    for reader in (outer, inner):
        with pytest.raises(StorageError, match="closed"):
            reader.tuples(DETAIL)


def test_damage_past_the_headers_is_reported(warehouse):
    with warehouse.path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(bytes(warehouse.path.stat().st_size - file.tell()))
    with pytest.raises(IntegrityError):
        warehouse.query(DETAIL)


def test_parameters_that_compare_equal_are_told_apart(warehouse):
    found = [warehouse.query("SELECT ?::VARCHAR", value) for value in (1, 1.0, True, "2020-01-02", date(2020, 1, 3))]
    assert found == [[("1",)], [("1.0",)], [("true",)], [("2020-01-02",)], [("2020-01-03",)]]


def test_one_reader_s_edit_does_not_reach_the_next(warehouse):
    warehouse.query(DETAIL).clear()
    warehouse.query("SELECT [1, 2]")[0][0].clear()
    assert (warehouse.query(DETAIL), warehouse.query("SELECT [1, 2]")) == ([("b",)], [([1, 2],)])
