"""`dagster dev` in the checkout, used with a mouse."""

import os
import re
import subprocess
import sys
from datetime import date

import pytest
from playwright.sync_api import expect

from rdco_assets_tests import direct
from rdco_assets_tests.pipeline.ui import eventually, serving
from rdco_assets_tests.support import CHECKOUT

pytestmark = [pytest.mark.slow, pytest.mark.reported, pytest.mark.browser]

GROUPS = ["data", "discovery", "gates", "holdout", "trading", "monitoring"]
ASSETS = ["landed_bars", "bars", "trials", "dsr_gate", "survivors", "holdout_verdicts", "live_signals", "orders"]
LEFT = "label => label.closest('foreignObject').x.baseVal.value"


def lefts(page, names):
    graph = page.locator("svg:has(foreignObject)").first
    return [graph.get_by_text(name, exact=True).first.evaluate(LEFT) for name in names]


def read_the_lineage(page, ui):
    usual = page.viewport_size
    page.set_viewport_size({"width": 2400, "height": 1400})  # Dagster names no asset when it has to zoom out further.
    page.goto(f"{ui.origin}/asset-groups")
    groups = lefts(page, GROUPS)
    assert groups == sorted(set(groups))
    page.keyboard.press("Alt+e")
    assets = lefts(page, ASSETS)
    assert assets == sorted(set(assets))
    page.set_viewport_size(usual)


def see_the_cost(page, ui):
    eventually(lambda: ui.page("sweep_plan").get("new_trials"))
    page.goto(f"{ui.origin}/assets/sweep_plan")
    expect(page.get_by_text("The next run adds 8 trials, taking N from 0 to 8.").first).to_be_in_viewport()


def materialize_all(page, ui, user):
    before = user.sql("FROM holdout_blocks"), user.sql("FROM access_log")
    page.goto(f"{ui.origin}/asset-groups")
    page.get_by_role("button", name="Materialize all").click()
    assert ui.outcome({"dagster/from_ui": "true"}) == "SUCCESS"
    assert user.status()["survivors"]
    assert (user.sql("FROM holdout_blocks"), user.sql("FROM access_log")) == before


def see_the_funnel(page, ui):
    page.goto(f"{ui.origin}/assets/gate_results")
    expect(page.get_by_text(re.compile(r"of 8 trials survived every gate")).first).to_be_in_viewport()
    page.get_by_role("row").filter(has_text="The funnel on main").get_by_text("Show Markdown").click()
    expect(page.get_by_role("dialog").get_by_role("img", name="chart")).to_have_js_property("naturalWidth", 630)


def see_the_failed_check(page, ui):
    page.goto(f"{ui.origin}/runs")
    expect(page.get_by_text("rdco/failed_checks: strategy_contract")).to_be_visible()
    page.goto(f"{ui.origin}/assets/trials?view=checks&checkDetail=strategy_contract")
    expect(page.get_by_text("Every strategy file that a surface lists loads")).to_be_visible()
    expect(page.get_by_text("Failed", exact=True).first).to_be_visible()
    expect(page.get_by_text(re.compile(r"strategies/broken\.py.*Syntax error")).first).to_be_visible()


def see_an_edit(page, ui, user):
    user.configure(strategies=("trend",), horizon="weekly")
    eventually(lambda: "survivors" in ui.stale())
    page.goto(f"{ui.origin}/assets/survivors")
    expect(page.get_by_text("Unsynced").first).to_be_in_viewport()


def backfill_a_reseal(page, ui, user):
    direct.set_date(user, date(2013, 12, 31))
    page.goto(f"{ui.origin}/locations/rdco/jobs/holdout_job/partitions")
    page.get_by_role("button", name="Launch backfill").click()
    page.get_by_text("Select a partition or create one").click()
    page.get_by_role("menuitem", name="B2").click()
    page.get_by_text("Launch holdout_job backfill").click()
    page.get_by_role("button", name=re.compile("Submit 1 run")).click()
    assert ui.outcome({"dagster/partition": "B2"}) == "SUCCESS"
    assert direct.state(user).reseals == 1
    assert user.sql("SELECT count(*) FROM access_log WHERE NOT granted") == [(0,)]


def test_lineage_materialize_all_a_failed_check_and_a_reseal_backfill(sealed, page):
    def dagster_dev(port, **options):
        line = [sys.executable, "-m", "dagster", "dev", "--port", str(port)]
        return subprocess.Popen(line, cwd=CHECKOUT, env=os.environ | {"RDCO_WORKSPACE": str(sealed.root)}, **options)

    sealed.add_strategy("broken", "def (")
    sealed.configure(strategies=("trend", "broken"))
    with serving(sealed, dagster_dev) as ui:
        eventually(lambda: "B2" in ui.partition_statuses())
        read_the_lineage(page, ui)
        # The sensor would make the reseal before a person could.
        ui.stop_sensor("holdout_sensor")
        see_the_cost(page, ui)
        materialize_all(page, ui, sealed)
        see_the_funnel(page, ui)
        see_the_failed_check(page, ui)
        see_an_edit(page, ui, sealed)
        backfill_a_reseal(page, ui, sealed)
        backfills = ui.ask("{ partitionBackfillsOrError { ... on PartitionBackfills { results { numPartitions } } } }")
        assert backfills["results"] == [{"numPartitions": 1}]
    sealed.run("ledger", "verify")
