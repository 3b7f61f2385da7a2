"""What a person sees in `rdco ui` after each thing that they do, against the real webserver and daemon."""

import re
from datetime import date

import httpx
import polars as pl
import pytest

from rdco_assets.workflows.lineage.dependencies import GATES
from rdco_assets_tests import direct
from rdco_assets_tests.pipeline.ui import eventually, serving
from rdco_assets_tests.support import TREND, imported_workspace, planted_rows, strategy_source, write_bars

pytestmark = [pytest.mark.slow, pytest.mark.reported]

TRADING = {"live_signals", "broker_state", "fills", "attribution", "target_positions", "orders", "drift"}
SWEEP = {"trials", "sweep_results", *GATES}
SECOND = TREND.replace("name='trend'", "name='second'").replace("42, 50, 56, 63, 70, 77, 84, 100", "30, 120, 150")
PAIRS = strategy_source("pairs", "return market.close * 0", extra="min_symbols = 2")
SLOW = strategy_source(
    "slow",
    "import time; time.sleep(0.02)\nreturn market.close * 0",
    fields="k: int = 0",
    grid={"k": list(range(1500))},
)


def import_through(user, day):
    series = {"SYN": planted_rows(1.5, 0), "IDX": planted_rows(0.0, 1)}
    cut = {symbol: rows.filter(pl.col("date") <= day) for symbol, rows in series.items()}
    user.run("import", write_bars(user.root.parent / "newer.parquet", **cut))


@pytest.fixture
def unpinned(tmp_path):
    """Sealed at its newest bar, in June 2012."""
    user = imported_workspace(tmp_path, planted_rows(1.5, 0).filter(pl.col("date") <= date(2012, 6, 29)))
    user.run("seal", "--yes")
    return user


def test_staleness_and_pages_follow_each_command(unpinned):
    user = unpinned
    user.run("run")
    user.run("daily")
    with serving(user) as ui:
        for sensor in ("holdout_sensor", "changes_sensor"):  # A command must need neither.
            ui.stop_sensor(sensor)
        assert ui.stale() == ui.with_status("MISSING") == set()
        assert ui.page("survivors")["summary"].startswith(f"{len(user.status()['survivors'])} of 8 trials survived")
        blocks = ui.page("holdout_blocks")
        assert (blocks["next_reseal"], blocks["budget_left"]) == (user.status()["next_reseal"], 5)

        [link] = set(re.findall(r"\[Open the report\]\((.*?)\)", str(ui.ask("{ assetNodes { description } }"))))
        assert "of 8 trials survived" in httpx.get(link, timeout=300, trust_env=False).text

        user.run("holdout", "submit", "trend", "--yes")
        assert ui.page("trials")["lifetime_n"] == user.status()["trials"] == 9
        assert (ui.page("holdout_blocks")["budget_left"], ui.stale()) == (4, set())

        user.run("deploy", "trend", "--yes")
        assert ui.stale() == TRADING
        user.run("daily")
        assert ui.stale() == set()

        import_through(user, date(2012, 8, 31))
        assert ui.stale() == TRADING
        user.run("daily", "--replay", "--as-of", "latest")
        assert ui.stale() == set()
        shown = str([ui.page(asset)["preview"] for asset in ("deployments", "live_signals", "attribution")])
        assert "trend(lookback=" in shown
        assert re.search(r"\$100,\d{3}\.\d\d", shown)
        assert not re.search(r"\de\+\d|'t[0-9a-f]{12}'", shown)

        user.add_strategy("second", SECOND)
        user.run("add", "second")
        assert ui.stale() == SWEEP
        user.run("run", "--only", "trend")
        assert ui.stale() == {"trials"}
        user.run("run")
        assert ui.stale() == set()

        direct.view(user)
        blocks = ui.page("holdout_blocks", "B1")
        assert (blocks["state"], blocks["budget_left"], "burned" in blocks["summary"]) == ("RETIRED", 0, True)
        assert "exceptions_signed_off" in ui.failed_checks("holdout_verdicts")

        import_through(user, date(2013, 12, 31))
        backfill = ui.backfill(*eventually(ui.partition_statuses))
        eventually(lambda: len(ui.runs(backfill)) == 2)
        assert [run["status"] for run in ui.runs(backfill)] == ["SUCCESS"] * 2
        assert direct.state(user).reseals == 1
        assert ui.page("holdout_blocks", "B1")["state"] == "TRAIN"
        assert ui.stale() == TRADING | SWEEP | {"bars", "features", "leakage_audit"}
    assert user.sql("FROM access_log WHERE NOT granted") == []


def test_a_sweep_is_priced_first_warns_of_what_it_leaves_out_and_can_be_terminated(swept, tmp_path):
    split = planted_rows(0.0, 7).with_columns(
        pl.when(pl.col("date") >= date(2001, 5, 14)).then(pl.col(name) / 2).otherwise(pl.col(name)).alias(name)
        for name in ("open", "high", "low", "close")
    )
    swept.run("import", write_bars(tmp_path / "split.parquet", BAD=split))
    with serving(swept) as ui:
        swept.add_strategy("second", SECOND)
        swept.add_strategy("pairs", PAIRS)
        swept.configure(strategies=("trend", "second", "pairs"), more='[surfaces.bad]\nsymbols = ["BAD"]')
        eventually(lambda: ui.page("sweep_plan").get("new_trials") == 3)
        assert ui.page("sweep_plan")["summary"].startswith("The next run adds 3 trials, taking N from 8 to 11.")
        assert ui.stale() >= SWEEP
        assert swept.status()["trials"] == 8

        run = ui.finished(ui.materialize())
        assert (run["status"], run["tags"]["rdco/new_trials"]) == ("SUCCESS", "3")
        assert set(run["tags"]["rdco/failed_checks"].split(", ")) == {"data_quality", "strategies_swept"}
        assert any(event["message"].startswith("This run adds 3 trials") for event in ui.log(run))
        assert (ui.stale(), ui.page("sweep_plan")["new_trials"]) == (set(), 0)
        assert "strategies/pairs.py" in ui.failed_checks("trials")["strategies_swept"]
        assert re.search("BAD.*2001-05-14.*--revise", ui.failed_checks("bars")["data_quality"])

        swept.run("ledger", "declare", 5, "--note", "Elsewhere", "--yes")
        assert (ui.page("trials")["lifetime_n"], ui.stale()) == (16, set(GATES))
        assert list(ui.failed_checks("trials")) == ["strategies_swept"]

        swept.add_strategy("slow", SLOW)
        swept.configure(strategies=("trend", "slow"))
        tags = ui.materialize("trials", "sweep_results")
        [run] = eventually(lambda: ui.runs(tags, ["STARTED"]))
        eventually(lambda: any("trials are stored" in event["message"] for event in ui.log(run)))
        ui.terminate(run)
        assert ui.outcome(tags) == "CANCELED"
        [(kept,)] = swept.sql("SELECT count(*) FROM sweep_results JOIN trials USING (trial_id) WHERE strategy = 'slow'")
        assert 0 < kept < 1500
        eventually(lambda: ui.page("sweep_results")["dagster/row_count"] == 11 + kept)
        assert "sweep_results" in ui.stale()
