"""Every released storage format opens whole, verifies and runs."""

import json
from pathlib import Path

import duckdb
import pytest

from rdco_assets.storage.migrations import latest_version
from rdco_assets.storage.tables import TABLES
from rdco_assets.workflows.trading import daily
from rdco_assets_tests import direct
from rdco_assets_tests.formats.summary import summary
from rdco_assets_tests.support import TREND, User

FOLDER = Path(__file__).parent


@pytest.fixture(params=range(1, latest_version() + 1), ids="format {}".format)
def sample(request, tmp_path):
    user = User(tmp_path / "workspace")
    user.run("restore", FOLDER / f"{request.param}.zip", user.root)
    return user, json.loads((FOLDER / f"{request.param}.json").read_text())


def test_it_opens_whole_with_todays_columns_and_its_ledger_verifies(sample):
    user, then = sample
    now = summary(user)
    user.run("ledger", "verify")
    assert user.sql("SELECT prev_hash FROM ledger WHERE kind = 'restored'") == [(then["ledger_head"],)]
    now["rows"]["ledger"] -= 1
    assert {name: now["rows"][name] for name in then["rows"]} == then["rows"]
    for part in ("status", "blocks", "dsr"):
        assert now[part] == then[part]
    assert now["profit"] == pytest.approx(then["profit"])
    capitals = "SELECT mandate, bool_and(capital > 0) FROM attribution WHERE capital NOT NULL GROUP BY 1"
    assert dict(user.sql(capitals)) == dict.fromkeys(then["status"]["deployed"] + then["status"]["incubated"], True)
    for table in TABLES:  # A change to a table needs a migration.
        assert [row[0] for row in user.sql(f"DESCRIBE {table}")] == [column.name for column in table.columns]


def test_format_1_places_the_orders_that_its_own_release_does(tmp_path):
    """The expected rows were printed by release 98e7ec6, after the same steps."""
    user = User(tmp_path / "workspace")
    user.run("restore", FOLDER / "1.zip", user.root)
    user.run("incubate", user.sql("SELECT min(trial_id) FROM gate_results WHERE surface = 'index'")[0][0])
    for day in ("09-02", "10-13", "10-14", "11-11", "11-12", "11-14", "11-17", "12-15"):
        direct.set_date(user, direct.day(f"2008-{day}"))
        daily.run_steps(user.state, daily.STEPS[:-1])
    placed = "SELECT date::VARCHAR, symbol, side, quantity, limit_price FROM orders WHERE date > '2008-08-29'"
    assert user.sql(f"{placed} ORDER BY ALL") == [
        ("2008-10-13", "SYN", "buy", 8.05341, 1241.71),
        ("2008-11-11", "END", "buy", 18.771234, 532.73),
        ("2008-11-11", "SYN", "sell", 8.05341, 1237.67),
        ("2008-11-14", "SYN", "buy", 8.087016, 1236.55),
        ("2008-12-15", "END", "sell", 18.771234, 527.4),
    ]


def test_it_runs_with_no_new_trial_and_goes_on_trading_querying_and_resealing(sample):
    user, then = sample
    direct.run(user)
    now = summary(user)
    assert (now["status"], now["dsr"]) == (then["status"], pytest.approx(then["dsr"]))

    direct.set_date(user, direct.day("2008-09-02"))
    daily.run_steps(user.state)
    assert user.sql("SELECT max(date)::VARCHAR FROM attribution") == [("2008-09-02",)]
    assert user.sql("SELECT count(*) FROM broker_state WHERE is_break") == [(0,)]
    assert user.sql("SELECT DISTINCT signal_matches FROM drift WHERE signal_matches NOT NULL") == [(True,)]

    [(ensemble,)] = user.sql("SELECT candidate_id FROM survivors WHERE strategy LIKE 'ensemble%'")
    assert direct.submit(user, ensemble, block="S1") in ("PASS", "FAIL")
    user.run("report")
    assert "tested on other symbols and not on later dates" in (user.root / "report.html").read_text()
    assert "not tested on later dates" in user.run("explain", ensemble).out
    direct.run(user, "latest")
    assert direct.state(user).blocks["B1"].state == "TRAIN"
    assert user.sql("SELECT count(sharpe) FROM holdout_verdicts WHERE block = 'B1'") == [(2,)]
    user.run("ledger", "verify")


def test_the_step_to_format_4_tells_an_authors_null_test_from_a_familys(sealed):
    own = TREND.replace(
        "    def weights", "    def null_test(self, market): return super().null_test(market)\n    def weights"
    )
    sealed.add_strategy("own", own.replace("name='trend'", "name='own'"))
    sealed.configure(strategies=("trend", "own", "markov"))
    direct.run(sealed)
    flags = "SELECT DISTINCT strategy, null_is_own FROM sweep_results JOIN trials USING (trial_id) ORDER BY 1"
    assert sealed.sql(flags) == [("markov", True), ("own", True), ("trend", False)]
    added = {
        "sweep_results": ["null_is_own"],
        "dsr_gate": ["z", "needed_z", "joint_dsr", "independent_trials"],
        "family_confirmations": ["period_t", "period_start", "period_end"],
        "gate_results": ["joint_dsr"],
        "survivors": ["joint_dsr"],
    }
    drops = (f"ALTER TABLE {table} DROP {column}" for table, columns in added.items() for column in columns)
    for statement in (*drops, "DROP TABLE luck_draws; UPDATE schema_version SET version = 3"):
        with duckdb.connect(sealed.workspace.warehouse.path) as connection:
            connection.execute(statement)
    assert sealed.sql(flags) == [("markov", True), ("own", True), ("trend", False)]
