"""`rdco ui` on loopback, driven through the GraphQL API that its pages use."""

import socket
from datetime import date

import dagster as dg
import pytest

from rdco_assets.pipeline.dead_runs import COMMAND_TAGS
from rdco_assets_tests import direct
from rdco_assets_tests.pipeline.ui import eventually, serving


def leave_a_killed_run(user, tags):
    with dg.DagsterInstance.from_config(str(user.workspace.dagster_home)) as instance:
        return instance.add_run(dg.DagsterRun("research_job", status=dg.DagsterRunStatus.STARTED, tags=tags)).run_id


def refusals(user):
    return user.sql("SELECT principal, scope, authorized_by FROM access_log WHERE NOT granted ORDER BY seq")


@pytest.mark.slow
@pytest.mark.reported
def test_the_daemon_does_what_is_due_and_nothing_else(sealed):
    ledger = sealed.sql("FROM ledger")
    leave_a_killed_run(sealed, {})
    with serving(sealed) as ui:
        assert ui.partition_statuses() == {"B1": "SUCCESS", "B2": None}  # `rdco seal` ran the first.
        early = ui.backfill("B2")
        ui.add_partition("B9")
        made_up = ui.backfill("B9")
        forged = {"dagster/partition": "B1", "dagster/sensor_name": "holdout_sensor", "rdco/authorized": "true"}
        assert ui.launch("holdout_job", forged) == "LaunchRunSuccess"
        assert ui.launch("__ASSET_JOB", {}, assetSelection=[{"path": ["holdout_blocks"]}]) != "LaunchRunSuccess"
        report = """mutation { reportRunlessAssetEvents(eventParams: {eventType: ASSET_MATERIALIZATION,
            assetKey: {path: ["holdout_blocks"]}, partitionKeys: ["B2"]}) { __typename } }"""
        assert ui.ask(report)["__typename"] == "ReportRunlessAssetEventsSuccess"

        assert [ui.outcome(tags) for tags in (early, made_up, forged)] == ["SUCCESS", "FAILURE", "FAILURE"]
        assert ui.finished(early)["tags"]["rdco/result"].endswith("the next reseal is on 2013-07-03.")
        [error] = [event["error"] for event in ui.log(ui.finished(made_up)) if event.get("error")]
        sentence = "There is no block 'B9': blocks are made by the calendar or a seal, not by naming them."
        assert error == {"message": f"rdco.RefusedError: {sentence}\n", "stack": [], "causes": []}
        eventually(lambda: len(refusals(sealed)) >= 3)
        assert sorted((principal, scope, reason[:14]) for principal, scope, reason in refusals(sealed)) == [
            ("dagster", "direct materialization of holdout_blocks for 'B2'", "Only holdout_j"),
            ("dagster:backfill", "holdout_job for 'B9'", "There is no bl"),
            ("dagster:sensor", "holdout_job for 'B1'", "Nothing is due"),
        ]
        assert sealed.sql("FROM ledger") == ledger

        leave_a_killed_run(sealed, COMMAND_TAGS)
        direct.set_date(sealed, date(2013, 12, 31))
        assert ui.outcome({"dagster/sensor_name": "holdout_sensor", "dagster/partition": "B2"}) == "SUCCESS"
        assert direct.state(sealed).reseals == 1
    assert "DEBUG" not in (sealed.root.parent / "ui.log").read_text()
    assert sealed.status()["trials"] == 0
    sealed.run("ledger", "verify")


def test_a_command_closes_the_run_of_one_that_was_killed(sealed):
    killed, of_the_daemon = leave_a_killed_run(sealed, COMMAND_TAGS), leave_a_killed_run(sealed, {})
    sealed.run("seal", "--yes")
    with dg.DagsterInstance.from_config(str(sealed.workspace.dagster_home)) as instance:
        assert [instance.get_run_by_id(run).status.value for run in (killed, of_the_daemon)] == ["FAILURE", "STARTED"]


def test_a_port_in_use_is_named(sealed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in sealed.refused("ui", "--port", taken.getsockname()[1])
