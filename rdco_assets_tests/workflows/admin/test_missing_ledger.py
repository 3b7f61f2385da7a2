"""A workspace in git, which keeps neither the warehouse nor the key."""

import json
import shutil
import subprocess
from zipfile import ZipFile

import pytest

from rdco_assets.holdout.ledger.marker import MARKER_NAME
from rdco_assets_tests import direct
from rdco_assets_tests.support import CHECKOUT, SEAL_DATE, User


def git(user, *arguments):
    command = ["git", "-c", "user.name=Owner", "-c", "user.email=owner@example.com", *map(str, arguments)]
    return subprocess.run(command, cwd=user.root, check=True, capture_output=True, text=True).stdout


def commit(user):
    git(user, "init")
    git(user, "add", "-A")
    git(user, "commit", "-m", "Work")


@pytest.fixture
def bars(imported_original):
    return imported_original.root.parent / "bars.parquet"


@pytest.fixture
def clone(swept, tmp_path):
    commit(swept)
    git(swept, "clone", ".", tmp_path / "clone")
    return User(tmp_path / "clone")


def test_a_clone_says_what_is_missing_and_starts_no_count(clone, bars):
    message = clone.refused("status")
    for words in ("ledger is missing", f"through {SEAL_DATE}", "`rdco restore FILE .`", "`rdco ledger start-afresh`"):
        assert words in message
    commands = [["import", bars], ["seal", "--yes"], ["run"], ["ledger", "declare", 1, "--yes"], ["ledger", "verify"]]
    for command in [*commands, ["ledger", "export"], ["sql", "FROM ledger"], ["halt"], ["status"]]:
        assert clone.refused(*command) == message
    assert git(clone, "status", "--porcelain") == ""


def test_a_clean_is_noticed_even_if_the_only_commit_came_straight_after_init(tmp_path):
    user = User(tmp_path / "new")
    user.run("init", user.root)
    commit(user)
    user.run("ledger", "declare", 5, "--yes")
    git(user, "clean", "-xdf")
    assert "ledger is missing" in user.refused("status")


def test_a_backup_is_restored_in_place_and_newer_edits_stay(swept, tmp_path):
    before = swept.status()
    swept.run("backup", tmp_path / "backup.zip")
    swept.add_strategy("newer", "# A draft")
    swept.configure(more="# Edited")
    commit(swept)
    git(swept, "clean", "-xdf")
    swept.run("restore", tmp_path / "backup.zip", swept.root)
    assert (swept.status(), git(swept, "status", "--porcelain")) == (before, "")
    assert [path.stat().st_mode & 0o777 for path in (swept.root / ".rdco", swept.root / ".rdco/key")] == [0o700, 0o600]
    assert direct.submit(swept, direct.survivors(swept)[0]) == "PASS"
    assert git(swept, "status", "--porcelain") == "", "Everyday work changes the marker."


def test_another_workspaces_backup_is_not_restored_in_place(clone):
    assert "another ledger" in clone.refused("restore", CHECKOUT / "rdco_assets_tests/formats/1.zip", clone.root)
    assert "ledger is missing" in clone.refused("status")


def test_starting_afresh_is_deliberate_and_on_record(swept, clone, bars):
    assert "never started again" in swept.refused("ledger", "start-afresh", "--yes")
    assert "--yes" in clone.refused("ledger", "start-afresh")
    clone.run("ledger", "start-afresh", "--yes")
    assert clone.events("started_afresh")[0]["first_row"] == swept.state.history.rows[0].hash
    direct.import_file(clone, bars)
    direct.seal(clone, SEAL_DATE)
    assert direct.blocks(clone) == [("B1", "SEALED")]
    assert "started afresh" in clone.status()["notes"][-1]


def test_recording_the_loss_burns_the_dates_that_were_sealed(clone, bars):
    clone.run("ledger", "recover", "--yes")
    direct.import_file(clone, bars)
    direct.seal(clone, SEAL_DATE)
    assert direct.blocks(clone) == [("B1", "RETIRED")]


def test_a_marker_with_a_merge_conflict_is_rewritten_or_still_heeded(swept, clone):
    sound = (swept.root / MARKER_NAME).read_text()
    for user in (swept, clone):
        (user.root / MARKER_NAME).write_text(f"<<<<<<< HEAD\n{sound}")
    swept.run("status")
    assert (swept.root / MARKER_NAME).read_text() == sound
    assert "ledger is missing" in clone.refused("status")


def test_a_workspace_of_format_1_gains_the_marker_from_any_command(tmp_path):
    with ZipFile(CHECKOUT / "rdco_assets_tests/formats/1.zip") as archive:
        archive.extractall(tmp_path)
    user = User(tmp_path)
    assert user.run("status").err == ""
    marker = json.loads((tmp_path / MARKER_NAME).read_text())
    assert [(marker["sealed_at"],)] == user.sql("""SELECT max("at") FROM ledger WHERE kind = 'block_sealed'""")


def test_the_checkout_has_no_marker_until_it_has_a_ledger(tmp_path):
    for name in ("rdco.toml", ".gitignore"):
        shutil.copy(CHECKOUT / name, tmp_path)
    commit(user := User(tmp_path))
    user.run("status")
    assert git(user, "status", "--porcelain") == ""
    user.run("ledger", "declare", 1, "--yes")
    assert git(user, "status", "--porcelain") == f"?? {MARKER_NAME}\n"
