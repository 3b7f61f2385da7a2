from datetime import date

import numpy as np
import pytest

from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.discovery import sweep
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.gates.lookahead import sweep_unchecked
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets_tests.support import strategy_source, synthetic_surface

BODY = """
import threading
assert not threading.current_thread().name.startswith("ThreadPoolExecutor")
return indicators.equal_slots(market, indicators.trailing_return(market, 252 // self.speed) > 0)
"""


@pytest.mark.parametrize("wide_prices", [0, sweep.WIDE_PRICES])
def test_threads_change_no_result_and_never_run_strategy_code(monkeypatch, wide_prices):
    plugin = load(strategy_source("trend", BODY, fields="speed: int = 1", grid={"speed": [1, 2, 0, 3, 4, 6, 12]}))
    surface = synthetic_surface()
    settings = SurfaceSettings(symbols=surface.tape.symbols, horizons=("weekly",))
    trials = list(grid_trials(plugin, "main", settings, surface, EngineSettings(), date.max))
    monkeypatch.setattr(sweep, "WIDE_PRICES", wide_prices)
    monkeypatch.setattr(sweep.os, "cpu_count", lambda: 3)
    results = sweep_unchecked(plugin, trials, surface, Benchmarks.of(surface, EngineSettings()))
    assert [result.measurement.status for result in results] == ["ok", "ok", "crashed", "ok", "ok", "ok", "ok"]
    for trial, result in zip(trials, results, strict=True):
        assert result.measurement.trial_id == trial.id
        if result.measurement.status == "ok":
            alone = sweep.backtest(trial.candidate, sweep.candidate_weights(plugin, trial.candidate, surface), surface)
            np.testing.assert_array_equal(result.returns, alone.returns)
            assert (result.measurement.fills, result.measurement.tax_drag) == (alone.fills, alone.tax_drag)


def test_an_interrupt_loses_no_job_that_was_slow_to_draw(monkeypatch):
    def jobs():
        yield from (lambda: "first", lambda: "second")
        raise KeyboardInterrupt

    monkeypatch.setattr(sweep, "SLOW_SECONDS", 0)
    results = sweep.on_threads(jobs(), 2)
    assert [next(results), next(results)] == ["first", "second"]
    with pytest.raises(KeyboardInterrupt):
        next(results)
