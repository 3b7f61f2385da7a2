"""The checks and caveats that warn of what no gate stops."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rdco_assets.holdout.integrity.ledger_audit import RESTORE, budget_faults
from rdco_assets.holdout.ledger.rows import QueryDebited
from rdco_assets.storage import tables
from rdco_assets.workflows.data import train
from rdco_assets.workflows.data.asset_checks import data_quality, index_coverage, vendors_agree, wall
from rdco_assets.workflows.holdout.asset_checks import access_log_complete, ledger_integrity
from rdco_assets.workflows.research import asset_checks, leakage_audit, planning
from rdco_assets.workflows.views import report
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, TREND, User, planted_rows, write_bars

# A bar of TRAIN, and one of the sealed block.
EARLY, LATE = 100, 4500


def with_closes(rows, factors):
    return rows.with_columns(pl.col("close") * np.array([factors.get(bar, 1.0) for bar in range(len(rows))]))


def follow(user, finding, **values):
    """Run the first command that a finding names."""
    words = re.search("`rdco (.*?)`", finding)[1].split()
    return user.run(*(values.get(word, word) for word in words))


def test_faults_and_disputes_are_dated_in_train_and_never_past_the_wall(sealed, tmp_path):
    rows, syn = planted_rows(0.0, 2), planted_rows(1.5, 0)
    series = {
        "BOTH": with_closes(rows, {EARLY: -1, LATE: 100}),
        "LATER": with_closes(rows, {LATE: -1}),
        "SYN": with_closes(syn, {LATE: 1.05}),
        "IDX": with_closes(planted_rows(0.0, 1), {EARLY: 1.05, LATE: 1.05}),
    }
    imported = sealed.run("import", write_bars(tmp_path / "more.parquet", **series)).out
    assert "LATER: 1 of 8311 closes are zero or negative." in imported
    sealed.configure(symbols=["SYN", "BOTH", "LATER"])
    direct.step(train.publish, sealed)

    [fault], [index, later] = data_quality(sealed.workspace), vendors_agree(sealed.workspace)
    assert fault.startswith("BOTH is quarantined: 1 of ")
    assert f"zero or negative (first on {DATES[EARLY]}). Replace its bars" in fault
    assert f"on 2 returns in TRAIN (first on {DATES[EARLY]})." in index
    assert "on 2 returns past the wall, where no date is shown." in later
    assert direct.state(sealed).train_end < DATES[LATE]
    # These two list the dates that have a bar, and those that were compared.
    texts = [
        sealed.sql(f"FROM {table}")
        for table in tables.TABLES
        if table not in (tables.LANDED_DATES, tables.CROSS_CHECKS)
    ]
    shown = f"{imported} {fault} {index} {later} {texts}"
    assert [day for day in DATES[LATE - 1 : LATE + 2] if str(day) in shown or repr(day) in shown] == []

    sound = write_bars(tmp_path / "sound.parquet", BOTH=rows, SYN=syn, IDX=planted_rows(0.0, 1))
    for finding in (fault, index, later):
        follow(sealed, finding, FILE=sound)
    direct.step(train.publish, sealed)
    assert data_quality(sealed.workspace) == vendors_agree(sealed.workspace) == []


def test_a_row_past_the_wall_is_counted_without_its_date_and_a_run_removes_it(swept, without_dagster):
    direct.tamper(swept, f"INSERT INTO features (date) VALUES ('{DATES[LATE]}')")
    [finding] = wall(swept.state)
    assert finding.startswith(f"`features` has 1 row after the TRAIN end, {direct.state(swept).train_end}. `rdco run`")
    follow(swept, finding)
    assert wall(swept.state) == []


def test_poor_coverage_gives_its_first_year_and_its_worst(sealed):
    years = "('big', 2000, 0.01), ('big', 2001, 0.06), ('big', 2002, 0.3), ('good', 2000, 0.05)"
    direct.tamper(sealed, f"INSERT INTO coverage (surface, year, missing_share) VALUES {years}")
    [finding] = index_coverage(sealed.workspace)
    assert "over 5% of the index first in 2001, and at worst 30%, in 2002." in finding


def test_a_leakage_alert_names_the_audit_and_the_limit_that_accepts_it(sealed):
    sealed.configure(more="[audit]\nleakage_alert_pp = 0.0\ngeneralization_alert_pp = 0.0\nneighbours = 3")
    direct.step(leakage_audit.publish, sealed)
    finding = asset_checks.leakage(sealed.workspace)[0]
    assert "`generalization_alert_pp` under `[audit]`" in finding
    assert "generalization gap" in follow(sealed, finding).out.lower()
    sealed.configure(more="[audit]\nleakage_alert_pp = 50.0\ngeneralization_alert_pp = 50.0\nneighbours = 3")
    direct.step(leakage_audit.publish, sealed)
    assert asset_checks.leakage(sealed.workspace) == []


def test_damage_names_the_command_that_records_it(sealed):
    direct.flip_a_byte(direct.vault_file(sealed, "block"))
    [finding] = ledger_integrity(sealed.workspace)
    assert (finding.startswith("Block B1"), "`rdco ledger recover`" in finding) == (True, True)
    sealed.run("ledger", "recover", "--yes")
    assert ledger_integrity(sealed.workspace) == []


def test_an_overspent_budget_gives_the_day_and_the_candidate(passed_original):
    history = passed_original.state.history
    [debit] = [row for row in history.rows if isinstance(row.event, QueryDebited)]
    again = [replace(debit, at=f"2031-01-0{day}T12:00:00.000000Z") for day in range(1, 6)]
    over, twice = budget_faults(replace(history, rows=(*history.rows, *again)))
    assert over == f"Block B1 answered 6 queries on a budget of 5, and went over it on 2031-01-05. {RESTORE}"
    assert re.match(r"trend\(.*\] was charged twice on block B1, again on 2031-01-01", twice)


def test_a_skipped_strategy_is_named_whichever_is_swept_and_a_broken_one_has_its_own_check(sealed):
    sealed.add_strategy("broken", "1 / 0")
    unused = "[surfaces.unused]\nsymbols = ['IDX']\nrare_state = true"
    sealed.configure(["trend", "broken", "cross_sectional_momentum"], more=unused)
    direct.step(lambda state, loaded: planning.register(state, loaded, ["trend"]), sealed)
    assert asset_checks.strategies_swept(sealed.workspace) == [
        "strategies/cross_sectional_momentum.py on main: Not swept. It needs 4 symbols or more, and the surface has 1 "
        "with sound bars. Under `[surfaces.main]` in rdco.toml, add to `symbols`, or take it off `strategies`."
    ]
    [broken] = asset_checks.strategy_contract(sealed.workspace)
    assert broken.endswith("Mend that, try it with `rdco check strategies/broken.py`, then `rdco run`.")


def test_a_strategy_whose_every_cell_is_beside_a_fail_is_named(doomed):
    best = direct.survivors(doomed)[0]
    assert direct.submit(doomed, best) == "FAIL"
    lookback = doomed.state.book.find(best)[0].candidate.params["lookback"]
    doomed.add_strategy("trend", TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", f"[{lookback + 1}]"))
    assert direct.step(planning.register, doomed).new_trials == 0
    [finding] = asset_checks.strategies_swept(doomed.workspace)
    assert finding.startswith("strategies/trend.py on main: Not swept. Every cell is at, next to or a clone of")


@pytest.mark.parametrize(
    ("options", "is_listed"), [((), False), (("--symbols", "A,B,C,D"), True), (("--universe", "sp500"), True)]
)
def test_a_new_workspace_lists_what_can_run_and_says_how_to_list_the_rest(tmp_path, options, is_listed):
    user = User(tmp_path)
    user.run("init", tmp_path, *options)
    assert len(user.workspace.config.surfaces["main"].strategies) == 4 + is_listed
    hints = re.findall("# With 4 symbols or more.*", (tmp_path / "rdco.toml").read_text())
    assert len(hints) == (not is_listed)
    for hint in hints:
        follow(user, hint)
    assert len(user.workspace.config.surfaces["main"].strategies) == 5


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
        ("type = 'score'", ["lacks 1 row, from number", "1 score of block B1, from 20"]),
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
