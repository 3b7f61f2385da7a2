"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from rdco_assets.core.errors import ConfigError, DaskError
from rdco_assets.discovery.settings import DaskSettings
from rdco_assets.workflows.research import dask_cluster, planning
from rdco_assets.workspace import parse_config
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import CHECKOUT, TREND, User, strategy_source, synthetic_surface

# Only the sweep proper calls a null test. A worker dies of what it prints, if its folder has a file named `doomed`.
MORTAL = """
import io, os, sys

class Mortal(io.StringIO):
    def write(self, text):
        if "last words" in text and os.path.exists("doomed"):
            os.kill(os.getpid(), 9)

sys.stdout = Mortal()
"""
FATAL = strategy_source(
    "fatal",
    "return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)",
    fields="lookback: int = 63",
    grid={"lookback": list(range(20, 140, 5))},
    extra="""
    def null_test(self, market):
        print("last words")
        return NullResult("nothing", 1.0, None, True)
    """,
)
STRATEGIES = {
    "fatal": FATAL,
    "peek": strategy_source("peek", "return (market.returns.shift(-1) > 0) / 1"),
    "crash": strategy_source(
        "crash", "return market.close * 0 / self.by ** -1", fields="by: int = 1", grid={"by": [0, 1]}
    ),
}
TABLES = ("sweep_results", "trial_returns ORDER BY ALL", "gate_results", "family_confirmations")


class Loopback(ExitStack):
    """Each process has an empty folder of its own, and no way to know of the workspace."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        announced = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", 0, "--scheduler-file", announced)
        self.wait_until(lambda: announced.exists() and announced.read_text().endswith("}"))
        self.address = json.loads(announced.read_text())["address"]

    def start(self, role, *arguments, code=CHECKOUT):
        home = self.folder / f"{role}{len(self.workers)}"
        home.mkdir()
        quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *quiet, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(code)}
        process = self.enter_context(subprocess.Popen(command, cwd=home, env=environment))
        self.callback(process.kill)
        return process

    def add_workers(self, count, **options):
        for _ in range(count):
            flags = "--no-nanny", "--nthreads", 1, "--preload", MORTAL
            self.workers.append(self.start("worker", self.address, *flags, **options))
        with Client(self.address) as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=120)

    def doom(self, number):
        (self.folder / f"worker{number}" / "doomed").touch()

    def section(self, timeout=60):
        return f'[cluster]\nscheduler = "{self.address}"\ntimeout_seconds = {timeout}'

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.fixture
def loopback(tmp_path_factory):
    with Loopback(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def researcher(original, folder, section=""):
    user = copy_of(original, folder)
    for name, source in STRATEGIES.items():
        user.add_strategy(name, source)
    user.configure(["peek", "crash", "trend", "fatal"], more=section)
    return user


def outcome(user):
    direct.run(user)
    return user.status()["trials"], *(user.sql(f"FROM {table}") for table in TABLES)


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_and_n_whichever_workers_die(sealed_original, loopback, tmp_path):
    local = outcome(researcher(sealed_original, tmp_path / "local"))
    assert local[0] == 35
    assert {row[1] for row in local[1]} == {"ok", "crashed", "lookahead"}
    loopback.add_workers(2)
    assert outcome(researcher(sealed_original, tmp_path / "whole", loopback.section())) == local

    (tmp_path / "trend.py").write_text(TREND)
    options = ("calibrate", "--worlds", 6, "--ir", "0.75,1.5", "--strategy", tmp_path / "trend.py")
    rates = [User(tmp_path / name / "workspace").run(*options).out for name in ("local", "whole")]
    assert rates[0] == rates[1]

    loopback.doom(0)
    assert outcome(researcher(sealed_original, tmp_path / "one", loopback.section())) == local
    assert [worker.poll() for worker in loopback.workers] == [-signal.SIGKILL, None]

    loopback.doom(1)
    stranded = researcher(sealed_original, tmp_path / "none", loopback.section(timeout=3))
    assert "has no workers" in stranded.refused("run")
    assert len(stranded.sql("FROM sweep_results")) == 11
    stranded.configure(["peek", "crash", "trend", "fatal"])
    assert outcome(stranded) == local


@pytest.mark.slow
def test_a_cluster_that_cannot_do_the_work_says_why(sealed, loopback, tmp_path):
    sealed.configure(more=loopback.section(timeout=3))
    assert "has no workers" in sealed.refused("calibrate")

    edited = shutil.copytree(CHECKOUT / "rdco_assets", tmp_path / "other" / "rdco_assets")
    (edited / "core" / "new.py").write_text("NEW = 1")
    loopback.add_workers(1, code=edited.parent)
    assert f"Give it rdco {dask_cluster.build()}" in sealed.refused("calibrate")

    with Client(loopback.address, timeout=3) as client:
        joined_late = dask_cluster.DaskCluster(client, sealed.workspace.config.cluster)
        with pytest.raises(DaskError, match="a worker has rdco"):
            list(joined_late(zip, "ab", "cd"))
        loopback.scheduler.kill()
        for noticed in (lambda: True, lambda: client.status == "closed"):
            loopback.wait_until(noticed)
            with pytest.raises(DaskError, match="was lost"):
                list(joined_late(zip, "ab", "cd"))


def test_a_scheduler_that_is_not_there_is_named_and_the_trials_wait(sealed):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        sealed.configure(more=f'[cluster]\nscheduler = "{address}"\ntimeout_seconds = 0.2')
        direct.step(planning.register, sealed)
        with pytest.raises(DaskError, match=f"{address} cannot be reached"):
            direct.sweep(sealed)
    sealed.configure()
    assert direct.sweep(sealed) == sealed.status()["trials"] == 8


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(ConfigError, match="`dask` extra"),
        dask_cluster.spreading(DaskSettings(scheduler="127.0.0.1:0")),
    ):
        pass


@pytest.mark.parametrize("address", ["localhost", "http://127.0.0.1:1", "tcp://127.0.0.1:1/path"])
def test_an_address_needs_a_host_and_a_port(address):
    with pytest.raises(ConfigError, match="a host and a port"):
        parse_config(f'[cluster]\nscheduler = "{address}"'.encode())


def test_a_worker_gets_a_read_only_market_with_no_cache_and_no_later_bar():
    whole = synthetic_surface(bars=300).market
    market = whole.head(200)
    market.cached("anything", lambda: b"from the cache")
    packed = pickle.dumps(market)
    assert whole.inputs.close[199].tobytes() in packed
    assert whole.inputs.close[200].tobytes() not in packed
    assert b"from the cache" not in packed
    assert not pickle.loads(packed).inputs.close.flags.writeable
