"""Workspaces at each stage. Each is built once for a test process, and every test gets a copy of its own."""

import gc
import os
import shutil
import threading
import time
from datetime import date
from pathlib import Path

import pytest

from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets_tests import direct
from rdco_assets_tests.inbox import Inbox
from rdco_assets_tests.remembering import _make_every_run_real, _remember_strategy_runs  # noqa: F401
from rdco_assets_tests.support import SEAL_DATE, User, edge_that_ends, imported_workspace, planted_rows

MEMORY_DISK = Path("/dev/shm")


def pytest_configure():
    """DuckDB and Dagster sync every write. Workspaces in memory, where there is room, save a quarter of the time."""
    if os.access(MEMORY_DISK, os.W_OK) and shutil.disk_usage(MEMORY_DISK).free > 4 * 2**30:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY_DISK))


def pytest_collection_finish():
    """The libraries' objects stay to the end, so the garbage collector need not walk them."""
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """The CI script gives the slow tests a time after which none starts, since machines differ threefold in speed."""
    if item.get_closest_marker("slow") and time.time() > float(os.environ.get("RDCO_SLOW_TESTS_UNTIL", "inf")):
        pytest.skip("not started by RDCO_SLOW_TESTS_UNTIL; `make test-slow` runs them all")


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RDCO_WORKSPACE", "RDCO_ALERT_URLS", "DAGSTER_HOME", "APCA_API_BASE_URL", "APCA_API_KEY_ID"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def _dagster_hears_only_of_runs(request, monkeypatch):
    """Reporting takes half a second a command, so it is left to the tests that are marked `reported`."""
    if not request.node.get_closest_marker("reported"):
        monkeypatch.setattr("rdco_assets.pipeline.reporting.report", lambda *_: None)


@pytest.fixture(autouse=True)
def _no_second_worker_from_an_earlier_test():
    """One that is running is given work that would not be worth starting it for."""
    SECOND_WORKER.stop()


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RDCO_REAL_DATA"):
        pytest.skip("RDCO_REAL_DATA does not name a folder of real prices")
    return Path(os.environ["RDCO_REAL_DATA"]).resolve()


def copy_of(user, folder):
    return User(Path(shutil.copytree(user.root, folder / "workspace")))


@pytest.fixture(scope="session")
def imported_original(tmp_path_factory):
    return imported_workspace(tmp_path_factory.mktemp("imported"), planted_rows(1.5, 0))


@pytest.fixture(scope="session")
def sealed_original(imported_original, tmp_path_factory):
    user = copy_of(imported_original, tmp_path_factory.mktemp("sealed"))
    user.run("seal", "--as-of", SEAL_DATE, "--yes")
    return user


@pytest.fixture(scope="session")
def swept_original(sealed_original, tmp_path_factory):
    user = copy_of(sealed_original, tmp_path_factory.mktemp("swept"))
    user.run("run")
    return user


@pytest.fixture(scope="session")
def doomed_original(tmp_path_factory):
    user = imported_workspace(tmp_path_factory.mktemp("doomed"), edge_that_ends(date(2007, 6, 1)))
    user.run("seal", "--as-of", SEAL_DATE, "--yes")
    user.run("run")
    return user


@pytest.fixture
def imported(imported_original, tmp_path):
    """Bars from 1992 to 2024 of SYN, which has a planted IR of 1.5, and of IDX."""
    return copy_of(imported_original, tmp_path)


@pytest.fixture
def sealed(sealed_original, tmp_path):
    """`imported`, sealed as of `SEAL_DATE`."""
    return copy_of(sealed_original, tmp_path)


@pytest.fixture
def swept(swept_original, tmp_path):
    """`sealed`, after a run of the eight cells of `trend`."""
    return copy_of(swept_original, tmp_path)


@pytest.fixture
def doomed(doomed_original, tmp_path):
    """Like `swept`, but the edge ends with TRAIN, so its survivors fail the holdout."""
    return copy_of(doomed_original, tmp_path)


@pytest.fixture(scope="session")
def passed_original(swept_original, tmp_path_factory):
    user = copy_of(swept_original, tmp_path_factory.mktemp("passed"))
    assert direct.submit(user, direct.survivors(user)[0]) == "PASS"
    return user


@pytest.fixture
def passed(passed_original, tmp_path):
    """`swept`, after its best survivor has passed the holdout."""
    return copy_of(passed_original, tmp_path)


@pytest.fixture
def without_dagster(monkeypatch):
    """Commands run their jobs' steps directly."""
    for name in ("run_holdout", "run_research", "run_sweep", "run_judging"):
        monkeypatch.setattr(f"rdco_assets.pipeline.launch.{name}", getattr(direct.Jobs(), name))


@pytest.fixture
def inbox(monkeypatch):
    with Inbox() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("RDCO_ALERT_URLS", f"{server.url}/token")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()
