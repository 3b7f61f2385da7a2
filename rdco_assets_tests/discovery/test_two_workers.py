import os
import threading

import pytest

from rdco_assets.discovery.spread import here
from rdco_assets.discovery.two_workers import on_two_workers
from rdco_assets.strategy.plugin import load
from rdco_assets_tests.support import strategy_source, synthetic_surface

MARKET = synthetic_surface(bars=300).market


def first_weights(body, spread, values):
    plugin = load(strategy_source("x", body, fields="n: int = 1"))
    return spread(lambda market, own: [plugin.weights({"n": n}, market)[0, 0] for n in own], MARKET, values)


def test_two_workers_give_the_results_of_one_in_order():
    body = "return market.members / (4 + self.n)"
    assert list(first_weights(body, on_two_workers, range(21))) == list(first_weights(body, here, range(21)))


def test_the_workers_take_turns():
    ids = list(first_weights("import os; return market.members * os.getpid() / 2**30", on_two_workers, range(6)))
    assert ids == ids[:2] * 3
    assert len({*ids, os.getpid() / 2**30}) == 3


def test_an_interrupt_stops_cells_that_would_never_end_and_the_next_sweep_runs():
    body = "while self.n < 0: pass\nreturn market.members / 4"
    results = first_weights(body, on_two_workers, [1, -1, -1, -1, -1])
    assert next(results) == 0.25
    with pytest.raises(KeyboardInterrupt):
        results.throw(KeyboardInterrupt)
    assert list(first_weights(body, on_two_workers, [1, 1])) == [0.25, 0.25]


def test_an_interrupt_keeps_what_the_other_worker_has_finished():
    kept, third_has_begun = [], threading.Event()

    def work(_, items):
        if items == [0]:
            third_has_begun.wait()
            raise KeyboardInterrupt
        if items == [5]:
            third_has_begun.set()
        return items

    with pytest.raises(KeyboardInterrupt):
        kept.extend(on_two_workers(work, None, range(6)))
    assert {1, 3} <= set(kept)
