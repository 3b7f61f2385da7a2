import math

import pytest

from rdco_assets_tests.support import TREND, planted_rows, strategy_source, write_bars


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
    swept.run("run")
    [(idle,)] = swept.sql("SELECT trial_id FROM gate_results WHERE strategy = 'idle'")
    ledger = swept.sql("FROM ledger")
    assert "Only a survivor" in swept.refused("holdout", "submit", idle, "--yes")
    assert "No trial has the id" in swept.refused("holdout", "submit", "t0000000", "--yes")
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
    sealed.run("run")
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
    sealed.run("run")
    result = sealed.run("holdout", "submit", sealed.status()["survivors"][0], "--yes")
    assert "FAIL" in result.out
    assert "SECRET" not in result.out + result.err
    assert not any(b"('SECRET', " in content for content in sealed.files().values())
