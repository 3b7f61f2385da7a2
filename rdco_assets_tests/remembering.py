"""Many tests run the same strategy on the same bars, for seconds each. Each such run is made once in a test process."""

import joblib
import pytest

from rdco_assets.monitor import train_record
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.plugin import Plugin

_ANSWERS = {}
_DAY_BY_DAY, _CHECK_LOOKAHEAD, _AS_TRADED = (
    SealedCell.day_by_day,
    Plugin.check_lookahead,
    train_record.backtest_as_traded,
)


def _remembered(method, *inputs, run):
    """An error is not remembered."""
    if (key := joblib.hash((method, inputs))) not in _ANSWERS:
        _ANSWERS[key] = run()
    return _ANSWERS[key]


def _bars_of(market):
    return market.dates.values, list(market.symbols), market.inputs.map(lambda values: values.tobytes())


def _day_by_day(cell, market, bars, *more):
    inputs = cell.source, cell.params, _bars_of(market), list(bars)
    return _remembered("decide", inputs, run=lambda: _DAY_BY_DAY(cell, market, bars, *more)).copy()


def _check_lookahead(plugin, params, market, *more):
    inputs = plugin.source, params, _bars_of(market), more
    _remembered("check", inputs, run=lambda: _CHECK_LOOKAHEAD(plugin, params, market, *more))


def _as_traded(surface, *more, **named):
    inputs = surface.screened_version, more, named
    return _remembered("trade", inputs, run=lambda: _AS_TRADED(surface, *more, **named))


def _use(patch, day_by_day, check_lookahead, as_traded):
    patch.setattr(SealedCell, "day_by_day", day_by_day)
    patch.setattr(Plugin, "check_lookahead", check_lookahead)
    patch.setattr(train_record, "backtest_as_traded", as_traded)


@pytest.fixture(autouse=True, scope="session")
def _remember_strategy_runs():
    with pytest.MonkeyPatch.context() as patch:
        _use(patch, _day_by_day, _check_lookahead, _as_traded)
        yield


@pytest.fixture(autouse=True)
def _make_every_run_real(request, monkeypatch):
    if request.node.get_closest_marker("every_run_is_real"):
        _use(monkeypatch, _DAY_BY_DAY, _CHECK_LOOKAHEAD, _AS_TRADED)
