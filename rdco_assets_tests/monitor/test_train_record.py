"""The default capital, against the backtest that it is meant to get through."""

from dataclasses import replace

import numpy as np
import pytest

from rdco_assets.core.trial import Candidate
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.monitor import train_record
from rdco_assets.monitor.sizing_preview import SizingPreview
from rdco_assets.monitor.train_record import TrainRecord
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets_tests.engine.markets import random_weights
from rdco_assets_tests.support import synthetic_surface

LIFTED = {"volatility_target": 1, "heat_cap": 1, "r_dollars": 1e9, "kill_drawdown": 1}
TIGHT = {
    "volatility": {"volatility_target": 0.05},
    "heat": {"heat_cap": 0.01},
    "name": {"r_dollars": 5000, "cluster_cap_r": 99},
    "cluster": {"r_dollars": 5000, "name_cap_r": 99},
    "halt": {"kill_drawdown": 0.03},
}


def record(**settings):
    surface, engine = synthetic_surface(bars=800), EngineSettings()
    weights = np.nan_to_num(random_weights(0, surface.tape.close.shape))
    candidate = Candidate("random", "code", {}, surface.tape.symbols, "weekly", engine.model_dump())
    judged = simulate(surface.tape, weights, "weekly", engine, surface.start)
    sizing = SizingSettings(**LIFTED | settings)
    return TrainRecord(surface, weights, candidate, "satellite", judged, sizing, engine, "IDX", 100_000.0)


def binding(traded):
    return {*traded.traded.bounds, *["halt"] * bool(traded.traded.halts)}


@pytest.mark.parametrize("bound", TIGHT)
def test_no_limit_binds_at_the_default_capital_and_the_one_named_does_just_above_it(bound):
    train = record(**TIGHT[bound])
    assert list(train.capital_limits) == [bound]
    assert binding(train.traded("follow")) == set()
    assert binding(train.traded("follow", 1.03 * train.default_capital)) == {bound}


def test_the_preview_names_the_limit_its_setting_and_how_often_more_capital_meets_it():
    train = record(**TIGHT["name"])
    [note] = SizingPreview.of(train, "follow", 100_000).notes
    assert "It is set by the cap on a name: raise `sizing.r_dollars` or `sizing.name_cap_r` to lift it" in note
    larger = SizingPreview.of(train, "follow", 100_000, 20_000)
    assert f"the cap on a name binds on {larger.chosen.traded.bounds['name']} days" in larger.notes[1]
    assert [row[0] for row in larger.rows] == ["judged", "followed", "managed"]


def test_the_default_is_the_whole_account_if_nothing_binds_and_never_more_than_is_free():
    assert record().default_capital == 100_000
    preview = SizingPreview.of(record(), "follow", 40_000)
    assert (preview.chosen.capital, "which is all that is free" in preview.notes[0]) == (40_000, True)


@pytest.mark.every_run_is_real
def test_a_backtest_is_run_again_only_if_an_input_differs():
    train = record()
    traded = train.traded("follow", 50_000).traded
    assert record().traded("follow", 50_000).traded is traded
    others = replace(train, weights=train.weights / 2), replace(train, equity=60_000.0), record(**TIGHT["heat"])
    assert all(other.traded("follow", 50_000).traded is not traded for other in others)


@pytest.mark.every_run_is_real
@pytest.mark.parametrize("method", ["follow", "managed"])
def test_a_backtest_in_another_process_is_the_same_to_the_bit(method, monkeypatch):
    train = replace(record(**TIGHT["heat"]), equity=70_000.0)
    here = train.traded(method, 50_000).traded
    train_record._slot.cache_clear()
    monkeypatch.setattr(train_record, "FEW_HOLDING_DAYS", 0)
    monkeypatch.setattr("rdco_assets.execution.as_traded.plan_day", None)  # This process could not run it.
    with train.trading_meanwhile(method, capital=50_000):
        pass
    np.testing.assert_equal(vars(train.traded(method, 50_000).traded), vars(here))
