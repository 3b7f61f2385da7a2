import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from rdco_assets.engine import kernel, settlement, wash_sales
from rdco_assets.engine.compilation import cache_key

CALLER = """
import numba
import callee
from rdco_assets.engine.compilation import compiled, inlined

step = inlined(callee.step)

def loop(number):
    return step(number)

loop = compiled(loop, (numba.int64,))
print(loop(1), sum(loop.stats.cache_hits.values()))
"""


def run_python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(kernel.__file__).parents[2])}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.split()


def test_an_edit_to_a_callee_is_compiled_and_then_cached(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text("def step(number): return number + 1")
    assert run_python(tmp_path / "caller.py") == ["2", "0"]
    (tmp_path / "callee.py").write_text("def step(number): return number + 10")
    assert run_python(tmp_path / "caller.py") == ["11", "0"]
    assert run_python(tmp_path / "caller.py") == ["11", "1"]


def test_the_key_changes_with_vectorbt(tmp_path):
    assert cache_key(tmp_path, "1.2.2") != cache_key(tmp_path, "1.2.3")


@pytest.mark.parametrize(
    "loop", [kernel.run_bars, wash_sales.match_lots, settlement.settle], ids=lambda loop: loop.__name__
)
def test_each_loop_is_keyed_on_the_engine_and_has_one_signature_without_the_gil(loop):
    assert cache_key(Path(kernel.__file__).parent, version("vectorbt")) in loop.py_func.__qualname__
    assert len(loop.signatures) == 1
    assert loop.targetoptions["nogil"]


def test_importing_the_engine_loads_neither_numba_nor_vectorbt():
    script = (
        "import sys; from rdco_assets.engine import benchmarks, fills, portfolio, simulate, tax;"
        "print(*{'numba', 'vectorbt'} & set(sys.modules))"
    )
    assert run_python("-c", script) == []


def test_the_cached_loop_loads_without_vectorbt():
    script = (
        "import sys; from rdco_assets.engine.kernel import run_bars;"
        "print(sum(run_bars.stats.cache_hits.values()), 'vectorbt' in sys.modules)"
    )
    assert run_python("-c", script) == ["1", "False"]
