"""A Dagster server on loopback, and the GraphQL API that its pages use."""

import json
import os
import signal
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress
from functools import partial

import httpx

DEADLINE_SECONDS = 240
REPOSITORY = {"repositoryLocationName": "rdco", "repositoryName": "__repository__"}


def eventually(find):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.3)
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

    def sensor_id(self, name="holdout_sensor"):
        assert self.process.poll() is None, "The server stopped."
        query = "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { id } } }"
        with suppress(httpx.TransportError):
            return self.ask(query, s=REPOSITORY | {"sensorName": name}).get("id")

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

    def backfill(self, *keys):
        query = """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
            ... on LaunchBackfillSuccess { backfillId } } }"""
        selector = {"repositorySelector": REPOSITORY, "partitionSetName": "holdout_job_partition_set"}
        return {"dagster/backfill": self.ask(query, p={"selector": selector, "partitionNames": keys})["backfillId"]}

    def launch(self, job, tags, **selection):
        query = "mutation($p: ExecutionParams!) { launchRun(executionParams: $p) { __typename } }"
        parameters = {
            "selector": REPOSITORY | {"jobName": job} | selection,
            "executionMetadata": {"tags": _pairs(tags)},
        }
        return self.ask(query, p=parameters)["__typename"]

    def materialize(self, *assets, job="__ASSET_JOB"):
        """With no assets, all of the job's. Returns the tags that find the run."""
        tags, selection = {"test": uuid.uuid4().hex}, [{"path": [asset]} for asset in assets] or None
        assert self.launch(job, tags, assetSelection=selection) == "LaunchRunSuccess"
        return tags

    def runs(self, tags, statuses=("SUCCESS", "FAILURE", "CANCELED")):
        """Newest first."""
        query = """query($t: [ExecutionTag!], $s: [RunStatus!]) { runsOrError(filter: {tags: $t, statuses: $s}) {
            ... on Runs { results { id status tags { key value } } } } }"""
        found = self.ask(query, t=_pairs(tags), s=statuses)["results"]
        return [run | {"tags": {tag["key"]: tag["value"] for tag in run["tags"]}} for run in found]

    def finished(self, tags):
        """The first run with these tags, once it has ended."""
        return eventually(lambda: self.runs(tags))[-1]

    def outcome(self, tags):
        return self.finished(tags)["status"]

    def log(self, run):
        query = """query($r: ID!) { logsForRun(runId: $r) { ... on EventConnection { events { __typename
            ... on MessageEvent { message level }
            ... on MaterializationEvent { assetKey { path } }
            ... on ExecutionStepFailureEvent { error { message stack causes { message } } } } } } }"""
        return self.ask(query, r=run["id"])["events"]

    def terminate(self, run):
        query = "mutation($r: String!) { terminateRun(runId: $r) { __typename } }"
        assert self.ask(query, r=run["id"])["__typename"] == "TerminateRunSuccess"

    def stop_sensor(self, name):
        """Dagster refuses if its daemon is storing the sensor's first state at that moment, so this asks again."""
        stop = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
        eventually(lambda: self.ask(stop, id=self.sensor_id(name))["__typename"] == "StopSensorMutationResult")

    def with_status(self, status):
        nodes = self.ask("{ assetNodes { assetKey { path } staleStatus } }")
        return {node["assetKey"]["path"][0] for node in nodes if node["staleStatus"] == status}

    def stale(self):
        return self.with_status("STALE")

    def page(self, asset, partition=None):
        """The metadata of its last materialization, in order. A table is a list of rows."""
        query = """query($k: AssetKeyInput!, $p: [String!]) { assetNodeOrError(assetKey: $k) { ... on AssetNode {
            assetMaterializations(limit: 1, partitions: $p) { metadataEntries { label
                ... on TextMetadataEntry { text } ... on IntMetadataEntry { intValue }
                ... on MarkdownMetadataEntry { mdStr } ... on TableMetadataEntry { table { records } } } } } } }"""
        events = self.ask(query, k={"path": [asset]}, p=partition and [partition])["assetMaterializations"]
        return {entry.pop("label"): _content(entry) for event in events for entry in event["metadataEntries"]}

    def failed_checks(self, asset):
        """What the asset's page shows as failed, with each description."""
        query = """query($k: AssetKeyInput!) { assetNodeOrError(assetKey: $k) { ... on AssetNode { assetChecksOrError {
            ... on AssetChecks { checks { name executionForLatestMaterialization {
                status evaluation { description } } } } } } } }"""
        checks = self.ask(query, k={"path": [asset]})["assetChecksOrError"]["checks"]
        last = {check["name"]: check["executionForLatestMaterialization"] for check in checks}
        failed = {name: own for name, own in last.items() if own and own["status"] == "FAILED"}
        return {name: own["evaluation"]["description"] for name, own in failed.items()}


def _content(entry):
    return list(map(json.loads, entry["table"]["records"])) if "table" in entry else next(iter(entry.values()), None)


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
