import os
from functools import partial

import pytest

from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.worker.meanwhile import meanwhile
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.strategy.worker.threads import thread_for
from rdco_assets_tests.support import strategy_source


def test_it_runs_in_another_process_that_no_strategy_has_touched():
    meddler = strategy_source("x", "return market.members") + "import os\nos.getpid = lambda: 'meddled'\n"
    with thread_for(SECOND_WORKER) as thread:
        thread.submit(load, meddler).result()
    with meanwhile(partial(eval, "__import__('os').getpid()")) as [result]:
        assert result() not in (os.getpid(), "meddled")


def test_a_task_s_own_error_reaches_the_caller():
    with meanwhile(partial(int, "one")) as [result], pytest.raises(ValueError, match="'one'"):
        result()


def test_leaving_stops_a_task_that_would_never_end():
    with meanwhile(partial(exec, "while True: pass")):
        pass
    with meanwhile(partial(int, "1")) as [result]:
        assert result() == 1
