"""Honest mistakes in a strategy, through the command line. None earns a PASS, causes a FAIL or stops the workspace."""

import json

import joblib
import nbclient
import nbformat
import pytest

from rdco_assets.holdout.query import answering
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, strategy_source

pytestmark = pytest.mark.slow

RULE = "indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)"
PAST_THE_WALL = "market.dates[-1].year > 2008"


def swept_with(user, body, top="", more="", horizon="weekly"):
    """Sweeps a variant of `trend`, and returns its best survivor, if any."""
    grid = {"lookback": [56, 63, 70]}
    user.add_strategy("trend", top + "\n" + strategy_source("trend", body, fields="lookback: int = 63", grid=grid))
    user.configure(more=more, horizon=horizon)
    direct.run(user)
    return next(iter(direct.survivors(user)), None)


def spent(user):
    return direct.state(user).blocks["B1"].spent


@pytest.fixture
def library(tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    return folder


@pytest.mark.every_run_is_real
def test_a_changed_library_is_refused_free_and_with_the_old_one_back_it_is_answered(sealed, library):
    (library / "gauges.py").write_text("def rsi(gain): return 50 + gain")
    body = "return indicators.equal_slots(market, rsi(indicators.trailing_return(market, self.lookback)) > 50)"
    best = swept_with(sealed, body, "from gauges import rsi")
    (library / "gauges.py").write_text("def rsi(gain): return 0.5 + gain / 100")
    refusal = sealed.refused("holdout", "submit", best, "--yes")
    assert "nothing was spent. Its stored TRAIN returns are not reproduced" in refusal
    (library / "gauges.py").unlink()
    assert "No module named 'gauges'" in sealed.refused("holdout", "submit", best, "--yes")
    assert spent(sealed) == 0
    (library / "gauges.py").write_text("def rsi(gain): return 50 + gain")
    assert direct.submit(sealed, best) == "PASS"


@pytest.mark.every_run_is_real
def test_a_library_that_changes_while_it_waits_in_the_queue_drops_it_free(sealed, library):
    (library / "gauges.py").write_text("EDGE = 0")
    best = swept_with(sealed, f"return {RULE.replace('> 0', '> EDGE')}", "from gauges import EDGE")
    direct.enqueue(sealed, best)
    (library / "gauges.py").write_text("EDGE = 0.001")
    direct.do_due_work(sealed)
    assert ("not reproduced" in sealed.events("submission_dropped")[0]["reason"], spent(sealed)) == (True, 0)


def test_a_file_is_refused_by_name_before_any_charge_and_the_next_run_works(sealed, tmp_path):
    (sealed.root / "limits.yaml").write_text("most: 1")
    joblib.dump([1], model := tmp_path / "forest.model")
    sealed.add_strategy("on_top", f"import yaml\nLIMITS = yaml.safe_load(open('limits.yaml'))\n{TREND}")
    sealed.add_strategy("inside", strategy_source("inside", "open('limits.yaml')"))
    sealed.add_strategy("model", strategy_source("model", f"import joblib; joblib.load({str(model)!r})"))
    sealed.add_strategy("deep", f"x = {' * '.join('a' * 700)}")
    sealed.configure(("on_top", "inside", "model", "deep", "trend"))
    out = " ".join(sealed.run("run").out.split())
    assert (
        "on_top.py was left out. It raised FileNotFoundError at line 2: [Errno 2] No such file or directory: 'limits"
        in out
    )
    assert "deep.py was left out. An expression in it is nested too deeply" in out
    faults = dict(sealed.sql("SELECT DISTINCT strategy, fault FROM sweep_results JOIN trials USING (trial_id)"))
    assert ("limits.yaml" in faults["inside"], str(model) in faults["model"], faults["trend"]) == (True, True, None)
    direct.run(sealed)


def test_a_cell_that_never_ends_or_takes_all_memory_is_named_and_counted_and_the_rest_go_on(sealed):
    body = f"""
    while self.lookback == 56: pass
    if self.lookback == 70: np.zeros((len(market.dates),) * 3)
    return {RULE}
    """
    swept_with(sealed, body, more="[sweep]\ncell_seconds = 2\nworker_memory_gb = 2")
    faults = dict(sealed.sql("SELECT params, fault FROM sweep_results JOIN trials USING (trial_id)"))
    assert [fault and fault.split("`")[1] for _, fault in sorted(faults.items())] == [
        "sweep.cell_seconds",
        None,
        "sweep.worker_memory_gb",
    ]
    assert (direct.sweep(sealed), sealed.state.book.n) == (0, 3)
    out = " ".join(sealed.run("run").out.split())
    assert all(text in out for text in ("lookback=56", "stopped after 2 s", "lookback=70", "more memory than 2 GB"))
    sealed.configure(more="[sweep]\ncell_seconds = 2\nworker_memory_gb = 3")
    assert (direct.sweep(sealed), sealed.state.book.n) == (1, 3)


def test_a_peek_that_acts_only_past_the_wall_earns_nothing(doomed):
    body = f"""
    weights, late = {RULE}, market.dates.year > 2007
    weights[late] = (market.close.shift(-1) > market.close)[late] * 1.0
    return weights
    """
    assert direct.submit(doomed, swept_with(doomed, body, horizon="daily")) == "FAIL"


def test_a_peek_on_few_dates_of_train_is_refused_free_and_ends_its_survival(sealed):
    body = f"""
    weights, holidays = {RULE}, market.dates == "2007-04-05"
    weights[holidays] = (market.close.shift(-2).notna() * weights)[holidays] + 0.0
    return weights
    """
    best = swept_with(sealed, body.replace("* weights)", "* 0.9 + 0.1 * weights)"), horizon="daily")
    assert "its weights on 2007-04-05 are not those" in sealed.refused("holdout", "submit", best, "--yes")
    direct.run(sealed)
    assert (spent(sealed), direct.survivors(sealed)) == (0, [])


def test_a_strategy_that_raises_on_the_blocks_bars_fails(sealed):
    best = swept_with(sealed, f"assert not {PAST_THE_WALL}, market.close.iloc[-1]\nreturn {RULE}")
    assert direct.submit(sealed, best) == "FAIL"


@pytest.mark.every_run_is_real
def test_a_fault_after_the_debit_leaves_it_open_blocks_nothing_and_is_finished_free(sealed, library):
    best = swept_with(sealed, f"if {PAST_THE_WALL}: import late\nreturn {RULE}")
    assert "could not be finished, so it has no verdict" in sealed.refused("holdout", "submit", best, "--yes")
    direct.run(sealed)
    status = sealed.status()
    assert (list(status["verdicts"].values()), spent(sealed)) == (["QUEUED"], 1)
    assert any("rdco holdout abandon" in note for note in status["notes"])
    (library / "late.py").touch()
    assert (direct.submit(sealed, best), spent(sealed), len(sealed.events("query_debited"))) == ("PASS", 1, 1)


def test_an_abandoned_query_keeps_its_charge_and_gets_no_fail_and_no_second_try(swept, monkeypatch):
    first, second = direct.survivors(swept)[:2]
    assert "has no query" in swept.refused("holdout", "abandon", first, "--yes")
    with monkeypatch.context() as patch:
        patch.setattr(answering, "_score_on_dates", lambda *_: bytearray(2**60))
        assert "raised MemoryError" in swept.refused("holdout", "submit", first, "--yes")
    assert direct.submit(swept, second) == "PASS"
    assert "has its verdict" in swept.refused("holdout", "abandon", second, "--yes")
    assert "Add --yes" in swept.refused("holdout", "abandon", first)
    swept.run("holdout", "abandon", first, "--yes")
    assert "no second try" in swept.refused("holdout", "submit", first, "--yes")
    assert (spent(swept), direct.state(swept).failed, len(swept.status()["verdicts"])) == (2, {}, 1)
    swept.run("ledger", "verify")


def test_a_notebook_sees_a_strategys_output_on_train_and_none_from_the_holdout(sealed, tmp_path):
    body = f"""
    display(f"seen {{market.dates[-1].year}}")
    print(f"seen {{market.dates[-1].year}}")
    import polars as pl
    try:
        pl.from_pandas(market.low).write_parquet({str(tmp_path / "low.parquet")!r})
    except OSError:
        pass
    return {RULE}
    """
    sealed.add_strategy(
        "trend", strategy_source("trend", body, fields="lookback: int = 63", grid={"lookback": [56, 63]})
    )
    cells = (
        "from rdco_assets import api",
        "api.run()",
        "print(api.submit(api.snapshot().sql('FROM survivors').pl()['trial_id'][0], yes=True))",
    )
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook, cwd=sealed.root)
    shown = json.dumps([cell.outputs for cell in notebook.cells])
    assert ("seen 2007" in shown, "PASS" in shown) == (True, True)
    assert not [year for year in range(2008, 2013) if f"seen {year}" in shown]
    assert not (tmp_path / "low.parquet").exists()
