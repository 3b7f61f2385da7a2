from datetime import date, timedelta

import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.watches import WatchEnded, WatchStarted
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import SEAL_DATE, TREND, planted_rows, write_bars

pytestmark = pytest.mark.slow


def cell(user, lookback):
    trials = user.state.book.trials.values()
    return next(trial.candidate for trial in trials if trial.candidate.params["lookback"] == lookback)


def watch(user, lookback, since, through=None, members=("SYN",)):
    watched = cell(user, lookback)
    ended = [WatchEnded(candidate_id=watched.id, through=through)] if through else []
    started = WatchStarted(candidate_id=watched.id, candidate=watched, members=members, since=since)
    user.state.ledger.append(started, *ended)


def test_a_watched_candidate_and_its_neighbours_are_refused_free(swept):
    block = direct.state(swept).sealed
    watch(swept, 63, block.end - timedelta(days=30))
    for lookback, words in [(63, "Its P&L was watched"), (70, "its neighbour")]:
        with pytest.raises(RefusedError, match=words):
            direct.submit(swept, cell(swept, lookback).id)
    assert (direct.state(swept).sealed.spent, swept.events("submitted")) == (0, [])


def test_a_watch_that_misses_the_block_changes_nothing(swept):
    block = direct.state(swept).sealed
    watch(swept, 63, date(2001, 1, 2), block.start - timedelta(days=1))
    watch(swept, 63, block.end)
    assert direct.submit(swept, cell(swept, 63).id) == "PASS"
    assert swept.events("query_debited")[0]["hedges"] == []


def test_a_watch_that_begins_while_it_is_queued_drops_it(swept):
    direct.enqueue(swept, cell(swept, 63).id)
    watch(swept, 63, direct.state(swept).sealed.start)
    direct.do_due_work(swept)
    assert "was watched" in swept.events("submission_dropped")[0]["reason"]
    assert not swept.events("query_debited")


def test_a_near_copy_that_would_pass_fails_once_the_original_was_watched(swept, tmp_path):
    block, copy = direct.state(swept).sealed, cell(swept, 56).id
    assert direct.submit(copy_of(swept, tmp_path / "unwatched"), copy) == "PASS"
    watch(swept, 70, block.start - timedelta(days=1))
    assert direct.submit(swept, copy) == "FAIL"
    [debit], [answer] = swept.events("query_debited"), swept.events("query_answered")
    [hedge] = debit["hedges"]
    assert hedge.pop("watch_row") in direct.state(swept).watches
    assert hedge == {"candidate_id": cell(swept, 70).id, "first": str(block.start), "last": str(block.end)}
    assert answer["interval"]["low"] is None


def test_a_short_watch_of_something_without_bars_still_lets_an_edge_pass(swept):
    watch(swept, 100, direct.state(swept).sealed.end - timedelta(days=90), members=("GONE",))
    assert direct.submit(swept, cell(swept, 63).id) == "PASS"
    assert len(swept.events("query_debited")[0]["hedges"]) == 1


def test_a_watch_whose_bars_were_removed_or_are_wrong_is_refused_free(imported, tmp_path):
    direct.import_file(imported, write_bars(tmp_path / "wrong.parquet", GLD=planted_rows(0.0, 4)))
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    watch(imported, 100, direct.state(imported).sealed.start, members=("GLD",))
    imported.run("remove", "GLD", "--yes")
    with pytest.raises(RefusedError, match=r"whose P&L was watched, and which needs GLD"):
        direct.submit(imported, best := cell(imported, 63).id)
    direct.import_file(imported, write_bars(tmp_path / "right.parquet", GLD=planted_rows(0.0, 5)))
    with pytest.raises(RefusedError, match=r"frozen bars of GLD .* `rdco holdout refreeze"):
        direct.submit(imported, best)
    imported.run("holdout", "refreeze", "--yes")
    assert (direct.submit(imported, best), direct.state(imported).sealed.spent) == ("PASS", 1)


@pytest.mark.every_run_is_real
def test_a_watch_that_a_changed_library_breaks_is_refused_free(sealed, tmp_path, monkeypatch):
    (library := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(library)
    (library / "gauges.py").write_text("def check(lookback): pass")
    sealed.add_strategy(
        "trend", "import gauges\n" + TREND.replace("return ind", "gauges.check(self.lookback); return ind")
    )
    direct.run(sealed)
    watch(sealed, 100, direct.state(sealed).sealed.start)
    (library / "gauges.py").write_text("def check(lookback): assert lookback < 100")
    with pytest.raises(RefusedError, match=r"whose P&L was watched, and which cannot run.*AssertionError"):
        direct.submit(sealed, cell(sealed, 63).id)
    assert not sealed.events("query_debited")
