import io
import json
import shutil
from datetime import date

import polars as pl
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.workflows.holdout import viewing
from rdco_assets.workflows.holdout.asset_checks import exceptions_signed_off
from rdco_assets_tests import direct
from rdco_assets_tests.support import SEAL_DATE, User, planted_rows, write_bars

LOOK = ("holdout", "view", "--reason", "a bad tick", "--owner", "owner")
MARCH = ("--start", "2010-03-01", "--end", "2010-03-31")


@pytest.fixture
def lenient(imported):
    imported.configure(more='[holdout]\non_view = "exception"')
    direct.seal(imported, SEAL_DATE)
    return imported


def closes(result):
    return pl.read_csv(io.StringIO(result.out))["close"].to_list()


def in_march(rows):
    return rows.filter(pl.col("date").is_between(date(2010, 3, 1), date(2010, 3, 31)))["close"].to_list()


def test_a_look_shows_the_bars_and_burns_the_block(swept):
    best = direct.survivors(swept)[0]
    assert closes(direct.view(swept, "--symbol", "syn", *MARCH)) == pytest.approx(in_march(planted_rows(1.5, 0)))
    assert swept.sql("SELECT state FROM holdout_blocks") == [("RETIRED",)]
    assert direct.submit(swept, best) == "QUEUED"
    assert "No block is sealed now" in swept.refused(*LOOK, "--yes")
    assert "costs nothing" in direct.view(swept, "--block", "b1").err


def test_a_look_at_a_symbol_imported_after_the_seal_shows_its_bars(sealed, tmp_path):
    rows = planted_rows(0.0, 5)
    direct.import_file(sealed, write_bars(tmp_path / "late.parquet", LATE=rows))
    assert closes(direct.view(sealed, "--symbol", "LATE", *MARCH)) == pytest.approx(in_march(rows))


def test_a_look_that_cannot_be_given_costs_nothing(sealed, tmp_path):
    direct.import_file(sealed, write_bars(tmp_path / "old.parquet", OLD=planted_rows(0.0, 5)[:500]))
    ledger = sealed.sql("FROM ledger")
    assert "--yes" in sealed.refused(*LOOK)
    assert "--reason" in sealed.refused("holdout", "view", "--reason", " ", "--owner", "owner", "--yes")
    assert "hold no bar" in sealed.refused(*LOOK, "--start", "2013-01-01", "--yes")
    assert "not a block beyond the wall" in sealed.refused(*LOOK, "--block", "B4", "--yes")
    assert "Nothing is imported for OLD" in sealed.refused(*LOOK, "--symbol", "OLD", "--yes")
    direct.flip_a_byte(direct.vault_file(sealed, "block"))
    assert "altered" in sealed.refused(*LOOK, "--yes")
    assert sealed.sql("FROM ledger") == ledger


def test_a_look_is_refused_if_its_cost_changed_after_it_was_agreed(lenient):
    request = viewing.ViewRequest("a bad tick", "owner", end=date(2008, 1, 1))
    agreed = viewing.propose_view(lenient.state, request)
    lenient.configure()
    with pytest.raises(RefusedError, match="changed"):
        viewing.view(lenient.workspace, request, agreed)


def test_an_exception_costs_a_unit_and_its_dates_are_left_out_of_later_queries(lenient, tmp_path):
    direct.run(lenient)
    best, unseen = direct.survivors(lenient)[0], User(shutil.copytree(lenient.root, tmp_path / "unseen"))
    direct.view(lenient, *MARCH)
    assert lenient.sql("SELECT state, spent FROM holdout_blocks") == [("SEALED", 1)]
    for user in (lenient, unseen):
        direct.submit(user, best)
        direct.advance(user, "2016-12-30")
    assert lenient.events("query_debited")[0]["remaining_budget"] == 3
    lows = [user.events("query_answered")[0]["interval"]["low"] for user in (lenient, unseen)]
    assert lows[0] / lows[1] == pytest.approx((1260 / (1260 - 23)) ** 0.5)
    irs = [json.loads(user.events("scores_opened")[0]["scores"])["ir"] for user in (lenient, unseen)]
    assert irs[0] != irs[1]


def test_exceptions_retire_a_block_when_its_budget_is_gone(lenient):
    for _ in range(5):
        direct.view(lenient, *MARCH)
    assert lenient.sql("SELECT state, budget, spent FROM holdout_blocks") == [("RETIRED", 5, 5)]


def test_an_exception_that_shows_nearly_everything_burns_the_block(lenient):
    assert "burned" in direct.view(lenient, "--end", "2012-01-01").err
    assert direct.blocks(lenient) == [("B1", "RETIRED")]
    assert "has been viewed" in lenient.refused("seal", "--yes")


def test_a_burned_accruing_block_never_answers_and_its_elder_still_does(sealed):
    direct.advance(sealed, "2013-12-31")
    direct.view(sealed, "--block", "B2")
    direct.advance(sealed, "2016-12-30")
    assert direct.blocks(sealed) == [("B1", "SEALED"), ("B2", "RETIRED"), ("B3", "ACCRUING")]
    direct.advance(sealed, "2017-12-29")
    assert direct.blocks(sealed) == [("B1", "TRAIN"), ("B2", "TRAIN"), ("B3", "SEALED")]


def test_an_exception_stays_open_until_it_is_signed_off(sealed):
    direct.view(sealed)
    [exception] = sealed.run("holdout", "log", "--json").json["open_exceptions"]
    assert (exception["owner"], exception["reason"]) == ("owner", "a bad tick")
    assert f"sign-off {exception['id']}" in sealed.run("holdout", "log").out
    [finding], [(at,)] = (
        exceptions_signed_off(sealed.state),
        sealed.sql("SELECT \"at\" FROM ledger WHERE kind = 'viewed'"),
    )
    assert f"owner's look at block B1 on {at[:10]}." in finding
    sealed.run(*finding.split("`")[1].split()[1:])
    assert exceptions_signed_off(sealed.state) == []
    assert "no open exception" in sealed.refused("holdout", "sign-off", exception["id"], "--by", "signer")
    assert direct.blocks(sealed) == [("B1", "RETIRED")]


@pytest.mark.parametrize(("granularity", "view_rows"), [("access", 1), ("symbol", 2)])
def test_each_read_has_a_principal_a_type_and_the_row_that_allowed_it(swept, monkeypatch, granularity, view_rows):
    swept.configure(more=f'[access]\ngranularity = "{granularity}"')
    best = direct.survivors(swept)[0]
    monkeypatch.setenv("LOGNAME", "first")
    for _ in range(3):
        direct.submit(swept, best)
    monkeypatch.setenv("LOGNAME", "second")
    direct.view(swept, "--symbol", "SYN,IDX")
    log = swept.run("holdout", "log", "--json").json
    assert [tuple(tally.values()) for tally in log["tallies"]] == [
        ("B1", "holdout_job", "seal", 1, 0),
        ("B1", "user:first", "score", 1, 0),
        ("B1", "user:first", "metric read", 2, 0),
        ("B1", "user:second", "raw view", 1, 0),
    ]
    kinds = {f"ledger row {seq}": kind for seq, kind in swept.sql("SELECT seq, kind FROM ledger")}
    allowed_by = [kinds[row["authorized_by"]] for row in log["accesses"]]
    assert allowed_by == ["epoch_opened", *["submitted"] * 3, *["viewed"] * view_rows]
