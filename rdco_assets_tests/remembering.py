"""Many tests run the same strategy on the same bars, for seconds each. Each such run is made once in a test process."""

import joblib
import pytest

from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.plugin import Plugin

_ANSWERS = {}


def _remembered(method, *inputs, run):
    """An error is not remembered."""
    if (key := joblib.hash((method, inputs))) not in _ANSWERS:
        _ANSWERS[key] = run()
    return _ANSWERS[key]


def _bars_of(market):
    return market.dates.values, list(market.symbols), market.inputs.map(lambda values: values.tobytes())


@pytest.fixture(autouse=True)
def _remember_strategy_runs(request, monkeypatch):
    if request.node.get_closest_marker("every_run_is_real"):
        return
    day_by_day, check_lookahead = SealedCell.day_by_day, Plugin.check_lookahead

    def decide(cell, market, bars, *more):
        inputs = cell.source, cell.params, _bars_of(market), list(bars)
        return _remembered("decide", inputs, run=lambda: day_by_day(cell, market, bars, *more)).copy()

    def check(plugin, params, market, *more):
        inputs = plugin.source, params, _bars_of(market), more
        _remembered("check", inputs, run=lambda: check_lookahead(plugin, params, market, *more))

    monkeypatch.setattr(SealedCell, "day_by_day", decide)
    monkeypatch.setattr(Plugin, "check_lookahead", check)
