"""What commands leave in Dagster's instance, with no daemon. `test_running_from_the_ui.py` asks the server itself."""

import shutil
from datetime import date

import dagster as dg
import polars as pl
import pytest

from rdco_assets import api
from rdco_assets.core.ids import content_id
from rdco_assets.pipeline.reporting import reported
from rdco_assets.workflows.lineage.dependencies import DEPENDENCIES, GATES
from rdco_assets.workflows.lineage.versions import Versions
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import SEAL_DATE, TREND, edge_that_ends, imported_workspace, planted_rows, write_bars
from rdco_assets_tests.theses import SOURCE

pytestmark = [pytest.mark.slow, pytest.mark.reported]

SWEEP = {"trials", "sweep_results", *GATES}
TRADING = {"live_signals", "broker_state", "fills", "attribution", "target_positions", "orders", "drift"}
RESEARCH = SWEEP | {"bars", "features", "leakage_audit"}


def last_events(user):
    with dg.DagsterInstance.from_config(str(user.workspace.dagster_home)) as instance:
        events = {name: instance.get_latest_materialization_event(dg.AssetKey(name)) for name in DEPENDENCIES}
    return {name: event.asset_materialization for name, event in events.items() if event}


def stale(user):
    """By Dagster's rule: a parent's version is not the one that the asset was made from."""
    tags = {name: event.tags for name, event in last_events(user).items()}
    return {
        name
        for name, own in tags.items()
        for parent in set(DEPENDENCIES[name]) - {"holdout_blocks"}
        if own[f"dagster/input_data_version/{parent}"] != tags.get(parent, {}).get("dagster/data_version")
    }


@pytest.fixture(scope="module")
def trading_original(swept_original, tmp_path_factory):
    user = copy_of(swept_original, tmp_path_factory.mktemp("trading"))
    user.run("incubate", "trend")
    user.run("daily")
    return user


@pytest.fixture
def trading(trading_original, tmp_path):
    return copy_of(trading_original, tmp_path)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", set()),
        ('note = "Only a note"\n[alerts]\nurls = []', set()),
        ("[gates]\nmin_trials = 500", set(GATES)),
        ("[gates]\nmin_trials = 1", set()),  # A looser policy waits for the next block.
        ("[engine]\ncost_bps = 9", SWEEP | TRADING),
        ("[sweep]\nwarmup_bars = 300", RESEARCH),
        ("[sizing]\nmethod = 'follow'", TRADING),
    ],
)
def test_a_setting_puts_out_of_date_what_reads_it(trading, more, expected):
    trading.configure(more=more)
    trading.run("today")
    assert stale(trading) == expected


def test_an_edit_to_code_or_to_a_grid_does_and_one_to_a_comment_does_not(trading):
    edits = {
        TREND.replace("> 0", "> 0.01"): SWEEP,
        f"# Why.\n{TREND}": set(),
        TREND.replace("[42, ", "[30, 42, "): SWEEP,
    }
    for source, expected in edits.items():
        trading.add_strategy("trend", source)
        trading.run("today")
        assert stale(trading) == expected


def test_only_a_revision_inside_train_reaches_research(trading, tmp_path):
    trading.run("import", write_bars(tmp_path / "unused.parquet", OTHER=planted_rows(0.0, 9)))
    assert stale(trading) == TRADING
    trading.run("import", write_bars(tmp_path / "late.parquet", SYN=edge_that_ends(date(2015, 1, 1))), "--revise")
    assert stale(trading) == TRADING
    trading.run("import", write_bars(tmp_path / "early.parquet", SYN=edge_that_ends(date(2000, 1, 1))), "--revise")
    assert stale(trading) == TRADING | RESEARCH


def test_a_halt_and_a_resume_leave_nothing_out_of_date_and_show_on_the_page(trading):
    for command, is_halted in ((["halt", "--reason", "A test"], True), (["resume"], False)):
        trading.run(*command)
        assert stale(trading) == set()
        assert ("halted" in last_events(trading)["target_positions"].metadata["summary"].value) == is_halted


def test_a_check_is_shown_afresh_when_only_its_finding_has_changed(swept):
    def calendar_passes():
        with dg.DagsterInstance.from_config(str(swept.workspace.dagster_home)) as instance:
            key = dg.AssetCheckKey(dg.AssetKey("holdout_verdicts"), "reseal_calendar")
            return instance.get_latest_asset_check_evaluation_record(key).evaluation.passed

    assert calendar_passes()
    with reported(swept.workspace):
        direct.set_date(swept, date(2013, 12, 31))
    assert not calendar_passes()


def test_an_ensemble_and_a_thesis_are_reported(swept):
    config = swept.root / "rdco.toml"
    config.write_text(config.read_text().replace('["daily"]', '["daily", "weekly"]'))
    api.run(workspace=swept.root)
    api.ensemble(workspace=swept.root)
    assert (stale(swept), last_events(swept)["trials"].metadata["lifetime_n"].value) == (set(), 17)
    swept.add_strategy("cycle", SOURCE)
    swept.run("thesis", "validate", "cycle")
    events = last_events(swept)
    assert (events["trials"].metadata["lifetime_n"].value, events["gate_results"].metadata["judged"].value) == (18, 18)
    assert stale(swept) == {"sweep_results", *GATES}


def test_with_its_records_lost_all_that_has_rows_is_out_of_date_until_a_run(swept):
    swept.workspace.lineage_path.unlink()
    shutil.rmtree(swept.workspace.dagster_home)
    api.declare(1, "Elsewhere", workspace=swept.root)
    assert stale(swept) == RESEARCH
    swept.run("run")
    assert stale(swept) == set()


def test_no_version_depends_on_a_value_past_the_wall(swept, tmp_path):
    late, prices = pl.col("date") > date(2008, 1, 1), pl.col("open", "high", "low", "close")
    other = imported_workspace(tmp_path / "other", planted_rows(1.5, 0).with_columns(prices * (1 + 0.01 * late)))
    direct.seal(other, SEAL_DATE)
    other.run("run")
    assert other.sql("SELECT content_hash FROM holdout_blocks") != swept.sql("SELECT content_hash FROM holdout_blocks")
    assert Versions(other.state).read(DEPENDENCIES) == Versions(swept.state).read(DEPENDENCIES)


def test_the_version_of_a_table_of_live_prices_needs_the_key(trading):
    plain = content_id(trading.sql("SELECT count(*), sum(hash(t)) FROM target_positions t"), 0)
    assert Versions(trading.state)["target_positions"] == trading.workspace.stores.sign(plain) != plain
