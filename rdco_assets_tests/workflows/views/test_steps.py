from dataclasses import replace

import numpy as np
import pytest

from rdco_assets import api
from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.engine.schedule import decision_days
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate
from rdco_assets.strategy.plugin import load
from rdco_assets.validation.stats.sharpe import annual_growth, annual_sharpe, max_drawdown
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research.as_traded import record_on
from rdco_assets.workflows.views import steps
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.engine.paper_twin import paper_returns
from rdco_assets_tests.support import TREND, synthetic_surface

STEPS = ["same_close", "next_open", "limit_orders", "costs", "tax", "as_traded"]


@pytest.fixture(scope="module")
def explained(swept_original, tmp_path_factory):
    user = copy_of(swept_original, tmp_path_factory.mktemp("explained"))
    return user, user.run("explain", direct.survivors(user)[0], "--json").json


def test_the_judged_figures_are_the_stored_ones_and_no_trial_is_added(explained, swept_original):
    user, shown = explained
    columns = "growth, sharpe, max_drawdown, tax_drag, after_tax_sharpe"
    [(growth, sharpe, fall, drag, taxed)] = user.sql(
        f"SELECT {columns} FROM sweep_results WHERE trial_id = '{shown['trial_id']}'"
    )
    assert list(shown["steps"]) == STEPS
    assert shown["judged"] == shown["steps"]["costs"] == {"growth": growth, "sharpe": sharpe, "max_drawdown": fall}
    assert shown["steps"]["tax"] == {"growth": growth - drag, "sharpe": taxed, "max_drawdown": fall}
    assert (shown["passed"], shown["stages"]["dsr"]["passed"]) == (True, True)
    assert user.state.book.n == swept_original.state.book.n


def test_each_other_step_is_its_own_backtest(explained):
    user, shown = explained
    state = user.state
    surface, candidate = load_train(state).surfaces["main"], state.book.trials[shown["trial_id"]].candidate
    tape, start, weights = surface.tape, surface.start, candidate_weights(load(TREND), candidate, surface)
    expected = {at: paper_returns(tape, weights, decision_days(tape, "daily"), start, at) for at in STEPS[:2]}
    expected["limit_orders"] = simulate(tape, weights, "daily", EngineSettings(cost_bps=0), start).returns
    record = record_on(user.workspace.config, state.holdout, surface, candidate, TREND)
    traded = record.traded(user.workspace.config.sizing.method).traded
    for step, returns in (expected | {"as_traded": traded.returns}).items():
        figures = [annual_growth(returns), annual_sharpe(returns - tape.cash_rate[start:]), max_drawdown(returns)]
        assert list(shown["steps"][step].values()) == pytest.approx(figures, abs=1e-9), step
    assert shown["as_traded"] == shown["steps"]["as_traded"]


def test_vectorbt_shows_the_judged_sharpe_ratio(explained):
    user, shown = explained
    portfolio = api.portfolio(shown["trial_id"], workspace=user.root)
    assert portfolio.sharpe_ratio() == pytest.approx(shown["judged"]["sharpe"], abs=1e-9)


def test_the_table_gives_each_change_and_names_the_settings(explained):
    user, shown = explained
    lines = user.run("explain", shown["trial_id"]).out.splitlines()
    rows = {line.split()[0]: line for line in lines if line.split() and line.split()[0] in STEPS}
    growth = {step: figures["growth"] for step, figures in shown["steps"].items()}
    assert list(rows) == STEPS
    for step, earlier, setting in [
        ("limit_orders", "next_open", "engine.band = 0.2"),
        ("costs", "limit_orders", "engine.cost_bps = 5"),
        ("tax", "costs", "engine.tax.account"),
        ("as_traded", "costs", "sizing.method"),
    ]:
        assert rows[step].split()[1:3] == [f"{growth[step]:.1%}", f"{growth[step] - growth[earlier]:+z.1%}"]
        assert setting in rows[step]


def test_with_many_holdings_as_traded_runs_only_on_request(explained, monkeypatch):
    user, shown = explained
    monkeypatch.setattr("rdco_assets.monitor.train_record.MOST_HOLDING_DAYS", 100)
    quick = user.run("explain", shown["trial_id"], "--json").json
    assert (quick["as_traded"], quick["steps"]) == (None, shown["steps"] | {"as_traded": None})
    assert f"rdco explain {shown['trial_id']} --all-steps" in quick["notes"][-1]
    assert user.run("explain", shown["trial_id"], "--json", "--all-steps").json == shown


def test_a_strategy_that_no_longer_runs_keeps_its_stored_steps(explained, monkeypatch):
    def broken(*_):
        raise StrategyError("No module named 'gone'.")

    user, shown = explained
    monkeypatch.setattr(steps, "candidate_weights", broken)
    with pytest.warns(UserWarning, match="no longer runs: No module named 'gone'"):
        assert api.steps(shown["trial_id"], workspace=user.root)["step"].to_list() == ["costs", "tax"]


def test_a_superseded_trial_has_only_its_stored_figures(explained, swept):
    _, shown = explained
    config = swept.root / "rdco.toml"
    config.write_text(config.read_text() + "\n[engine]\ncost_bps = 7.0\n")
    old = swept.run("explain", shown["trial_id"], "--json").json
    assert (old["stage"], old["judged"], old["steps"]) == ("superseded", shown["judged"], dict.fromkeys(STEPS))
    with pytest.raises(RefusedError, match="no current backtest"):
        api.steps(shown["trial_id"], workspace=swept.root)


def test_bars_with_only_a_close_are_counted():
    surface = synthetic_surface(("A",), bars=300)

    def notes(without_open):
        opens = np.where(np.arange(300)[:, None] < without_open, np.nan, surface.tape.close)
        return steps._close_only_notes(replace(surface, tape=replace(surface.tape, open=opens)))

    assert notes(252) == ()
    assert notes(260)[0].startswith("8 of the 48 bars have only a close.")
    assert notes(300)[0].startswith("Every bar has only a close.")
