"""`rdco ui` on loopback, driven through the GraphQL API that its pages use."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial

import dagster as dg
import httpx
import pytest

from rdco_assets.pipeline.dead_runs import COMMAND_TAGS
from rdco_assets.workflows import planning
from rdco_assets_tests import direct
from rdco_assets_tests.support import CHECKOUT

DEADLINE_SECONDS = 600
REPOSITORY = {"repositoryLocationName": "rdco", "repositoryName": "__repository__"}
SENSOR = REPOSITORY | {"sensorName": "holdout_sensor"}


def eventually(find):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(1)
    return found


class Ui:
    def __init__(self, port, process):
        self.url, self.process = f"http://127.0.0.1:{port}/graphql", process

    def ask(self, query, **variables):
        answer = httpx.post(
            self.url, json={"query": query, "variables": variables}, timeout=300, trust_env=False
        ).json()
        assert "errors" not in answer, answer
        [value] = answer["data"].values()
        return value

    def sensor_id(self):
        assert self.process.poll() is None, "The server stopped."
        query = "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { id } } }"
        with suppress(httpx.TransportError):
            return self.ask(query, s=SENSOR).get("id")

    def add_partition(self, key):
        query = """mutation($r: RepositorySelector!, $k: String!) {
            addDynamicPartition(repositorySelector: $r, partitionsDefName: "holdout_blocks", partitionKey: $k) {
                __typename } }"""
        assert self.ask(query, r=REPOSITORY, k=key)["__typename"] == "AddDynamicPartitionSuccess"

    def backfill(self, key):
        query = """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
            ... on LaunchBackfillSuccess { backfillId } } }"""
        selector = {"repositorySelector": REPOSITORY, "partitionSetName": "holdout_job_partition_set"}
        return {"dagster/backfill": self.ask(query, p={"selector": selector, "partitionNames": [key]})["backfillId"]}

    def launch(self, job, tags, **selection):
        query = "mutation($p: ExecutionParams!) { launchRun(executionParams: $p) { __typename } }"
        parameters = {
            "selector": REPOSITORY | {"jobName": job} | selection,
            "executionMetadata": {"tags": _pairs(tags)},
        }
        return self.ask(query, p=parameters)["__typename"]

    def outcome(self, tags):
        """How the first run with these tags ends."""
        query = """query($t: [ExecutionTag!]) { runsOrError(filter: {tags: $t, statuses: [SUCCESS, FAILURE]}) {
            ... on Runs { results { status } } } }"""
        return eventually(lambda: self.ask(query, t=_pairs(tags))["results"])[-1]["status"]


def _pairs(tags):
    return [{"key": key, "value": value} for key, value in tags.items()]


@contextmanager
def serving(user, start=None):
    """`start(port, **options)` starts the server; by default it is `rdco ui`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with (user.root.parent / "ui.log").open("w") as log:
        start = start or partial(user.spawn, "ui", "--port")
        process = start(port, stdout=log, stderr=subprocess.STDOUT, start_new_session=True)
    try:
        ui = Ui(port, process)
        eventually(ui.sensor_id)
        yield ui
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # The group that this test started.
        process.wait()


def leave_a_killed_run(user, tags):
    with dg.DagsterInstance.from_config(str(user.workspace.dagster_home)) as instance:
        return instance.add_run(dg.DagsterRun("research_job", status=dg.DagsterRunStatus.STARTED, tags=tags)).run_id


def refusals(user):
    return user.sql("SELECT principal, scope, authorized_by FROM access_log WHERE NOT granted ORDER BY seq")


@pytest.mark.slow
def test_the_daemon_does_what_is_due_and_nothing_else(sealed):
    ledger = sealed.sql("FROM ledger")
    leave_a_killed_run(sealed, {})
    with serving(sealed) as ui:
        early = ui.backfill("B2")
        ui.add_partition("B9")
        made_up = ui.backfill("B9")
        forged = {"dagster/partition": "B1", "dagster/sensor_name": "holdout_sensor", "rdco/authorized": "true"}
        assert ui.launch("holdout_job", forged) == "LaunchRunSuccess"
        assert ui.launch("__ASSET_JOB", {}, assetSelection=[{"path": ["holdout_blocks"]}]) != "LaunchRunSuccess"
        report = """mutation { reportRunlessAssetEvents(eventParams: {eventType: ASSET_MATERIALIZATION,
            assetKey: {path: ["holdout_blocks"]}, partitionKeys: ["B2"]}) { __typename } }"""
        assert ui.ask(report)["__typename"] == "ReportRunlessAssetEventsSuccess"

        assert [ui.outcome(tags) for tags in (early, made_up, forged)] == ["FAILURE"] * 3
        eventually(lambda: len(refusals(sealed)) >= 4)
        assert sorted((principal, scope, reason[:14]) for principal, scope, reason in refusals(sealed)) == [
            ("dagster", "direct materialization of holdout_blocks for 'B2'", "Only holdout_j"),
            ("dagster:backfill", "holdout_job for 'B2'", "Nothing is due"),
            ("dagster:backfill", "holdout_job for 'B9'", "There is no bl"),
            ("dagster:sensor", "holdout_job for 'B1'", "Nothing is due"),
        ]
        assert sealed.sql("FROM ledger") == ledger

        leave_a_killed_run(sealed, COMMAND_TAGS)
        planning.begin_run(sealed.workspace, date(2013, 12, 31), [])
        assert ui.outcome({"dagster/sensor_name": "holdout_sensor", "dagster/partition": "B2"}) == "SUCCESS"
        assert direct.state(sealed).reseals == 1

        stop = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
        assert ui.ask(stop, id=ui.sensor_id())["__typename"] == "StopSensorMutationResult"

    with serving(sealed) as ui:  # A new daemon, since a tick that is under way outlives its sensor's stop.
        planning.begin_run(sealed.workspace, date(2014, 12, 31), [])
        assert ui.outcome(ui.backfill("B2")) == "SUCCESS"
    assert direct.state(sealed).reseals == 2
    assert sealed.status()["trials"] == 0
    sealed.run("ledger", "verify")


@pytest.mark.slow
def test_dagster_dev_in_the_checkout_materializes_all_and_leaves_the_blocks_alone(sealed):
    def dagster_dev(port, **options):
        line = [sys.executable, "-m", "dagster", "dev", "--port", str(port)]
        return subprocess.Popen(line, cwd=CHECKOUT, env=os.environ | {"RDCO_WORKSPACE": str(sealed.root)}, **options)

    before = sealed.sql("FROM holdout_blocks"), sealed.sql("FROM access_log")
    with serving(sealed, dagster_dev) as ui:
        nodes = ui.ask("{ assetNodes { assetKey { path } isMaterializable } }")
        assert [node["assetKey"]["path"] for node in nodes if not node["isMaterializable"]] == [["holdout_blocks"]]
        everything = [node["assetKey"] for node in nodes if node["isMaterializable"]]
        assert ui.launch("__ASSET_JOB", {"test": "all"}, assetSelection=everything) == "LaunchRunSuccess"
        assert ui.outcome({"test": "all"}) == "SUCCESS"
    assert sealed.status()["survivors"]
    assert (sealed.sql("FROM holdout_blocks"), sealed.sql("FROM access_log")) == before


def test_a_command_closes_the_run_of_one_that_was_killed(sealed):
    killed, of_the_daemon = leave_a_killed_run(sealed, COMMAND_TAGS), leave_a_killed_run(sealed, {})
    sealed.run("seal", "--yes")
    with dg.DagsterInstance.from_config(str(sealed.workspace.dagster_home)) as instance:
        assert [instance.get_run_by_id(run).status.value for run in (killed, of_the_daemon)] == ["FAILURE", "STARTED"]


def test_a_port_in_use_is_named(sealed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another with --port" in sealed.refused("ui", "--port", taken.getsockname()[1])
