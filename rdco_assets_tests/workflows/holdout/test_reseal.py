import shutil
from datetime import date, timedelta

import polars as pl
import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.workflows.holdout import job
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, SEAL_DATE, TREND, User, planted_rows, write_bars

pytestmark = pytest.mark.slow


def test_eighteen_years_of_spy_year_by_year_and_in_one_jump(real_data, tmp_path):
    yearly = User(tmp_path / "yearly")
    yearly.run("init", yearly.root)
    (yearly.root / "rdco.toml").write_text(
        '[surfaces.main]\nsymbols = ["SPY"]\nstrategies = ["trend"]\nhorizons = ["monthly"]\n'
    )
    yearly.add_strategy("trend", TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", "[63, 126]"))
    yearly.run("import", real_data / "prices" / "etfs.parquet", "--symbol", "SPY")
    yearly.run("seal", "--as-of", "2008-01-02", "--yes")
    jump = User(shutil.copytree(yearly.root, tmp_path / "jump"))
    for year in range(2008, 2027):
        direct.run(yearly, f"{year}-01-31")
    jump.run("run", "--as-of", "2026-01-31")

    status, reseals = yearly.status(), yearly.events("resealed")
    assert (len(reseals), reseals[-1]["on"], status["train_end"]) == (18, "2026-01-15", "2019-12-09")
    assert [(b["start"], b["end"], b["bars"], b["budget"]) for b in status["blocks"][:2]] == [
        ("2002-12-31", "2008-01-02", 1260, 5),
        ("2008-01-03", "2012-01-04", 1010, 4),
    ]
    assert [block["state"] for block in status["blocks"]] == ["TRAIN"] * 4 + ["SEALED", "ACCRUING"]
    assert status["trials"] == 2 * 5  # Both cells, on each of five TRAIN ends.
    assert jump.events("resealed") == reseals
    assert jump.sql("FROM holdout_blocks") == yearly.sql("FROM holdout_blocks")
    assert yearly.sql("SELECT max(date) FROM bars") == [(date(2019, 12, 9),)]
    yearly.run("ledger", "verify")


def test_blocks_follow_the_calendar_registered_at_the_seal(sealed):
    calendar = sealed.events("epoch_opened")[0]["calendar"]
    first_train_end = direct.state(sealed).train_end
    direct.advance(sealed, date.fromisoformat(calendar[0]) - timedelta(days=1))
    assert direct.blocks(sealed) == [("B1", "SEALED")]
    direct.advance(sealed, calendar[2])
    assert direct.blocks(sealed) == [("B1", "SEALED"), ("B2", "ACCRUING")]
    assert direct.state(sealed).train_end == first_train_end

    direct.advance(sealed, calendar[3])
    state, reseals = direct.state(sealed), sealed.events("resealed")
    assert direct.blocks(sealed) == [("B1", "TRAIN"), ("B2", "SEALED")]
    assert [(row["on"], row["promoted"]) for row in reseals] == list(zip(calendar, [[], [], [], ["B1"]], strict=False))
    assert min(row["bars_added"] for row in reseals) >= 252
    assert (state.sealed.bars, state.sealed.budget) == (sum(row["bars_added"] for row in reseals), 4)
    assert sum(state.train_end < day < state.sealed.start for day in DATES) == 21


def test_the_queue_outlives_reseals_and_is_answered_in_order_with_n_carried(swept):
    swept.configure(more="[holdout]\nmax_queries = 1")
    first, second, third = direct.survivors(swept)[:3]
    n = swept.status()["trials"]
    assert direct.submit(swept, first) == "PASS"
    assert [direct.submit(swept, third, adaptive=True), direct.submit(swept, second)] == ["QUEUED"] * 2
    assert swept.events("resealed") == []

    direct.advance(swept, "2013-12-31")
    assert direct.blocks(swept) == [("B1", "TRAIN"), ("B2", "ACCRUING")]
    assert len(direct.state(swept).queue) == 2
    direct.advance(swept, "2020-12-31")
    assert [
        (row["query_number"], row["candidate_id"], row["block_id"], row["cumulative_n"], row["adaptive"])
        for row in swept.events("query_debited")
    ] == [(1, first, "B1", n + 1, False), (2, third, "B2", n + 2, True), (3, second, "B3", n + 3, False)]
    assert swept.sql("SELECT block FROM holdout_verdicts WHERE verdict <> 'QUEUED'") == [("B1",), ("B2",), ("B3",)]
    assert direct.submit(swept, first) == "PASS"
    assert len(swept.events("query_debited")) == 3


def test_a_vendors_revision_changes_no_frozen_bar(swept, tmp_path):
    untouched = User(shutil.copytree(swept.root, tmp_path / "untouched"))
    block, best, rows = direct.state(swept).sealed, direct.survivors(swept)[0], planted_rows(1.5, 0)
    wobble = pl.when(pl.col("date") > block.start, pl.col("date").dt.day() % 2 == 0).then(1.001).otherwise(1.0)
    revised = write_bars(
        tmp_path / "revised.parquet", SYN=rows.with_columns(pl.col("open", "high", "low", "close") * wobble)
    )
    assert "They were revised" in swept.run("import", revised, "--revise").out
    for user in (swept, untouched):
        direct.submit(user, best)
        direct.advance(user, "2016-12-30")
    assert swept.events("scores_opened")[0]["scores"] == untouched.events("scores_opened")[0]["scores"]
    assert swept.events("block_supplemented") == []


def test_bars_that_were_missing_get_a_supplement_with_its_own_hash(imported, tmp_path):
    rows = planted_rows(1.5, 0)
    holed = rows.filter(~pl.col("date").is_between(date(2010, 3, 1), date(2010, 3, 5)))
    direct.import_file(imported, write_bars(tmp_path / "holed.parquet", HOLED=holed))
    imported.configure(symbols=["HOLED"])
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    sealed_hash = direct.state(imported).sealed.content_hash
    direct.import_file(imported, write_bars(tmp_path / "whole.parquet", HOLED=rows))
    assert [direct.submit(imported, key) for key in direct.survivors(imported)[:2]] == ["PASS", "PASS"]
    [added] = imported.events("block_supplemented")
    assert added["symbols"] == ["HOLED"]
    assert added["snapshot"]["content_hash"] != sealed_hash == direct.state(imported).sealed.content_hash


def test_the_pipeline_date_never_moves_back_or_passes_today(sealed):
    direct.advance(sealed, "2013-01-31")
    assert "never moves back" in sealed.refused("run", "--as-of", "2013-01-30")
    assert "in the future" in sealed.refused("run", "--as-of", date.today() + timedelta(days=2))
    direct.advance(sealed)
    assert sealed.status()["as_of"] == "2013-01-31"
    direct.advance(sealed, "latest")
    assert (sealed.status()["as_of"], sealed.status()["pinned"]) == ("2024-12-31", False)


def test_a_seal_can_be_redone_until_the_first_trial(sealed):
    direct.seal(sealed, SEAL_DATE, block_bars=300)
    assert sealed.sql("SELECT id, bars, budget FROM holdout_blocks") == [("B1", 300, 1)]
    direct.run(sealed)
    assert "cannot be redone" in sealed.refused("seal", "--yes")


def test_a_survivor_is_not_submitted_over_a_reseal_that_is_due(swept):
    best = direct.survivors(swept)[0]
    direct.set_date(swept, date(2013, 12, 31))
    assert "is due" in swept.refused("holdout", "submit", best, "--yes")


@pytest.mark.parametrize("block", ["B1", "B2"])
def test_a_launch_with_nothing_due_says_so_and_changes_nothing(sealed, block):
    before = sealed.files()
    assert job.do_due_work(sealed.state, block, "dagster:launch").startswith("Nothing is due")
    assert sealed.files() == before


@pytest.mark.parametrize(("block", "reason"), [("B2", "is not true"), ("B7", "no block"), (None, "no block")])
def test_a_refused_launch_changes_only_the_access_log(sealed, block, reason):
    before = sealed.sql("FROM ledger"), sealed.workspace.stores.vault.names()
    with pytest.raises(RefusedError, match=reason):
        job.do_due_work(sealed.state, block, "dagster:launch", false_tag="rdco/authorized")
    assert (sealed.sql("FROM ledger"), sealed.workspace.stores.vault.names()) == before
    assert sealed.sql("SELECT principal, type FROM access_log WHERE NOT granted") == [("dagster:launch", "launch")]
