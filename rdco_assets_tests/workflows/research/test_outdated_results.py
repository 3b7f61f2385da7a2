"""Results that were computed while every bar could give a fill are computed again, under the same ids."""

from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.feed import Feed
from rdco_assets.data.tradable import Screen
from rdco_assets.validation.verdict import rule
from rdco_assets.workflows.views.status import read_status
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import DATES, SEAL_DATE, imported_workspace, planted_rows, write_bars

BEST_DAY = "SELECT max(list_max(returns)) FROM trial_returns"


def unscreened():
    return mock.patch("rdco_assets.data.surface.screen", lambda rows: Screen(*[np.zeros(len(rows), bool)] * 5))


def with_bad_opens(rows, where):
    return rows.with_columns(pl.when(where).then(0.01).otherwise(name).alias(name) for name in ("open", "low"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Swept with no screen. SYN has bad opens in TRAIN, where every cell first buys, and in the holdout."""
    rows = planted_rows(1.5, 0, DATES[:5200])
    bar = pl.int_range(pl.len())
    misprinted = bar.is_between(252, 400) | (bar.is_between(4000, 5100) & (bar % 30 == 0))
    user = imported_workspace(tmp_path_factory.mktemp("outdated"), with_bad_opens(rows, misprinted))
    with unscreened():
        direct.seal(user, SEAL_DATE)
        direct.run(user)
    return user


@pytest.fixture
def user(original, tmp_path):
    return copy_of(original, tmp_path)


def test_the_version_of_data_with_a_bad_print_is_the_one_that_the_first_release_gave_it():
    close = 100.0 + np.arange(40) % 3
    rows = pl.DataFrame({"date": DATES[:40], "open": close, "high": close + 1, "low": close - 1, "close": close})
    rows = with_bad_opens(rows.with_columns(dividend=0.0, volume=1000.0), pl.col("date") == DATES[30])
    surface = Feed.of({"A": rows}, DATES[39], "A", 0.0).surface(["A"], 1)
    assert surface.version == "f33cf4da5f36" != surface.screened_version


def test_a_run_computes_them_again_at_no_cost_and_the_holdout_fills_no_bad_print(user):
    trials, n = user.sql("SELECT trial_id FROM sweep_results ORDER BY 1"), user.state.book.n
    assert user.sql(BEST_DAY)[0][0] > 0.9
    assert "`rdco run`" in read_status(user.workspace).next_step
    assert "Run `rdco run` first" in user.refused("holdout", "submit", trials[0][0], "--yes")

    direct.run(user)
    assert (user.sql("SELECT trial_id FROM sweep_results ORDER BY 1"), user.state.book.n) == (trials, n)
    assert user.sql(BEST_DAY)[0][0] < 0.2
    assert user.sql("SELECT count(DISTINCT surface_version) FROM replays") == [(2,)]
    assert user.sql("SELECT misprinted_bars FROM data_quality WHERE symbol = 'SYN'") == [(149,)]
    assert direct.sweep(user) == 0

    with mock.patch.object(rule, "score_holdout", wraps=rule.score_holdout) as scored:
        assert direct.submit(user, direct.survivors(user)[0]) == "PASS"
    assert scored.call_args.args[0].returns.max() < 0.2


def test_a_submission_that_rests_on_them_leaves_the_queue_free_and_can_be_made_again(user):
    direct.run(user)
    survivor = direct.survivors(user)[0]
    direct.enqueue(user, survivor)
    with unscreened():  # The other way round gives the same two sets of returns.
        direct.do_due_work(user)
    [dropped] = user.events("submission_dropped")
    assert "`rdco run` computes them again" in dropped["reason"]
    assert user.status()["blocks"][0]["spent"] == 0
    assert direct.submit(user, survivor) == "PASS"


def test_a_symbol_that_only_the_first_release_let_in_leaves_its_surface_at_no_cost(tmp_path):
    user = imported_workspace(tmp_path, planted_rows(0.0, 0, DATES[:5200]))
    close = pl.col("close") * pl.when(pl.int_range(pl.len()) < 2000).then(100).otherwise(1)
    cents = planted_rows(0.0, 2, DATES[:5200]).select("date", "dividend", close)
    user.run("import", write_bars(tmp_path / "cents.parquet", CENT=cents))
    user.configure(symbols=("CENT", "SYN"))
    with mock.patch("rdco_assets.data.quality._false_prints", return_value=[]):
        direct.seal(user, SEAL_DATE)
        direct.run(user)
    worst_hold = "SELECT min(surface_hold) FROM benchmark_returns"
    trials, n = user.sql("SELECT trial_id FROM sweep_results ORDER BY 1"), user.state.book.n
    assert user.sql(worst_hold)[0][0] < -0.2
    assert "`rdco run`" in read_status(user.workspace).next_step

    assert direct.sweep(user) == n
    direct.run(user)
    assert (user.sql("SELECT trial_id FROM sweep_results ORDER BY 1"), user.state.book.n) == (trials, n)
    assert user.sql(worst_hold)[0][0] > -0.2
    assert direct.sweep(user) == 0
