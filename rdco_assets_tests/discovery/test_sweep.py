from dataclasses import astuple
from datetime import date

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.discovery import sweep
from rdco_assets.discovery.plan import grid_trials
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import load
from rdco_assets_tests.support import strategy_source, synthetic_surface

BODY = """
import threading
assert not threading.current_thread().name.startswith("ThreadPoolExecutor")
return indicators.equal_slots(market, indicators.trailing_return(market, 252 // self.speed) > 0)
"""


def test_threads_change_no_result_and_never_run_strategy_code(monkeypatch):
    plugin = load(strategy_source("trend", BODY, fields="speed: int = 1", grid={"speed": [1, 2, 0, 3, 4, 6, 12]}))
    surface = synthetic_surface()
    settings = SurfaceSettings(symbols=surface.tape.symbols, horizons=("weekly",))
    cells = [[trial.candidate] for trial in grid_trials(plugin, "main", settings, surface, EngineSettings(), date.max)]
    monkeypatch.setattr(sweep, "WIDE_PRICES", 0)
    monkeypatch.setattr(sweep.os, "cpu_count", lambda: 3)
    results = list(sweep.backtest_cells(plugin, cells, surface))
    assert [isinstance(result, StrategyError) for result in results] == [number == 2 for number in range(7)]
    for cell, result in zip(cells, results, strict=True):
        if isinstance(result, list):
            np.testing.assert_equal(astuple(result[0]), astuple(sweep.backtest_horizons(plugin, cell, surface)[0]))
