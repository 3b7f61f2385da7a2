from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.market import Market
from rdco_assets.strategy.evaluate import target_weights
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.lookahead import check_lookahead
from rdco_assets_tests.support import User, strategy_source, synthetic_surface

BASE = synthetic_surface(bars=800).market
BARS = np.arange(800)
PHASE = np.where(BARS < 30, np.nan, BARS // 200 % 2)
MARKET = Market(BASE.dates, BASE.symbols, replace(BASE.inputs, features={"phase": PHASE, "vix": 20.0 + BARS % 7}))
STOP_LOSS = "return (market.close > 0.85 * market.close.cummax()) / len(market.symbols)"


def source(body, exit_class="anchor-break"):
    return strategy_source("x", body, extra=f"exit_class = {exit_class!r}\noptional_features = ['phase', 'vix']")


@pytest.mark.parametrize("exit_class", ["anchor-break", "hold-to-thesis-kill"])
@pytest.mark.parametrize("body", [STOP_LOSS, "return market.members.mul(market.feature('vix') < 24, axis=0) / 4"])
def test_an_exit_on_prices_cannot_go_by_another_name(body, exit_class):
    with pytest.raises(StrategyError, match="none of its custom series changed"):
        target_weights(execute(source(body, exit_class)).cell({}), MARKET)
    assert target_weights(execute(source(body, "mechanical")).cell({}), MARKET).any()


def test_it_may_enter_on_prices_and_leave_on_its_series():
    body = """
    leave = market.members.mul(market.feature("phase") != 1, axis=0)
    return indicators.held_between(market.returns < -0.01, leave) / 4
    """
    plugin = execute(source(body))
    held = target_weights(plugin.cell({}), MARKET).sum(axis=1)
    assert (held[399], held[400]) == (1, 0)
    check_lookahead(plugin, {}, MARKET, 0)


def test_rdco_check_says_so_before_a_trial_is_spent(tmp_path):
    (tmp_path / "x.py").write_text(source(STOP_LOSS))
    assert 'That exit is "mechanical"' in User(tmp_path).refused("check", tmp_path / "x.py")
