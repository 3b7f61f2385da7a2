import math

import polars as pl
import pytest

from rdco_assets.strategy.plugin import Plugin
from rdco_assets.workflows.holdout import refreezing
from rdco_assets_tests import direct
from rdco_assets_tests.support import SEAL_DATE, TREND, imported_workspace, planted_rows, strategy_source, write_bars


def submit(user, trial_id):
    return user.run("holdout", "submit", trial_id, "--yes", "--json").json


def test_a_real_edge_passes_and_costs_one_unit_and_one_trial(swept):
    before = swept.status()
    answer = submit(swept, before["survivors"][0])
    after = swept.status()
    assert answer["verdict"] == "PASS"
    assert (answer["ir_low"], answer["ir_high"]) == (pytest.approx(-0.80 * math.sqrt(252 / 1260), abs=2e-3), None)
    assert (after["trials"], after["blocks"][0]["spent"]) == (before["trials"] + 1, 1)
    assert swept.sql("SELECT verdict, sharpe, dsr FROM holdout_verdicts") == [("PASS", None, None)]


def test_an_edge_that_ended_fails_and_is_no_longer_a_survivor(doomed):
    best = doomed.status()["survivors"][0]
    answer = submit(doomed, best)
    assert (answer["verdict"], answer["disposition"]) == ("FAIL", "PERMANENTLY-RETIRED")
    assert (answer["ir_low"], answer["ir_high"]) == (None, pytest.approx(2.49 * math.sqrt(252 / 1260), abs=2e-3))
    assert best not in doomed.status()["survivors"]


def test_asking_again_returns_the_stored_answer_free(swept):
    best = swept.status()["survivors"][0]
    first = submit(swept, best)
    before = swept.status()
    assert swept.run("holdout", "submit", first["candidate_id"], "--json").json == first
    assert swept.status() == before


def test_without_a_terminal_it_needs_yes(swept):
    before = swept.status()
    assert "--yes" in swept.refused("holdout", "submit", before["survivors"][0])
    assert swept.status() == before


def test_only_a_survivor_may_ask(swept):
    swept.add_strategy("idle", strategy_source("idle", "return market.close * 0"))
    swept.configure(["trend", "idle"])
    direct.run(swept)
    [(idle,)] = swept.sql("SELECT trial_id FROM gate_results WHERE strategy = 'idle'")
    ledger = swept.sql("FROM ledger")
    assert "Only a survivor" in swept.refused("holdout", "submit", idle, "--yes")
    assert "No trial has the id or name" in swept.refused("holdout", "submit", "t0000000", "--yes")
    assert swept.sql("FROM ledger") == ledger
    assert swept.sql("SELECT type FROM access_log WHERE NOT granted") == [("score",)]


def test_a_survivor_is_judged_again_at_the_policy_of_the_day(swept):
    best = swept.status()["survivors"][0]
    swept.configure(more="[gates]\nmin_fills = 100000")
    assert "stopped at Gate 1" in swept.refused("holdout", "submit", best, "--yes")


def test_the_budget_runs_out_and_the_next_candidate_queues(swept):
    swept.configure(more="[holdout]\nmax_queries = 1")
    first, second = swept.status()["survivors"][:2]
    assert [submit(swept, first)["verdict"], submit(swept, second)["verdict"]] == ["PASS", "QUEUED"]
    [block] = swept.status()["blocks"]
    assert (block["state"], block["budget"], block["spent"]) == ("RETIRED", 1, 1)


def test_the_query_runs_the_registered_source_not_the_file(swept):
    swept.add_strategy("trend", strategy_source("trend", "raise RuntimeError('edited')"))
    assert swept.status()["edited"] == ["strategies/trend.py"]
    assert submit(swept, swept.status()["survivors"][0])["verdict"] == "PASS"


def test_a_surface_that_lacks_the_blocks_bars_is_refused_free(sealed, tmp_path):
    rows = planted_rows(1.5, 0)
    sealed.run("import", write_bars(tmp_path / "short.parquet", SHORT=rows[:4200]))
    sealed.configure(symbols=["SHORT"])
    direct.run(sealed)
    before = sealed.status()
    assert "nothing was spent. SHORT must have" in sealed.refused("holdout", "submit", before["survivors"][0], "--yes")
    assert sealed.status() == before

    sealed.run("import", write_bars(tmp_path / "whole.parquet", SHORT=rows))
    assert submit(sealed, before["survivors"][0])["verdict"] == "PASS"
    assert [row["symbols"] for row in sealed.events("block_supplemented")] == [["SHORT"]]


def test_what_a_strategy_prints_or_raises_on_the_holdout_is_never_shown(sealed):
    leak = (
        "if market.dates[-1].year == 2012:\n"
        "            print('SECRET'); __import__('logging').getLogger('rdco').error('SECRET')\n"
        "            raise ValueError('SEC' + 'RET', market.close.iloc[-1])\n"
        "        return indicators.equal"
    )
    sealed.add_strategy("trend", TREND.replace("return indicators.equal", leak))
    direct.run(sealed)
    result = sealed.run("holdout", "submit", sealed.status()["survivors"][0], "--yes")
    assert "FAIL" in result.out
    assert "SECRET" not in result.out + result.err
    assert not any(b"('SECRET', " in content for content in sealed.files().values())


def test_a_peek_too_rare_for_the_sweeps_check_is_caught_before_the_query(sealed, monkeypatch):
    peek = "(indicators.trailing_return(market, self.lookback) > 0) & ~(market.returns.shift(-1) < -0.03)"
    sealed.add_strategy("trend", TREND.replace("indicators.trailing_return(market, self.lookback) > 0", peek))
    with monkeypatch.context() as patch:
        patch.setattr(Plugin, "check_lookahead", lambda *_: None)
        direct.run(sealed)
    first, second = sealed.status()["survivors"][:2]
    assert "nothing was spent" in sealed.refused("holdout", "submit", first, "--yes")
    assert "stopped at the sweep" in sealed.refused("holdout", "submit", second, "--yes")
    assert sealed.status()["blocks"][0]["spent"] == 0


def test_corrupt_bars_in_the_block_are_refused_free_until_mended_ones_are_frozen(tmp_path):
    spike = pl.int_range(pl.len()).is_in([4400, 4500, 4600])
    rows = planted_rows(1.5, 0).with_columns(close=pl.col("close") * pl.when(spike).then(100).otherwise(1))
    user = imported_workspace(tmp_path, rows)
    assert "SYN has impossible prices or false jumps" in user.run("seal", "--as-of", SEAL_DATE, "--yes").out
    direct.run(user)
    user.run("import", "--revise", write_bars(tmp_path / "sound.parquet", SYN=planted_rows(1.5, 0)))
    best = user.status()["survivors"][0]
    assert "The frozen bars of SYN in block B1 differ" in user.refused("holdout", "submit", best, "--yes")
    assert user.status()["blocks"][0]["spent"] == 0
    refreezing.refreeze(user.workspace, direct.Jobs(), refreezing.propose(user.workspace, None))
    assert direct.submit(user, best) == "PASS"


@pytest.mark.slow
def test_a_recorded_delisting_does_not_hold_up_the_query(sealed, tmp_path):
    sealed.run("import", write_bars(tmp_path / "gone.parquet", GONE=planted_rows(1.5, 2)[:4500]))
    sealed.configure(symbols=["SYN", "GONE"])
    direct.run(sealed)
    best, config = sealed.status()["survivors"][0], sealed.root / "rdco.toml"
    assert "`data.delisted`" in sealed.refused("holdout", "submit", best, "--yes")
    config.write_text(config.read_text().replace("[data]", "[data]\ndelisted = ['GONE']"))
    assert submit(sealed, best)["block"] == "B1"


@pytest.mark.usefixtures("without_dagster")
def test_a_preview_that_would_take_minutes_is_shown_only_on_request(swept, monkeypatch):
    monkeypatch.setattr("rdco_assets.monitor.train_record.MOST_HOLDING_DAYS", 100)
    asking = "holdout", "submit", direct.survivors(swept)[0]
    assert "--preview shows it" in swept.attempt(*asking).out
    assert "<- as it would trade" in swept.attempt(*asking, "--preview").out
