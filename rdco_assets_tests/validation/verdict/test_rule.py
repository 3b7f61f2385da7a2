import numpy as np
import pytest

from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.residuals import Betas, Factors
from rdco_assets.validation.verdict.rule import TrainRecord, decay_floor, interval, score_holdout
from rdco_assets.validation.verdict.settings import VerdictSettings

BARS = 1008
SETTINGS = VerdictSettings()


def series(annual_sharpe, volatility, seed):
    draws = np.random.default_rng(seed).standard_normal(BARS)
    return ((draws - draws.mean()) / draws.std(ddof=1) + annual_sharpe / np.sqrt(252)) * volatility


def bars(ir=1.0, volatility=0.005, train_ir=1.0, market_sharpe=0.3, tax_drag=0.0, beta=0.0, frozen_beta=0.0):
    market = series(market_sharpe, 0.01, 0)
    benchmarks = Benchmarks(np.arange(BARS), Factors(0 * market, market, market), Track(market, 0), Track(market, 0), 0)
    train = TrainRecord(train_ir, 0.6, 4032, Betas(frozen_beta, 0.0), relative_volatility=0.5)
    card = score_holdout(Track(series(ir, volatility, 1) + beta * market, tax_drag), benchmarks, train, 300, SETTINGS)
    assert card.passed == (card.edge_holds and card.no_decay and card.beats_benchmarks)
    return card.edge_holds, card.no_decay, card.beats_benchmarks


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, (True, True, True)),
        ({"ir": 0.43}, (True, True, True)),
        ({"ir": 0.41}, (False, True, True)),
        ({"train_ir": 2.6}, (True, False, True)),
        ({"volatility": 0.0099}, (True, True, True)),
        ({"volatility": 0.0101}, (True, False, True)),
        ({"market_sharpe": 1.01}, (True, True, False)),
        ({"tax_drag": 0.06}, (True, True, False)),
        ({"ir": 0.0, "market_sharpe": 2.0, "beta": 0.5, "frozen_beta": 0.5}, (False, True, False)),
        ({"volatility": 0.0}, (False, False, False)),
    ],
)
def test_each_bar_can_fail_alone(case, expected):
    assert bars(**case) == expected


def test_the_decay_floor_by_hand():
    train = TrainRecord(1.5, 0.6, 4032, Betas(0, 0), 0.5)
    assert decay_floor(train, BARS, SETTINGS) == pytest.approx(1.5 - 0.6 - 1.645 * np.sqrt(1 / 4 + 1 / 16))


def test_the_interval_depends_on_bar_1_and_the_length_alone():
    assert (str(interval(True, BARS, SETTINGS)), str(interval(False, BARS, SETTINGS))) == ("IR >= -0.40", "IR <= 1.24")
