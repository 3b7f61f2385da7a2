"""The checks and caveats that warn of what no gate stops."""

import pytest

from rdco_assets.workflows.holdout.asset_checks import access_log_complete
from rdco_assets.workflows.research import asset_checks
from rdco_assets.workflows.views import report
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, planted_rows, write_bars


@pytest.mark.slow
def test_a_wide_search_that_mostly_survives_is_suspect_unless_its_prices_are_invented(swept):
    assert asset_checks.few_survivors(swept.workspace) == []
    swept.add_strategy("trend", TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", "range(40, 90)"))
    direct.run(swept)
    [warning] = asset_checks.few_survivors(swept.workspace)
    assert warning.startswith(f"{len(direct.survivors(swept))} of 51 trials survive on main")

    swept.configure(more="synthetic = true")
    assert asset_checks.few_survivors(swept.workspace) == []
    swept.configure()
    direct.tamper(swept, "UPDATE gate_results SET passed = rowid % 3 = 0")
    assert asset_checks.few_survivors(swept.workspace) == []


@pytest.mark.parametrize(
    ("rows", "faults"),
    [
        ("type = 'raw view'", ["1 raw view of block B1"]),
        ("type = 'score'", ["lacks 1 row", "1 score of block B1"]),
        ("type = 'metric read'", ["lacks 1 row"]),
        ("true", ["1 seal", "1 score", "1 raw view"]),
    ],
)
def test_rows_taken_from_the_access_log_are_missed(passed, rows, faults):
    direct.enqueue(passed, passed.events("submitted")[0]["candidate_id"])
    direct.view(passed, "--start", "2010-03-01", "--end", "2010-03-02")
    assert access_log_complete(passed.state) == []
    direct.tamper(passed, f"DELETE FROM access_log WHERE {rows}")
    found = access_log_complete(passed.state)
    assert [words for words, fault in zip(faults, found, strict=True) if words not in fault] == []


def test_a_recorded_loss_of_the_log_is_not_reported_for_ever(sealed):
    direct.tamper(sealed, "DROP TABLE access_log")
    sealed.run("ledger", "recover", "--yes")
    assert access_log_complete(sealed.state) == []


@pytest.mark.slow
def test_the_report_owns_up_to_one_hand_picked_symbol_and_to_its_gaps(sealed, tmp_path):
    rows = planted_rows(0.0, 2)
    direct.import_file(sealed, write_bars(tmp_path / "gappy.parquet", GAP=rows[:500].vstack(rows[512:])))
    sealed.configure(symbols=["GAP"], more="[surfaces.index]\nsymbols = ['IDX']\nstrategies = ['trend']")
    direct.run(sealed)
    caveats = "\n".join(report.gather(sealed.state).caveats)
    assert "main is a hand-picked list" in caveats
    assert "index is a hand-picked list" not in caveats
    assert "Exchange sessions are missing from GAP (12)." in caveats
