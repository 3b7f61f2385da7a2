import json
import shutil
import subprocess
import sys
from datetime import date

import polars as pl
import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import CHECKOUT, planted_rows, write_bars

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_dagster")]

VERIFIER = CHECKOUT / "rdco_assets_tests" / "holdout" / "ledger" / "verify_export.py"
DEBIT = "(SELECT seq FROM ledger WHERE kind = 'query_debited')"


@pytest.fixture(scope="module")
def queried_original(swept_original, tmp_path_factory):
    user = copy_of(swept_original, tmp_path_factory.mktemp("queried"))
    shutil.copytree(user.root / "warehouse", user.root / "older", ignore=shutil.ignore_patterns("dagster"))
    direct.submit(user, direct.survivors(user)[0])
    return user


@pytest.fixture
def queried(queried_original, tmp_path):
    """`swept`, after one PASS, with N at 9. The folder `older` is its warehouse from before the query."""
    return copy_of(queried_original, tmp_path)


def sql(statement):
    return lambda user: direct.tamper(user, statement)


def delete(*names):
    return lambda user: [(user.root / name).unlink() for name in names]


def overwrite(name, text):
    return lambda user: (user.root / name).write_text(text)


def flip(shelf):
    return lambda user: direct.flip_a_byte(direct.vault_file(user, shelf))


def restore_older(user):
    shutil.rmtree(user.root / "warehouse")
    shutil.copytree(user.root / "older", user.root / "warehouse")


# What is done, what it is called, and whether it stops even a command that reads no bars.
DAMAGE = {
    "edited": (sql("UPDATE ledger SET body = replace(body, '1260', '1261') WHERE seq = 3"), "row 3 was edited", True),
    "removed": (sql("DELETE FROM ledger WHERE seq = 4"), "row 4 was removed", True),
    "reordered": (sql("UPDATE ledger SET seq = 9 - seq WHERE seq IN (4, 5)"), "row 4 is out of order", True),
    "repeated": (sql("INSERT INTO ledger FROM ledger WHERE seq = 4"), "a repeated row", True),
    "truncated": (sql(f"DELETE FROM ledger WHERE seq >= {DEBIT}"), "its tail was cut", True),
    "older warehouse": (restore_older, "an older warehouse was restored", True),
    "no warehouse": (delete("warehouse/rdco.duckdb"), "the warehouse is missing", True),
    "garbled warehouse": (overwrite("warehouse/rdco.duckdb", "x" * 20_000), "cannot be opened", True),
    "no checkpoint": (delete(".rdco/anchor.json"), "anchor.json is missing", True),
    "no key": (delete(".rdco/key"), "key is missing", True),
    "wrong key": (overwrite(".rdco/key", "ab" * 32), "key is the wrong one", True),
    "garbled key": (overwrite(".rdco/key", "é"), "not 64 hexadecimal digits", True),
    "altered block": (flip("block"), "Block B1: The vault file", False),
    "altered scores": (flip("score"), "The scores of query 1", False),
    "altered series": (flip("series"), "The series", False),
    "altered dates": (sql("UPDATE landed_dates SET dates = dates[2:]"), "`landed_dates` were altered", False),
    "dropped table": (sql("DROP TABLE landed_bars"), "`landed_bars` is missing", False),
}


@pytest.mark.parametrize(("damage", "name", "stops_everything"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_named_and_recovery_keeps_n_and_burns_the_block(queried, damage, name, stops_everything):
    damage(queried)
    assert name in queried.refused("ledger", "verify")
    if stops_everything:
        for command in (["run"], ["holdout", "submit", "t00000", "--yes"], ["ledger", "declare", 1, "--yes"]):
            assert name in queried.refused(*command)
    assert "--yes" in queried.refused("ledger", "recover")
    queried.run("ledger", "recover", "--yes")
    queried.run("ledger", "verify")
    [loss] = queried.events("recovered")
    assert name in " ".join(loss["faults"])
    assert queried.status()["trials"] == 9

    if not direct.state(queried).blocks:
        direct.seal(queried, "2012-06-29")
    assert direct.blocks(queried) == [("B1", "RETIRED")]


def test_after_the_key_is_lost_the_calendar_brings_a_fresh_block(queried, imported_original):
    delete(".rdco/key")(queried)
    queried.run("ledger", "recover", "--yes")
    direct.import_file(queried, imported_original.root.parent / "bars.parquet")
    direct.advance(queried, "2016-12-30")
    assert direct.blocks(queried) == [("B1", "TRAIN"), ("B2", "SEALED")]


def test_putting_the_key_back_mends_it(queried):
    key = queried.root / ".rdco" / "key"
    away = key.rename(queried.root / "away")
    queried.refused("status")
    away.rename(key)
    assert "The ledger is sound" in queried.run("ledger", "verify").out
    assert "nothing to recover" in queried.refused("ledger", "recover", "--yes")


def test_an_altered_block_is_not_charged_for(swept):
    best = direct.survivors(swept)[0]
    direct.flip_a_byte(direct.vault_file(swept, "block"))
    assert "altered" in swept.refused("holdout", "submit", best, "--yes")
    assert swept.events("submitted") == []


def test_deleting_the_checkpoint_with_the_warehouse_does_not_make_a_fresh_holdout(queried):
    delete(".rdco/anchor.json", "warehouse/rdco.duckdb")(queried)
    assert "both missing" in queried.refused("seal", "--yes")
    queried.run("ledger", "recover", "--yes")
    direct.seal(queried, "2012-06-29")
    assert direct.blocks(queried) == [("B1", "RETIRED")]


def test_removing_a_fail_does_not_lift_it(doomed):
    best = direct.survivors(doomed)[0]
    assert direct.submit(doomed, best) == "FAIL"
    direct.tamper(doomed, "DELETE FROM ledger WHERE kind = 'query_answered'")
    doomed.run("ledger", "recover", "--yes")
    direct.run(doomed)
    assert "a FAIL is permanent" in doomed.refused("holdout", "submit", best, "--yes")
    archive = doomed.root / "warehouse" / "recovered" / doomed.events("recovered")[0]["archive"]
    assert "query_debited" in (archive / "ledger.jsonl").read_text()


def test_removing_a_look_does_not_make_its_dates_unseen_even_after_a_second_loss(sealed):
    direct.advance(sealed, "2013-12-31")
    direct.view(sealed, "--block", "B2")
    for kind in ("viewed", "recovered"):
        direct.tamper(sealed, f"DELETE FROM ledger WHERE kind = '{kind}'")
        sealed.run("ledger", "recover", "--yes")
    direct.advance(sealed, "2016-12-30")
    assert direct.blocks(sealed) == [("B1", "TRAIN"), ("B2", "RETIRED")]


def test_the_queue_and_a_pass_outlive_a_loss(queried):
    passed, waiting = direct.survivors(queried)[:2]
    direct.enqueue(queried, waiting)
    flip("block")(queried)
    queried.run("ledger", "recover", "--yes")
    assert direct.view(queried, "--block", "B1").out.count("\n") == 1 + 1260
    direct.run(queried, "2016-12-30")
    answers = {key: query.answer.block_id for key, query in direct.state(queried).queries.items()}
    assert answers == {passed: "B1", waiting: "B2"}


def test_no_reseal_is_made_until_the_lost_history_is_back(sealed, tmp_path):
    delete(".rdco/key")(sealed)
    sealed.run("ledger", "recover", "--yes")
    recent = planted_rows(0.0, 1).filter(pl.col("date") > date(2012, 6, 25))
    direct.import_file(sealed, write_bars(tmp_path / "recent.parquet", SYN=recent, IDX=recent))
    train_end = direct.state(sealed).train_end
    direct.advance(sealed, "2013-12-31")
    assert direct.state(sealed).train_end == train_end


def test_declared_trials_raise_n_and_the_bar(swept):
    [(before,)] = swept.sql("SELECT max(dsr) FROM gate_results")
    assert swept.attempt("ledger", "declare", 0, "--yes").code == 2
    assert "--yes" in swept.refused("ledger", "declare", 5000)
    swept.run("ledger", "declare", 5000, "--note", "a notebook", "--yes")
    direct.run(swept)
    assert swept.sql("SELECT DISTINCT n FROM dsr_gate") == [(5008,)]
    assert swept.sql("SELECT max(dsr) FROM gate_results")[0][0] < before


def test_a_block_and_a_query_are_recorded_in_full(queried):
    [block], [debit], [answer] = map(queried.events, ("block_sealed", "query_debited", "query_answered"))
    assert (block["block_id"], block["sealed_through"], block["bars"]) == ("B1", "2012-06-29", 1260)
    assert queried.sql("SELECT start::VARCHAR, content_hash FROM holdout_blocks") == [
        (block["start"], block["snapshot"]["content_hash"])
    ]
    assert (debit["query_number"], debit["remaining_budget"], debit["cumulative_n"]) == (1, 4, 9)
    assert (list(debit["params"]), debit["bar"], debit["adaptive"]) == (["lookback"], block["bar"], False)
    assert (answer["verdict"], answer["disposition"], answer["not_for_ranking"]) == ("PASS", "DEPLOYABLE", True)
    assert answer["candidate_id"] == debit["candidate_id"]


def test_an_export_is_checked_by_the_standard_library_alone(queried, tmp_path):
    def check(lines):
        (tmp_path / "export.jsonl").write_text("\n".join(lines))
        command = [sys.executable, "-I", "-S", VERIFIER, tmp_path / "export.jsonl", queried.root / ".rdco/anchor.json"]
        return subprocess.run(command, capture_output=True, text=True)

    queried.run("ledger", "declare", 1, "--note", "naïve\n\u2028", "--yes")
    direct.advance(queried, "2016-12-30")
    lines = queried.run("ledger", "export").out.splitlines()
    assert json.loads(lines[-1])["kind"] == "scores_opened"
    assert check(lines).stdout == f"{len(lines)} rows, N = 10, head {queried.state.history.head}\n"
    assert "does not match its hash" in check([line.replace("PASS", "FAIL") for line in lines]).stderr
    assert "Row 2 does not follow" in check([lines[0], *lines[2:]]).stderr
    assert "Row 1 does not follow" in check(lines[::-1]).stderr
    assert "lacks the row in its checkpoint" in check(lines[:-1]).stderr
