"""The built wheel, installed away from the checkout with only what it declares, and used as the manual says.

`RDCO_TEST_PYTHON` names another interpreter to install it for, and `RDCO_TEST_SOURCE` something else to install, such
as `git+file:///path/to/checkout`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from rdco_assets_tests.manual import assert_shows, blocks, transcript
from rdco_assets_tests.support import CHECKOUT, DATES, User, planted_rows

pytestmark = [pytest.mark.slow, pytest.mark.reported, pytest.mark.xdist_group("installed")]

OFFLINE = "import os, sys; sys.addaudithook(lambda event, _: event == 'socket.connect' and os._exit(9))"


def call(*line, **options):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed():
    """The `bin` folder of a new environment. It is on disk, where uv can link its cache and programs may run."""
    uv = shutil.which("uv", path=os.pathsep.join([str(CHECKOUT / ".tools" / "bin"), os.environ["PATH"]]))
    assert uv, "uv is missing. `make test-slow` installs it."
    folder = Path(tempfile.mkdtemp(prefix="rdco-installed-"))
    call(uv, "build", "--python", sys.executable, "--no-build-isolation", "--out-dir", folder, CHECKOUT)
    source = os.environ.get("RDCO_TEST_SOURCE") or next(folder.glob("*.whl"))
    call(uv, "venv", "--python", os.environ.get("RDCO_TEST_PYTHON", sys.executable), folder / "venv")
    call(uv, "pip", "install", "--python", folder / "venv", "--constraint", CHECKOUT / "requirements.txt", source)
    yield folder / "venv" / "bin"
    shutil.rmtree(folder)


def shell_in(installed, home):
    """Runs a script in a folder under this home."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}
    environment = kept | {"HOME": str(home), "PATH": os.pathsep.join([str(installed), os.defpath])}
    return lambda script, folder=".": call("bash", "-ec", script, cwd=home / folder, env=environment)


@pytest.fixture
def shell(installed, tmp_path):
    return shell_in(installed, tmp_path)


@pytest.fixture(scope="module")
def first_demo(installed, tmp_path_factory):
    """Its folder, and what it printed. It may open no connection."""
    home = tmp_path_factory.mktemp("demo")
    (home / "sitecustomize.py").write_text(OFFLINE)
    return home / "rdco-demo", shell_in(installed, home)("PYTHONPATH=~ rdco demo")


@pytest.fixture
def demo(first_demo, tmp_path):
    """The test's own copy of the demo's workspace."""
    return User(shutil.copytree(first_demo[0], tmp_path / "rdco-demo"))


def follow(page, shell, folder="."):
    """Types a page's commands, and compares what they print with what it shows."""
    assert transcript(page)
    for command, shown in transcript(page):
        if command.startswith("cd "):
            folder = command.removeprefix("cd ")
        else:
            assert_shows(shown, shell(command, folder))


def write_prices(path, first, **irs):
    dates = [day for day in DATES if day >= first]
    rows = (planted_rows(ir, seed, dates).with_columns(symbol=pl.lit(s)) for seed, (s, ir) in enumerate(irs.items()))
    pl.concat(rows).drop("dividend").with_columns(adj_close="close").write_csv(path)


def test_the_wheel_installs_one_package(shell):
    code = "import importlib.metadata as m; print(*sorted({f.parts[0] for f in m.files('rdco')}))"
    assert [name for name in shell(f'python -c "{code}"').split() if "dist-info" not in name] == ["..", "rdco_assets"]


def test_the_demo_prints_what_the_readme_shows_and_is_safe_to_run_twice(shell, first_demo, demo):
    out, user = first_demo[1], demo
    status = user.status()
    [verdict] = status["verdicts"].values()
    assert f"\n{verdict}: " in out
    assert len(status["deployed"]) == (verdict == "PASS")
    assert user.sql("SELECT DISTINCT surface FROM survivors") == [("planted_synthetic",)]
    assert user.sql("SELECT count(DISTINCT date) FROM attribution") == [(60 * len(status["deployed"]),)]
    followed = (
        "SELECT sizing, max(value / (attribution.capital + pnl)) FROM attribution JOIN deployments USING (mandate)"
    )
    assert user.sql(f"{followed} GROUP BY 1") == [("follow", pytest.approx(1, abs=0.01))] * len(status["deployed"])
    ending = [line.split() for line in out.rpartition("The funnel:")[2].splitlines()]
    assert ["Put", "to", "the", "holdout", "0", "1"] in ending
    [shown] = blocks("README.md", "text")
    assert_shows(f"...{shown}", out)
    shell("rdco demo")
    assert user.status() == status


def test_the_gates_page_shows_what_the_demo_explains(shell, demo):
    follow("docs/gates.md", shell, demo.root)


def test_the_readme_and_the_manual_judge_the_file_that_the_demo_writes(shell, demo):
    follow("docs/judge.md", shell, demo.root)
    [(command, shown)] = transcript("README.md")
    assert_shows(shown, shell(command.removeprefix(".venv/bin/")))


def test_the_strategies_page_sweeps_its_example_in_the_demo(shell, demo):
    demo.add_strategy("above_average", blocks("docs/strategies.md", "python")[0])
    follow("docs/strategies.md", shell, demo.root)


def test_the_engine_page_backtests_by_hand_in_the_demo(shell, demo, tmp_path):
    [example] = blocks("docs/engine.md", "pycon")
    (tmp_path / "example.txt").write_text(example)
    assert shell("python -m doctest -v ~/example.txt", demo.root).endswith("Test passed.\n")


def test_the_readmes_commands(shell, tmp_path):
    make, install, use = blocks("README.md", "sh")
    for line in (*make.splitlines(), install.splitlines()[0]):  # The CI script and the demo's test run them in full.
        call("make", "--dry-run", line.split()[1], cwd=CHECKOUT)
    write_prices(tmp_path / "prices.csv", date(2015, 1, 1), SPY=0, XLE=0, XLF=0, XLK=0, XLV=0)
    assert "No survivor. Why:" in shell(use)
    assert "<h1>Nothing passed." in (tmp_path / "research" / "report.html").read_text()


def test_the_quick_start_ends_in_a_paper_trade(shell, tmp_path):
    write_prices(tmp_path / "prices.csv", DATES[0], QQQ=1.5, SPY=0)
    follow("docs/quick-start.md", shell)
    user = User(tmp_path / "research")
    [(best,)] = user.sql("SELECT trial_id FROM survivors WHERE strategy = 'above_average' LIMIT 1")
    assert (user.status()["verdicts"], user.status()["deployed"]) == ({best: "PASS"}, [best])
    assert best in shell("rdco today", "research")


def test_the_examples_ship_in_the_wheel(shell):
    shell("rdco init research")
    out = shell("rdco new dips --from rsi2; rdco add dips; rdco check strategies/dips.py", "research")
    assert "dips keeps the contract" in out
