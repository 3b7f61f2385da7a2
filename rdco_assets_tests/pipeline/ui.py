"""A Dagster server on loopback, and the GraphQL API that its pages use."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial

import httpx

DEADLINE_SECONDS = 240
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
        self.origin, self.process = f"http://127.0.0.1:{port}", process
        self.url = f"{self.origin}/graphql"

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

    def partition_statuses(self):
        query = """query($r: RepositorySelector!) {
            partitionSetOrError(repositorySelector: $r, partitionSetName: "holdout_job_partition_set") {
                ... on PartitionSet { partitionStatusesOrError { ... on PartitionStatuses {
                    results { partitionName runStatus } } } } } }"""
        found = self.ask(query, r=REPOSITORY)["partitionStatusesOrError"]["results"]
        return {row["partitionName"]: row["runStatus"] for row in found}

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
