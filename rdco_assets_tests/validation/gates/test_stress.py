from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.validation.gates import hit_rate, stress
from rdco_assets.validation.gates.family_search import FamilyConfirmation
from rdco_assets.validation.gates.settings import ConfirmSettings
from rdco_assets.validation.gates.stress import sharpe_without
from rdco_assets.validation.measure.episodes import drawdown_spans
from rdco_assets_tests.support import TREND, strategy_source, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import finding, gates_of

SURFACE = synthetic_surface(["A"], bars=6000, true_ir=1.5)
GATES = gates_of(TREND, SURFACE)


def test_an_episode_runs_from_a_record_high_to_the_trough():
    wealth = np.array([1, 0.9, 0.8, 0.9, 1.1, 1.0, 1.2, 1.0, 1.1, 0.7, 0.8])
    assert drawdown_spans(wealth[1:] / wealth[:-1] - 1, 0.15) == [(0, 2), (6, 9)]


def test_one_lucky_escape_holds_in_every_episode_but_its_own():
    escaped, benchmarks = GATES.episodes[0], GATES.benchmarks
    better = max((benchmarks.surface_hold, benchmarks.index_hold), key=benchmarks.after_tax_sharpe)
    returns = np.where(escaped.others, better.returns - 1e-6, 0.01)
    lucky = replace(
        GATES.scored_trials[0],
        source=returns,
        measurement=replace(GATES.scored_trials[0].measurement, tax_drag=better.tax_drag),
    )
    assert stress.check(lucky, GATES.episodes, GATES.replays, ConfirmSettings()).figure == len(GATES.episodes) - 1
    assert not stress.check(lucky, GATES.episodes[:2], GATES.replays, ConfirmSettings()).passed


@pytest.mark.parametrize(("episodes", "needed"), [(1, 2), (3, 2), (5, 3)])
def test_it_must_hold_for_two_episodes_and_half_of_all(episodes, needed):
    found = stress.check(GATES.scored_trials[3], GATES.episodes[:1] * episodes, GATES.replays, ConfirmSettings())
    assert (found.figure, found.threshold, found.passed) == (episodes, needed, episodes >= needed)


def test_mode_b_is_refitted_without_the_episode():
    first = SURFACE.market.dates[SURFACE.start + GATES.episodes[0].first]
    fit = f"mode = 'B'\ndef fit(self, past): return replace(self, taught=pd.Timestamp('{first}') in past.dates)"
    body = "return (indicators.trailing_return(market, 63) > 0) * float(self.taught)"
    gates = gates_of(strategy_source("x", body, fields="taught: bool = False", extra=fit), SURFACE)
    without_its_lesson, without_another = (
        sharpe_without(gates.scored_trials[0], e, gates.replays) for e in gates.episodes[:2]
    )
    assert (without_its_lesson, without_another > 0.5) == (None, True)
    assert finding(gates, "stress").figure == len(gates.episodes) - 1


@pytest.mark.parametrize(("rate", "passed"), [(0.50, True), (0.49, False), (None, False)])
def test_the_hit_rate_may_not_be_under_its_floor(rate, passed):
    found = FamilyConfirmation("s", "f", months=100, hit_rate=rate, predicted_hit_rate=0.6, hit_rate_floor=0.5)
    assert hit_rate.check(found, ConfirmSettings()).passed is passed
