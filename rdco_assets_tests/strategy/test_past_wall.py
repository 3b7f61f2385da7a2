"""Deciding day by day gives an honest rule its backtest's weights, and gives a peek nothing."""

import numpy as np
import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Candidate
from rdco_assets.discovery.ensembles import ensemble_source
from rdco_assets.strategy.limits import DEFAULT_LIMITS
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.plugin import load
from rdco_assets.strategy.source import read_source
from rdco_assets_tests.support import CHECKOUT, TREND, strategy_source, synthetic_surface

pytestmark = pytest.mark.every_run_is_real

MARKET = synthetic_surface(("AGG", "EFA", "IEF", "SPY", "VNQ"), bars=1300).market
# Across a new year, and with a gap that is longer than the room that the worker keeps spare.
BARS = [900, 905, *range(1250, 1280), 1299]
FITTED = strategy_source(
    "fitted",
    "return market.members * self.level",
    fields="level: float = 0.0",
    extra="mode = 'B'\ndef fit(self, past): return replace(self, level=0.2 / (1 + past.close.iloc[-1].max()))",
)
SOURCES = {
    path.stem: read_source(path) for path in sorted((CHECKOUT / "strategies").rglob("*.py")) if "cycle" not in path.stem
} | {
    "by signal": strategy_source("x", "", extra="def signal(self, m): return (m.returns.iloc[-1] > 0) / 5"),
    "ensemble": ensemble_source(
        [(Candidate("", "", {}, (), horizon, {}), rule) for horizon, rule in (("weekly", TREND), ("monthly", FITTED))],
        251,
    ),
}


def day_by_day(source, bars=BARS):
    return SealedCell(source, {}, DEFAULT_LIMITS).day_by_day(MARKET, bars)


@pytest.mark.parametrize("name", SOURCES)
def test_an_honest_rule_decides_as_in_its_backtest(name):
    whole, expected = load(SOURCES[name]).weights({}, MARKET, BARS[0]), np.zeros(MARKET.close.shape)
    expected[BARS] = whole[BARS]
    np.testing.assert_allclose(day_by_day(SOURCES[name]), expected, rtol=0, atol=1e-12)


def test_no_later_bar_is_in_the_process_nor_one_from_an_earlier_run():
    source = strategy_source(
        "x",
        """
        np.most = max(getattr(np, "most", 0), np.isfinite(market.inputs.close.base[:, 0]).sum())
        assert np.most == len(market.dates)
        return (market.close.shift(-1) > market.close) / 5
        """,
    )
    assert not day_by_day(source).any()
    assert not day_by_day(source).any()


def test_a_model_is_fitted_once_a_year_and_not_once_a_day():
    counting = FITTED.replace("level=0.2 / (1 + past.close.iloc[-1].max())", "level=next(FITS) / 100")
    assert set(day_by_day(f"FITS = iter(range(1, 20))\n{counting}")[BARS, 0]) == {0.01, 0.02, 0.03}


def test_an_exit_that_its_class_forbids_is_caught_between_decision_days():
    source = strategy_source("x", "return (market.returns > 0) / 5", extra="exit_class = 'anchor-break'")
    with pytest.raises(StrategyError, match='That exit is "mechanical"'):
        day_by_day(source, [900, 920])
