"""The strategy worker's life: reuse, output, limits, crashes, and the death of whoever started it."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.plugin import load
from rdco_assets_tests.support import TREND, strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=300).market
TIGHT = Limits(cell_seconds=2, worker_memory_gb=1)
HOLDS = "\nreturn market.members * 0.125"


def test_one_other_process_runs_every_strategy_and_its_prints_come_through(capsys):
    for name in "ab":
        body = "import os, sys; print(os.getpid()); display('shown'); print('größe', file=sys.stderr)"
        load(strategy_source(name, body + HOLDS)).weights({}, MARKET)
    out, err = capsys.readouterr()
    first, shown, second, _ = out.split()
    assert first == second != str(os.getpid())
    assert (shown, err) == ("shown", "größe\n" * 2)


def test_classes_with_the_same_fields_keep_their_own_defaults():
    for share in (0.125, 0.25):
        source = strategy_source("x", "return market.members * self.share", fields=f"share: float = {share}")
        assert load(source).weights({}, MARKET).max() == share


def test_a_fault_comes_with_the_authors_line_and_traceback():
    plugin = load(strategy_source("x", "return self.helper(market)", extra="def helper(self, m): return m.close['Z']"))
    with pytest.raises(StrategyError, match=r"KeyError at line 10: 'Z'. The line is `def helper") as raised:
        plugin.weights({}, MARKET)
    assert "return self.helper(market)" in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("while True: print(end='')", "stopped after 0.5 s.*cell_seconds"),
        ("np.ones(2**27)", "more memory than 1 GB.*worker_memory_gb"),
        (
            "import duckdb; duckdb.sql('SET threads = 1; SELECT len(list(range)) FROM range(300000000)').fetchall()",
            "more memory than 1 GB",
        ),
        ("import ctypes; ctypes.string_at(0)", "crashed.*Segmentation fault"),
        ("import os; os._exit(7)", "exit code 7"),
    ],
)
def test_a_limit_or_a_crash_is_named_and_the_next_cell_runs(body, fault):
    limits = TIGHT.model_copy(update={"cell_seconds": 0.5 if "stopped" in fault else 60})
    with pytest.raises(CannotRunError, match=fault):
        replace(load(strategy_source("x", body + HOLDS)), limits=limits).weights({}, MARKET)
    assert load(TREND).weights({}, MARKET).any()


def test_the_time_limit_is_for_each_run_of_a_lookahead_check(capsys):
    plugin = load(strategy_source("x", "import time; time.sleep(0.15); print()" + HOLDS), TIGHT)
    plugin.check_lookahead({}, MARKET, 252)
    assert 0.15 * capsys.readouterr().out.count("\n") > TIGHT.cell_seconds


def test_values_of_the_strategys_own_types_arrive_as_plain_ones():
    source = "import enum\nclass Side(enum.StrEnum):\n    UP = 'up'\n" + TREND.replace("[42,", "[Side.UP,")
    assert [type(value) for value in load(source).grid["lookback"][:2]] == [str, int]


@pytest.mark.parametrize("terms", [600, 5000])
def test_an_expression_that_is_too_deep_is_refused_in_a_line(terms):
    with pytest.raises(StrategyError, match="nested too deeply"):
        load(f"x = {' * '.join(['1'] * terms)}\n{TREND}")


def test_past_the_wall_nothing_is_heard_and_a_missing_file_is_not_named(capfd):
    noisy = "import os; print(market.close); display(market.close); os.write(1, b'1'); os.write(2, b'2')"
    assert SealedCell(strategy_source("x", noisy + HOLDS), {}, TIGHT).weights(MARKET, 0).any()
    with pytest.raises(CannotRunError) as raised:
        SealedCell(strategy_source("x", "open(f'price {market.close.iloc[-1, 0]}')"), {}, TIGHT).weights(MARKET, 0)
    assert "price" not in f"{raised.value} {vars(raised.value)}"
    assert capfd.readouterr() == ("", "")


def test_a_worker_that_is_busy_ends_when_its_owner_is_killed():
    source = "import os; print(os.getpid(), os.getcwd())\nwhile True: pass"
    script = f"from rdco_assets.strategy.plugin import load; load({source!r})"
    with subprocess.Popen([sys.executable, "-u", "-c", script], stdout=subprocess.PIPE, text=True) as owner:
        pid, folder = owner.stdout.readline().split()
        worker = psutil.Process(int(pid))
        owner.kill()
    worker.wait(60)
    deadline = time.monotonic() + 60
    while Path(folder).exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_strategy_never_gets_what_another_has_cached_under_the_same_key():
    one, other = (
        load(strategy_source("x", f"return market.cached('w', lambda: market.members / {n})")) for n in (4, 8)
    )
    assert [plugin.weights({}, MARKET).max() for plugin in (one, other, one)] == [0.25, 0.125, 0.25]
