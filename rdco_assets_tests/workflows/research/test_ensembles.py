import duckdb
import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.errors import LookaheadError, RefusedError
from rdco_assets.discovery.sweep import candidate_weights
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.stats.search import Search
from rdco_assets.validation.stats.sharpe import annual_growth, sharpe_statistic
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.holdout import submission
from rdco_assets.workflows.research import declaring, ensembles, judging, planning, sweeping
from rdco_assets.workflows.research.luck_draws import read_draws
from rdco_assets.workflows.run import run_ensemble
from rdco_assets.workflows.trading import daily, deploying
from rdco_assets.workflows.views import explain, notebook
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.engine.paper_twin import paper_returns
from rdco_assets_tests.ensembles import averaged, trend_weights
from rdco_assets_tests.support import TREND, planted_rows, strategy_source, write_bars
from rdco_assets_tests.workflows.trading.days import DAYS, SYN, deploy, trade

pytestmark = pytest.mark.slow

CELLS = 24


def at_every_horizon(original, folder):
    user = copy_of(original, folder)
    config = user.root / "rdco.toml"
    config.write_text(config.read_text().replace('horizons = ["daily"]', ""))
    direct.run(user)
    return user


@pytest.fixture(scope="module")
def ready_original(swept_original, tmp_path_factory):
    return at_every_horizon(swept_original, tmp_path_factory.mktemp("ready"))


@pytest.fixture(scope="module")
def built_original(ready_original, tmp_path_factory):
    user = copy_of(ready_original, tmp_path_factory.mktemp("built"))
    build(user)
    return user


@pytest.fixture
def ready(ready_original, tmp_path):
    """`swept`, at all three horizons."""
    return copy_of(ready_original, tmp_path)


@pytest.fixture
def built(built_original, tmp_path):
    """`ready`, with the ensemble of its best survivors."""
    return copy_of(built_original, tmp_path)


@pytest.fixture(scope="module")
def doomed_ensemble_original(doomed_original, tmp_path_factory):
    user = at_every_horizon(doomed_original, tmp_path_factory.mktemp("doomed_ensemble"))
    build(user)
    return user


@pytest.fixture
def doomed_ensemble(doomed_ensemble_original, tmp_path):
    return copy_of(doomed_ensemble_original, tmp_path)


def build(user, *ids):
    proposal = ensembles.propose(user.workspace, ids)
    run_ensemble(user.workspace, direct.Jobs(), proposal)
    return proposal.trial


def the_ensemble(user):
    return next(trial for trial in user.state.book.trials.values() if trial.candidate.constituents)


def ids(user, where):
    return [key for (key,) in user.sql(f"SELECT trial_id FROM gate_results WHERE {where} ORDER BY dsr DESC")]


def stop_of(user, trial):
    return user.sql(f"SELECT stage, reason FROM gate_results WHERE trial_id = '{trial.id}'")[0]


def twin_weights(candidate):
    close = pd.Series(SYN["close"].to_numpy(), pd.DatetimeIndex(SYN["date"].to_numpy()))
    return averaged(
        **{
            constituent.horizon: trend_weights(close, constituent.params["lookback"])
            for constituent in candidate.constituents
        }
    )[0]


def test_it_is_one_counted_trial_of_the_best_survivors_and_only_when_asked_for(ready):
    best = [ids(ready, f"passed AND horizon = '{horizon}'")[0] for horizon in ("daily", "weekly", "monthly")]
    before, families = ready.state.history.head, ready.sql("FROM pbo_gate")
    preview = ready.run("ensemble", "--dry-run").out
    assert all(text in preview for text in (*best, f"taking N from {CELLS} to {CELLS + 1}"))
    assert ready.state.history.head == before

    told = ready.run("ensemble").out
    assert all(text in told for text in ("Beside its constituents", "It survived every gate"))
    trial = the_ensemble(ready)
    assert build(ready, *reversed(best)) == trial
    direct.run(ready)
    status = ready.status()
    assert (status["trials"], status["edited"], status["notes"]) == (CELLS + 1, [], [])
    assert trial.id in status["survivors"]
    assert ready.sql("FROM pbo_gate WHERE family = 'trend'") == families


def test_what_is_not_one_survivor_for_each_horizon_is_refused_free(ready):
    daily, weekly = (ids(ready, f"passed AND horizon = '{horizon}'") for horizon in ("daily", "weekly"))
    assert "takes only survivors" in ready.refused(
        "ensemble", daily[0], ids(ready, "NOT passed AND horizon = 'monthly'")[0]
    )
    assert "2 of these are daily" in ready.refused("ensemble", *daily[:2], weekly[0])
    assert "only one is given" in ready.refused("ensemble", daily[0], daily[0])
    assert "The surfaces are main" in ready.refused("ensemble", "--surface", "other")
    assert ready.state.book.n == CELLS


def test_survivors_of_one_horizon_make_no_ensemble(swept):
    assert "only daily satellites on main" in swept.refused("ensemble")


def test_different_strategies_make_an_ensemble_with_the_weakest_frozen_prior_but_not_different_sleeves(ready):
    rule = "return (market.close > market.close.shift(63)) * 1.0"
    fitted = strategy_source("fitted", rule, prior="low", extra="mode = 'B'\ndef fit(self, past): return self")
    ready.add_strategy("fitted", fitted)
    ready.add_strategy("veil", strategy_source("veil", rule).replace("family=", "sleeve='overlay', family="))
    config = ready.root / "rdco.toml"
    config.write_text(config.read_text().replace('["trend"]', '["trend", "fitted", "veil"]'))
    direct.run(ready)
    ready.add_strategy("fitted", fitted.replace("'low'", "'high'"))
    [weekly, *_] = ids(ready, "passed AND horizon = 'weekly' AND strategy = 'trend'")
    [refitted], [veil] = (ids(ready, f"horizon = 'daily' AND strategy = '{name}'") for name in ("fitted", "veil"))
    assert "different sleeves (overlay, satellite)" in ready.refused("ensemble", veil, weekly)
    trial, row = build(ready, weekly, refitted), ready.events("strategy_registered")[-1]
    assert (row["mode"], row["family"], stop_of(ready, trial)[0]) == ("B", "daily trend + weekly trend", None)
    assert ready.sql(f"SELECT round(needed_z, 2) FROM dsr_gate WHERE trial_id = '{trial.id}'") == [(3.48,)]


def test_its_steps_are_those_of_the_averaged_weights(built):
    trial, surface = the_ensemble(built), load_train(built.state).surfaces["main"]
    shown = built.run("explain", trial.id, "--json").json
    weights = candidate_weights(load(built.state.book.strategy_of(trial).source), trial.candidate, surface)
    returns = paper_returns(surface.tape, weights, np.ones(len(weights), bool), surface.start, "same_close")
    assert shown["steps"]["same_close"]["growth"] == pytest.approx(annual_growth(returns), abs=1e-7)
    assert None not in shown["steps"].values()


def test_the_comparison_is_that_of_the_stored_returns(built):
    trial = the_ensemble(built)
    comparison = explain.explain(built.workspace, trial.id).comparison
    stored = built.sql("SELECT trial_id, flatten(list(returns ORDER BY first_bar)) FROM trial_returns GROUP BY 1")
    returns = {key: np.array(values) for key, values in stored}
    cash = np.array([rate for (rate,) in built.sql("SELECT cash FROM benchmark_returns ORDER BY date")])
    closes = pd.DataFrame(built.sql("SELECT date, symbol, close FROM bars")).pivot(index=0, columns=1, values=2)
    factors = closes.pct_change().to_numpy()[252:] - cash[:, None]

    def residuals(line):
        excess = returns[line.measurement.trial_id] - cash
        return excess - factors @ np.linalg.lstsq(factors - factors.mean(axis=0), excess)[0]

    own, parts = residuals(comparison.ensemble), [residuals(line) for line in comparison.constituents]
    own_ir, *irs = (series.mean() / series.std() * np.sqrt(252) for series in (own, *parts))
    assert [line.label for line in comparison.constituents] == [
        constituent.label for constituent in trial.candidate.constituents
    ]
    assert [line.correlation for line in comparison.constituents] == pytest.approx(np.corrcoef(own, parts)[0, 1:])
    assert comparison.gain == pytest.approx(own_ir - max(irs), rel=1e-3)
    # Memmel's (2003) standard error of a difference in Sharpe ratios, less its terms in their squares.
    error = np.sqrt(2 * (1 - comparison.best.correlation) * 252 / len(own))
    assert np.diff(comparison.gain_interval)[0] == pytest.approx(2 * 1.96 * error, rel=0.3)
    built.run("report")


def test_it_falls_with_its_weakest_constituent_however_good_its_own_figures(built):
    trial = the_ensemble(built)
    weakest = explain.explain(built.workspace, trial.id).comparison.constituents[-1].measurement
    last_n = max_n_passing(built, weakest)
    declaring.declare(built.workspace, last_n - CELLS - 1, "elsewhere")
    [daily, *_] = ids(built, "passed AND horizon = 'daily' AND strategy = 'trend'")
    assert "would stop, once N counts the ensemble, at Gate 1" in built.refused("ensemble", daily, weakest.trial_id)

    declaring.declare(built.workspace, 1, "elsewhere")
    direct.step(judging.judge, built)
    assert built.sql(f"SELECT passed FROM dsr_gate WHERE trial_id = '{trial.id}'") == [(True,)]
    assert stop_of(built, trial)[0] == "constituents"
    assert "monthly is no longer a survivor" in built.refused("holdout", "submit", trial.id, "--yes")


def test_its_query_credits_it_with_no_more_than_its_best_constituent(built):
    trial = the_ensemble(built)
    z = dict(built.sql("SELECT candidate_id, z FROM dsr_gate JOIN gate_results USING (trial_id)"))
    best = max(z[cell.id] for cell in trial.candidate.constituents)
    frozen = submission.propose(built.workspace, trial.id).submission.train.evidence
    assert frozen.z == min(best, z[trial.candidate.id])


def max_n_passing(user, measurement):
    low, high, draws = 50, 10**9, read_draws(user.workspace, user.state.book)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (middle, high)
            if sharpe_statistic(measurement.moments) >= Search(middle, draws).critical_z
            else (low, middle)
        )
    return low


def test_an_interrupted_ensemble_is_counted_once_and_finished_by_a_run(ready, monkeypatch):
    stale = ensembles.propose(ready.workspace)
    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "sweep", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            build(ready)
    with pytest.raises(RefusedError, match="changed while"):
        run_ensemble(ready.workspace, direct.Jobs(), stale)
    assert ensembles.propose(ready.workspace).plan.new_trials == 0
    direct.run(ready)
    assert (ready.status()["trials"], stop_of(ready, stale.trial)[0]) == (CELLS + 1, None)


def test_it_is_queried_and_traded_from_its_frozen_source(built):
    trial = the_ensemble(built)
    built.add_strategy("trend", TREND.replace("> 0", "< 0"))
    assert direct.submit(built, trial.candidate.id) == "PASS"
    assert [(row["candidate_id"], row["adaptive"]) for row in built.events("query_debited")] == [
        (trial.candidate.id, False)
    ]
    assert "Only a PASS" in built.refused("deploy", trial.candidate.constituents[0].id, "--yes")

    expected = twin_weights(trial.candidate)
    split = next(place for place, day in enumerate(DAYS) if 0 < expected[str(day)] < 1)
    days = DAYS[max(split - 3, 0) :][:25]
    direct.advance(built, days[0])
    assert deploy(built) == trial.id
    for day in days[::8]:
        trade(built, day, daily.STEPS)
    live = dict(built.sql("SELECT date, weight FROM live_signals"))
    assert live == pytest.approx({day: expected[str(day)] for day in days})
    assert {1 / 3, 2 / 3} & set(live.values())
    assert built.sql("SELECT bool_and(signal_matches), (SELECT count(*) > 0 FROM fills) FROM drift") == [(True, True)]
    assert built.events("deployed")[0]["bands"]


def test_a_leak_that_its_query_finds_is_charged_to_the_constituents_code(built, monkeypatch):
    def peeks(*_):
        raise LookaheadError("It peeks.")

    trial = the_ensemble(built)
    monkeypatch.setattr(Plugin, "check_lookahead", peeks)
    assert "daily failed its last check" in built.refused("holdout", "submit", trial.id, "--yes")
    direct.step(judging.judge, built)
    assert built.sql("SELECT DISTINCT stage, reason FROM gate_results") == [("sweep", "It peeks.")]
    assert "looked ahead" in built.refused("incubate", trial.id)


def test_after_a_constituents_verdict_its_query_is_recorded_as_adaptive(built):
    trial = the_ensemble(built)
    assert direct.submit(built, trial.candidate.constituents[0].id) == "PASS"
    direct.enqueue(built, trial.id)
    assert [row["adaptive"] for row in built.events("submitted")] == [False, True]


def test_readers_of_the_snapshot_see_it(built):
    with duckdb.connect(built.workspace.warehouse.snapshot_path, read_only=True) as tables:
        assert tables.sql("SELECT count(*) FROM gate_results").fetchall() == [(CELLS + 1,)]


def test_it_is_named_as_outdated_once_any_constituent_is_tried_again(built):
    old, config = the_ensemble(built), built.root / "rdco.toml"
    config.write_text(config.read_text() + 'horizons = ["weekly"]\n[sweep]\nwarmup_bars = 300\n')
    assert [note.subject for note in planning.dry_run(built.workspace).notes] == [old.candidate.id]
    with pytest.raises(RefusedError, match=f"rdco ensemble {old.candidate.id}"):
        notebook.trial_portfolio(built.workspace, old.id)


def test_a_reseal_spends_nothing_on_it_and_asking_again_gives_the_same_candidate(built):
    old = the_ensemble(built)
    direct.run(built, "2017-12-29")
    status = built.status()
    assert (status["trials"], stop_of(built, old)[0]) == (2 * CELLS + 1, "superseded")
    assert f"`rdco ensemble {old.candidate.id}`" in " ".join(status["notes"])
    assert f"Run `rdco ensemble {old.candidate.id}`" in built.refused("holdout", "submit", old.id, "--yes")
    new, status = build(built, old.id), built.status()
    assert (new.candidate.id, new.train_end > old.train_end) == (old.candidate.id, True)
    assert (status["trials"], new.id in status["survivors"], status["notes"]) == (2 * CELLS + 2, True, [])


def test_watching_it_is_a_look_for_its_constituents(built):
    trial = the_ensemble(built)
    deploying.grant_mandate(built.workspace, deploying.propose_incubation(built.workspace, trial.id))
    assert built.status()["incubated"] == [trial.id]
    direct.run(built, "2017-12-29")
    refusal = built.refused("holdout", "submit", trial.candidate.constituents[1].id, "--yes")
    assert f"its neighbour {trial.candidate.label} was watched" in refusal


def test_its_fail_bars_its_constituents_under_any_name(doomed_ensemble):
    user, trial = doomed_ensemble, the_ensemble(doomed_ensemble)
    assert direct.submit(user, trial.candidate.id) == "FAIL"
    assert "is a constituent of ensemble(" in user.refused("ensemble", trial.id)
    kept = {key for (key,) in user.sql("SELECT candidate_id FROM submitted_residuals")}
    assert kept == {candidate.id for candidate in (trial.candidate, *trial.candidate.constituents)}
    config = user.root / "rdco.toml"
    config.write_text(config.read_text().replace('["trend"]', '["trend", "fresh"]'))
    user.add_strategy("fresh", TREND.replace("name='trend'", "name='fresh'").replace("lookback", "span"))
    direct.run(user)
    assert stop_of(user, trial) == ("blacklist", "It failed the holdout, and a FAIL is permanent.")
    clones = {
        (f"span={constituent.params['lookback']}", constituent.horizon, "blacklist")
        for constituent in trial.candidate.constituents
    }
    assert clones <= set(user.sql("SELECT params, horizon, stage FROM gate_results"))


def test_behind_a_constituents_fail_it_leaves_the_queue_free(doomed_ensemble):
    user, trial = doomed_ensemble, the_ensemble(doomed_ensemble)
    direct.enqueue(user, trial.candidate.constituents[-1].id)
    direct.enqueue(user, trial.id)
    direct.do_due_work(user)
    [dropped] = user.events("submission_dropped")
    assert (dropped["candidate_id"], direct.state(user).sealed.spent) == (trial.candidate.id, 1)
    assert dropped["reason"].startswith("Its constituent")


def test_a_symbol_block_answers_an_ensemble_and_its_pass_is_deployed_on_its_own_symbols(built, tmp_path):
    direct.import_file(built, write_bars(tmp_path / "spare.parquet", SPARE=planted_rows(1.5, 11)))
    direct.seal_symbols(built, ["SPARE"])
    candidate = the_ensemble(built).candidate.id
    assert direct.submit(built, candidate, block="S1") == "PASS"
    assert deploying.propose_deploy(built.workspace, candidate).row.members == ("SYN",)
