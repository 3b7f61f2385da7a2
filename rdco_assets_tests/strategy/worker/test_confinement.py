"""A strategy gets no data but its market, and leaves nothing behind, under Landlock and under audit hooks alone."""

import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import joblib
import numpy as np
import pytest

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.worker import landlock
from rdco_assets.strategy.worker.process import TRAIN_WORKER
from rdco_assets_tests.support import CHECKOUT, strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=300).market
needs_landlock = pytest.mark.skipif(not landlock.version(), reason="This kernel has no Landlock")


@pytest.fixture(scope="module", params=[pytest.param("landlock", marks=needs_landlock), "audit hooks"])
def library(request, tmp_path_factory):
    """A folder on the import path that holds modules, a package of the user's, one that pip put there, and data."""
    folder = tmp_path_factory.mktemp("library")
    for name in ("package/models", "placed", "placed-1.dist-info", "space/inner", "research/.rdco"):
        (folder / name).mkdir(parents=True)
    (folder / "shares.py").write_text("SHARE = 0.125")
    (folder / "space/inner/deep.py").write_text("SHARE = 0.125")
    (folder / "package/__init__.py").write_text("from .models.fixed import SHARE")
    (folder / "package/models/fixed.py").write_text("SHARE = 0.125")
    (folder / "placed/share.txt").write_text("0.125")
    (folder / "placed/__init__.py").write_text("SHARE = float(open(__path__[0] + '/share.txt').read())")
    (folder / "placed-1.dist-info/INSTALLER").write_text("pip")
    (folder / "placed-1.dist-info/RECORD").write_text("placed/__init__.py,,\nplaced/share.txt,,")
    for name in ("research/__init__.py", "research/rdco.toml", "research/.rdco/key"):
        (folder / name).touch()
    for name in ("forest.model", "package/models/forest.model"):
        joblib.dump([1], folder / name)
    with closing(sqlite3.connect(folder / "forecasts")) as database:
        database.execute("CREATE TABLE t (x)")
    duckdb.connect(folder / "forecasts.bin").close()
    MARKET.close.to_parquet(folder / "prices")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        if request.param == "audit hooks":
            patch.setattr(landlock, "version", lambda: 0)
        yield folder


def run(statements):
    return load(strategy_source("x", f"{statements}\nreturn market.members * 0.125")).weights({}, MARKET)


def require_landlock():
    if not landlock.version():
        pytest.skip("Audit hooks do not see native code")


@pytest.mark.parametrize("module", ["shares", "package", "placed", "space.inner.deep"])
def test_it_imports_what_is_on_the_path_with_an_installed_librarys_own_files(library, module):
    np.testing.assert_allclose(run(f"from {module} import SHARE; assert SHARE == 0.125"), 0.125)


@pytest.mark.parametrize(
    "statement",
    [
        "import joblib; joblib.load('{}/forest.model')",
        "import joblib; joblib.load('{}/package/models/forest.model')",
        "open('{}/research/.rdco/key')",
        f"open('{CHECKOUT}/rdco.toml')",
        "market.close.to_csv('{}/out')",
        "market.close.to_csv('out')",
        "import os; os.remove('{}/shares.py')",
    ],
)
def test_it_reads_and_writes_no_other_file_even_on_the_path(library, statement):
    before = set(library.rglob("*"))
    with pytest.raises(CannotRunError, match=r"PermissionError at line 12.*custom series"):
        run(statement.format(library))
    assert set(library.rglob("*")) == before


@pytest.mark.parametrize(
    "statement",
    [
        "import sqlite3; sqlite3.connect('{}/forecasts').execute('SELECT * FROM t')",
        "import duckdb; duckdb.connect('{}/forecasts.bin', read_only=True)",
        "import polars as pl; pl.read_parquet('{}/prices')",
        "import duckdb; duckdb.sql('SELECT 1').write_parquet('{}/out')",
    ],
)
def test_nor_does_native_code(library, statement):
    if "sqlite3" not in statement:
        require_landlock()
    with pytest.raises(StrategyError, match=r"line 12: .*(denied|unable to open)"):
        run(statement.format(library))
    assert not (library / "out").exists()


def test_it_opens_no_connection(library, tmp_path_factory):
    local = str(tmp_path_factory.mktemp("s") / "s")
    for family, address in ((socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, local)):
        with socket.create_server(address, family=family) as server:
            with pytest.raises(CannotRunError, match="PermissionError at line 12"):
                run(f"import socket; socket.socket({int(family)}).connect({server.getsockname()!r})")
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()


def test_it_has_no_keys_and_no_workspace_and_its_scratch_files_go_with_it(library, monkeypatch, capsys, tmp_path):
    (tmp_path / "rdco.toml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    for name in ("APCA_API_SECRET_KEY", "TIINGO_API_KEY", "RDCO_WORKSPACE"):
        monkeypatch.setenv(name, str(tmp_path))
    TRAIN_WORKER.stop()
    run("import os, sys, tempfile; print(tempfile.mkstemp()[1]); print(os.environ, os.getcwd(), sys.path, sys.argv)")
    scratch, seen = capsys.readouterr().out.splitlines()
    assert (Path(scratch).exists(), str(tmp_path) in seen) == (True, False)
    TRAIN_WORKER.stop()
    assert not Path(scratch).parents[1].exists()


@pytest.mark.slow
def test_the_usual_libraries_work_in_it(library):
    body = """
from sklearn.ensemble import RandomForestRegressor
RandomForestRegressor(4, n_jobs=2).fit(market.close, market.close["A"])
import duckdb, matplotlib.pyplot, numba, polars, statsmodels.api, vectorbt
assert numba.njit(lambda x: x + 1)(1) == duckdb.sql("SELECT 2").fetchall()[0][0] == polars.Series([1, 1]).sum()
assert market.sessions_left_in_month.max() < 23 and market.dates.tz_localize("America/New_York") is not None"""
    np.testing.assert_allclose(run(body), 0.125)
