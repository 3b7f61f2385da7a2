"""The status never advises a step that would be refused."""

import polars as pl
import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, imported_workspace, planted_rows, write_bars


def revised_bars(user):
    """Only TRAIN's differ, so the frozen ones stand."""
    rows = planted_rows(1.5, 0)
    early = pl.when(pl.col("date").dt.year() < 2000).then(1.05).otherwise(1.0)
    rows = rows.with_columns(pl.col("open", "high", "low", "close") * early)
    user.run("import", "--revise", write_bars(user.root.with_name("wrong.parquet"), SYN=rows))


def stricter_gates_on_record(user):
    user.configure(more="[gates]\nmin_trials = 1000000000")
    user.state.record()


CHANGES = {
    "N": lambda user: user.run("ledger", "declare", 10**9, "--yes"),
    "bars": revised_bars,
    "costs": lambda user: user.configure(more="[engine]\ncost_bps = 7"),
    "gates": stricter_gates_on_record,
    "list": lambda user: user.configure(strategies=[]),
    "unfinished": lambda user: direct.tamper(user, "DELETE FROM sweep_results"),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_survivor_that_may_no_longer_be_one_is_not_offered_until_a_run(swept, change):
    assert "holdout submit" in swept.status()["next_step"]
    change(swept)
    assert swept.status()["next_step"].endswith("changed since: `rdco run`.")
    direct.run(swept)
    assert "rdco run" not in swept.status()["next_step"]


@pytest.mark.parametrize(
    "settings", [{"symbols": ["TYPO"]}, {"strategies": ["typo"]}, {"more": "[sweep]\nmin_scored_bars = 9000"}]
)
def test_what_would_stop_a_run_is_given_in_its_place(sealed, settings):
    sealed.configure(**settings)
    assert sealed.status()["next_step"] == sealed.refused("run").replace("Error:", "Mend this first.")


def test_a_history_too_short_to_seal_is_said_to_be(tmp_path):
    user = imported_workspace(tmp_path, planted_rows(0.0, 0, DATES[:300]))
    assert user.status()["next_step"] == user.refused("seal", "--yes").replace("Error:", "Mend this first.")


def test_a_pass_is_still_offered_when_there_is_no_report_to_read(passed):
    revised_bars(passed)
    passed.refused("report")
    assert "report" not in passed.status()["next_step"]
    assert "rdco deploy" in passed.status()["next_step"]
