from datetime import date

import dagster as dg

from rdco_assets.pipeline.data import fetch_job
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.pipeline.resources import WorkspaceResource
from rdco_assets.pipeline.schedules import fetch_schedule
from rdco_assets_tests.data.vendors.services import DAYS, WEB_PAGE, Answer, Time


def launches(user, day=DAYS[-1]):
    resources = {"workspace": WorkspaceResource(root=str(user.root))}
    context = dg.build_schedule_context(scheduled_execution_time=Time(day, hour=20).now, resources=resources)
    return isinstance(fetch_schedule(context), dg.RunRequest)


def test_the_schedule_waits_for_the_owner_and_for_a_trading_day(user, configure):
    assert fetch_schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    assert not launches(user)
    assert launches(configure(user, schedule="on"))
    assert "will now fetch after each close" in configure(user).run("fetch", "--source", "fred").out
    assert launches(user)
    assert not launches(user, date(2024, 7, 4))
    assert not launches(configure(user, schedule="off"))


def test_the_job_fetches_and_reports_each_source_and_does_nothing_else(user, server):
    server.script = [Answer(WEB_PAGE)]
    result = build_definitions(user.root).resolve_job_def(fetch_job.name).execute_in_process()
    (event,) = result.get_asset_materialization_events()
    metadata = {key: entry.value for key, entry in event.materialization.metadata.items()}
    assert (metadata["dagster/row_count"], metadata["yfinance"], metadata["fred"]) == (2, *["1 downloaded."] * 2)
    assert "a web page" in metadata["cboe"]
    checks = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    assert checks == {"ledger_integrity": True, "fetch_succeeded": False}
    assert not launches(user)
