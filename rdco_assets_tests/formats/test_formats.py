"""Every released storage format opens whole, verifies and runs."""

import json
from pathlib import Path

import pytest

from rdco_assets.storage.migrations import latest_version
from rdco_assets.storage.tables import TABLES
from rdco_assets.workflows.trading import daily
from rdco_assets_tests import direct
from rdco_assets_tests.formats.summary import summary
from rdco_assets_tests.support import User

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
    for table in TABLES:  # A change to a table needs a migration.
        assert [row[0] for row in user.sql(f"DESCRIBE {table}")] == [column.name for column in table.columns]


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
    direct.run(user, "latest")
    assert direct.state(user).blocks["B1"].state == "TRAIN"
    assert user.sql("SELECT count(sharpe) FROM holdout_verdicts WHERE block = 'B1'") == [(2,)]
    user.run("ledger", "verify")
