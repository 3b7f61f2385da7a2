"""Commands in an ASCII locale, on a read-only copy, and on input that is nested deeply."""

import json
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.storage import now
from rdco_assets.holdout.ledger.trials import TrialsDeclared
from rdco_assets.storage.chain import next_entry
from rdco_assets.storage.tables import LEDGER
from rdco_assets_tests.support import CHECKOUT, TREND, User

ASCII = ("env", "LC_ALL=C", "PYTHONUTF8=0", "PYTHONCOERCECLOCALE=0")
# Root ignores a file's permissions only by these capabilities.
UNPRIVILEGED = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ()


@pytest.fixture
def format_1(tmp_path):
    with ZipFile(CHECKOUT / "rdco_assets_tests/formats/1.zip") as archive:
        archive.extractall(tmp_path / "old")
    return User(tmp_path / "old")


def store_unchecked(user, kind, **fields):
    """Appends a row with a sound hash, as format 1 would whatever its body."""
    entry = next_entry(user.state.history.rows[-1], now(), kind, json.dumps(fields))
    with user.workspace.warehouse.write() as tables:
        tables.insert(LEDGER, [entry])


@pytest.mark.slow
def test_a_strategy_with_an_accent_is_swept_in_an_ascii_locale(sealed):
    sealed.add_strategy("größe", TREND.replace("name='trend'", "name='größe'"))
    sealed.configure(strategies=["größe"])
    for command in (["run"], ["status"], ["sql", "SELECT DISTINCT strategy FROM trials WHERE strategy = 'größe'"]):
        result = sealed.in_a_process(*command, through=ASCII)
        assert (result.code, r"gr\xf6\xdfe" in result.out, result.out.isascii()) == (0, True, True), result.err
    assert sealed.sql("SELECT status, count(*) FROM sweep_results GROUP BY 1") == [("ok", 8)]


def test_a_note_that_is_typed_in_an_ascii_locale_is_stored_as_it_was_meant(sealed):
    assert sealed.in_a_process("ledger", "declare", 5, "--note", "Zürich", "--yes", through=ASCII).code == 0
    assert (sealed.events("trials_declared")[0]["note"], sealed.status()["trials"]) == ("Zürich", 5)


def test_bytes_that_are_not_text_are_escaped_or_refused(sealed, imported_original, tmp_path):
    typed = "Z\udcfcrich"
    sealed.run("holdout", "view", "--reason", typed, "--owner", typed, "--yes")
    assert sealed.events("viewed")[0]["reason"] == r"Z\xfcrich"
    path = shutil.copy(imported_original.root.parent / "bars.parquet", tmp_path / f"{typed}.parquet")
    assert r"Z\udcfcrich.parquet' is not valid text" in sealed.refused("import", path)
    assert sealed.run("sql", f"SELECT '{typed}' AS typed").out == "typed\nZ\\xfcrich\n"
    sealed.refused("explain", typed)
    sealed.run("ledger", "verify")


def test_text_that_format_1_stored_undecoded_is_read_with_no_loss(format_1, inbox):
    mangled, before = "Z\udcc3\udcbcrich", format_1.status()
    store_unchecked(format_1, "trials_declared", count=5, note=mangled, principal="", cumulative_n=before["trials"] + 5)
    store_unchecked(format_1, "restored", backup=mangled, principal="")
    assert format_1.status() == before | {"trials": before["trials"] + 5, "next_step": format_1.status()["next_step"]}
    format_1.run("ledger", "verify")
    format_1.run("halt")
    assert any("restored from Zürich" in alert for alert in inbox.received)


def test_any_other_unreadable_row_is_named_and_recovered_from(swept):
    store_unchecked(swept, "trials_declared", count=None)
    assert "cannot be read" in swept.refused("status")
    swept.run("ledger", "recover", "--yes")
    assert swept.status()["trials"] == 8


@pytest.mark.parametrize("count", [None, float("nan"), 10**5000], ids=["none", "nan", "vast"])
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_ledger_refuses_a_row_that_it_could_not_read_back(imported, count):
    before = imported.state.history
    with pytest.raises(RefusedError, match="could not be read back"):
        imported.state.record(TrialsDeclared.model_construct(count=count, note="", principal="", cumulative_n=1))
    assert imported.state.history == before


@pytest.mark.parametrize("depth", [300, 5000])
@pytest.mark.parametrize("nest", [lambda n: f"[{'a.' * n}a]", lambda n: f"a = {'{a = ' * n}1{'}' * n}"])
def test_a_deeply_nested_configuration_is_named(tmp_path, nest, depth):
    (tmp_path / "rdco.toml").write_text(nest(depth))
    message = User(tmp_path).refused("status")
    assert message.startswith("Error: rdco.toml: its tables or lists are nested too deeply.")


@pytest.mark.parametrize("depth", [600, 800, 100_000])
def test_a_deeply_nested_price_file_is_named(tmp_path, depth):
    rows = f'[{{"date": "2020-01-02", "close": 1}}, {{"date": "2020-01-03", "close": {"[" * depth}1{"]" * depth}}}]'
    (tmp_path / "SPY.json").write_text(rows)
    assert "SPY.json is nested too deeply" in User(tmp_path).refused("convert", tmp_path / "SPY.json")


@pytest.mark.slow
@pytest.mark.parametrize("original", ["swept", "format_1"])
def test_a_read_only_copy_can_be_read_and_refuses_a_change(request, original, tmp_path):
    user = request.getfixturevalue(original)
    copy = User(Path(shutil.copytree(user.root, tmp_path / "copy")))
    for path in [copy.root, *copy.root.rglob("*")]:
        path.chmod(path.stat().st_mode & ~0o222)
    before = copy.files()
    for command in (["status"], ["sql", "SELECT count(*) FROM ledger"], ["ledger", "verify"]):
        assert copy.in_a_process(*command, through=UNPRIVILEGED) == user.run(*command)
    refusal = copy.in_a_process("ledger", "declare", 1, "--yes", through=UNPRIVILEGED)
    assert (refusal.code, "is read-only" in refusal.err, copy.files()) == (1, True, before)
