"""A file that stays attached between reads."""

import os
import subprocess
import sys
from unittest import mock

import duckdb
import pytest

from rdco_assets.core.errors import StorageError
from rdco_assets.storage import connections
from rdco_assets.storage.tables import PLAN_NOTES
from rdco_assets.storage.warehouse import Warehouse

OPEN = "import duckdb, os, sys; connection = duckdb.connect(sys.argv[1]); "
UPDATE = "UPDATE plan_notes SET detail = 'c'"


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(tmp_path)
    with warehouse.write() as tables:
        tables.insert(PLAN_NOTES, PLAN_NOTES.frame([("a", True, "b")]))
    with connections.kept_open(warehouse.path):
        assert detail(warehouse) == "b"
        yield warehouse


def detail(warehouse):
    with warehouse.read() as tables:
        return tables.frame("SELECT detail FROM plan_notes").item()


def test_reads_share_an_attachment_until_a_write(warehouse):
    with mock.patch.object(connections, "attach", wraps=connections.attach) as attach:
        assert (detail(warehouse), attach.call_count) == ("b", 0)
        with warehouse.write() as tables:
            tables.tuples(UPDATE)
        assert (detail(warehouse), detail(warehouse), attach.call_count) == ("c", "c", 2)


@pytest.mark.parametrize("ending", ["connection.close()", "os._exit(0)"], ids=["closed", "left in the log"])
def test_another_process_can_write_between_reads_and_is_seen(warehouse, ending):
    before = warehouse.path.stat()
    subprocess.run(
        [sys.executable, "-c", f"{OPEN}connection.execute({UPDATE!r}); {ending}", warehouse.path], check=True
    )
    os.utime(warehouse.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert detail(warehouse) == "c"


def test_no_other_program_can_write_during_a_read(warehouse):
    with warehouse.read() as tables:
        tables.frame("FROM plan_notes")
        other = subprocess.run([sys.executable, "-c", OPEN, warehouse.path], capture_output=True, check=False)
    assert b"lock" in other.stderr


def test_a_program_that_has_it_open_for_writing_is_named(warehouse):
    command = [sys.executable, "-c", f"{OPEN}print(flush=True); sys.stdin.read()", warehouse.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(StorageError, match="Another program"):
            detail(warehouse)
    assert detail(warehouse) == "b"


def test_after_the_block_this_process_can_open_the_file_itself(tmp_path):
    warehouse = Warehouse(tmp_path)
    with warehouse.write() as tables:
        tables.insert(PLAN_NOTES, PLAN_NOTES.frame([("a", True, "b")]))
    with connections.kept_open(warehouse.path):
        detail(warehouse)
    with duckdb.connect(warehouse.path) as connection:
        connection.execute(UPDATE)
    assert detail(warehouse) == "c"


def test_a_write_follows_two_reads_that_overlapped(warehouse):
    with connections.attached(warehouse.path, read_only=True), connections.attached(warehouse.path, read_only=True):
        pass
    with warehouse.write() as tables:
        tables.tuples(UPDATE)
    assert detail(warehouse) == "c"
