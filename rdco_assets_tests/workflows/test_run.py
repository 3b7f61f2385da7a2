from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets import api
from rdco_assets.discovery import sweep
from rdco_assets.holdout.ledger import storage
from rdco_assets.pipeline.resources import HeldWorkspace
from rdco_assets.validation.gates import lookahead
from rdco_assets.validation.measure import replays
from rdco_assets.workflows.data import train
from rdco_assets.workflows.research import judging, planning, sweeping
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, TREND, planted_rows, strategy_source, write_bars


def test_a_second_run_or_one_after_editing_a_comment_adds_and_simulates_nothing(swept, monkeypatch):
    before = swept.status(), swept.sql("FROM ledger"), swept.sql("FROM gate_results")
    for module in (sweep, replays):
        monkeypatch.setattr(module, "simulate", lambda *_: pytest.fail("A backtest was run again."))
    assert "No new trials" in swept.run("run").out
    swept.add_strategy("trend", "# A comment.\n" + TREND)
    swept.run("run")
    assert (swept.status(), swept.sql("FROM ledger"), swept.sql("FROM gate_results")) == before


def test_a_wider_grid_pays_for_the_new_cells_and_the_old_are_judged_at_the_new_n(swept):
    before = dict(swept.sql("SELECT trial_id, luck_ir FROM dsr_gate"))
    swept.add_strategy("trend", TREND.replace("84, 100]", "84, *range(100, 150)]"))
    cost = swept.run("run", "--dry-run").out
    assert "adds 49 trials, taking N from 8 to 57" in cost
    *_, row, advice = cost.splitlines()
    assert advice.endswith("`rdco run`.")
    assert row.split()[-2:] == ["0.81", "0.82"]  # c1 * sqrt(252 / 3,632), for 50 independent trials and about 54
    assert swept.status()["trials"] == 8
    swept.run("run")
    assert swept.sql("SELECT count(*), min(n), max(n) FROM dsr_gate") == [(57, 57, 57)]
    after = dict(swept.sql("SELECT trial_id, luck_ir FROM dsr_gate"))
    assert all(after[trial_id] == luck for trial_id, luck in before.items())  # So alike, they are worth under 50.
    assert swept.sql("SELECT bool_and(independent_trials < 50) FROM dsr_gate") == [(True,)]


def test_new_engine_settings_make_new_trials_and_the_old_still_count(swept):
    swept.configure(more='[engine.tax]\naccount = "tax-free"')
    swept.run("run")
    assert swept.status()["trials"] == 16
    assert swept.sql(
        "SELECT count(*) FILTER (stage = 'superseded'), count(*) FILTER (tax_drag = 0) FROM gate_results"
    ) == [(8, 8)]
    [(old,)] = swept.sql("SELECT min(trial_id) FROM gate_results WHERE stage = 'superseded'")
    assert "It is superseded" in swept.run("explain", old).out
    assert "not a survivor" in swept.refused("holdout", "submit", old, "--yes")


def test_the_priors_strength_is_frozen_at_the_first_sweep(sealed):
    sealed.add_strategy("trend", TREND.replace("'high'", "'none'"))
    sealed.run("run")
    sealed.add_strategy("trend", TREND.replace("> 0", "> 0.001"))
    assert "Its prior stays none" in sealed.run("run").out
    assert sealed.sql("SELECT count(*), min(needed_z) FROM dsr_gate") == [(16, pytest.approx(3.083 + 1, abs=1e-3))]


def test_broken_crashing_and_peeking_files_are_named_and_the_others_run(sealed):
    sealed.add_strategy("garbled", "def (")
    sealed.add_strategy("twin", TREND + "x = 1")
    sealed.add_strategy("crash", strategy_source("crash", "return 1 / 0"))
    sealed.add_strategy("peek", strategy_source("peek", "return (market.returns.shift(-1) > 0) * 1.0"))
    sealed.add_strategy("draft", "raise SystemExit('A file that no surface lists is never run.')")
    sealed.configure(["garbled", "crash", "peek", "trend", "twin"])
    warnings = [line for line in sealed.run("run").out.splitlines() if line.startswith("Warning: strategies/")]
    for file, cause in [
        ("garbled", "Syntax"),
        ("twin", "already used"),
        ("crash", "ZeroDivision"),
        ("peek", "looks ahead"),
    ]:
        assert any(f"{file}.py" in line and cause in line for line in warnings)
    assert sealed.status()["trials"] == 10
    assert sealed.sql("SELECT DISTINCT strategy FROM survivors") == [("trend",)]


def test_only_sweeps_one_strategy(sealed):
    sealed.configure(["trend", "breakout"])
    sealed.run("run", "--only", "breakout")
    assert sealed.sql("SELECT strategy, count(*) FROM trials GROUP BY 1") == [("breakout", 18)]


def test_trials_count_before_they_are_computed_and_a_stopped_sweep_resumes(sealed, monkeypatch):
    direct.step(planning.register, sealed)
    assert (sealed.status()["trials"], sealed.sql("FROM sweep_results")) == (8, [])

    store = sweeping._store

    def store_then_stop(*arguments):
        store(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(sweeping, "BATCH_TRIALS", 3)
        patch.setattr(sweeping, "_store", store_then_stop)
        with pytest.raises(KeyboardInterrupt):
            direct.sweep(sealed)
    [(first,)] = sealed.sql("SELECT min(trial_id) FROM sweep_results")
    assert "unfinished" in sealed.refused("holdout", "submit", first, "--yes")
    assert direct.sweep(sealed) == 5


@pytest.mark.parametrize("grid", ["range(1, 2002)", "range(1, 9000), 'b': range(9000), 'c': range(9000)"])
def test_a_run_over_the_cap_is_refused_up_front(sealed, grid):
    source = TREND.replace("[42, 50, 56, 63, 70, 77, 84, 100]", grid).replace("= 63", "= 63; b: int = 0; c: int = 0")
    sealed.add_strategy("trend", source)
    assert "at most 2,000 trials" in sealed.refused("run")
    assert sealed.status()["trials"] == 0


def test_what_may_not_be_swept_costs_nothing(sealed, tmp_path):
    rows = planted_rows(0.0, 2)
    corrupt = rows.with_columns(close=pl.when(pl.int_range(pl.len()) == 100).then(-1.0).otherwise("close"))
    sealed.run("import", write_bars(tmp_path / "more.parquet", YOUNG=rows[3000:], RARE=rows, CORE=rows, BAD=corrupt))
    surfaces = {"young": "", "rare": "rare_state = true", "core": "", "bad": ""}
    more = "".join(f"[surfaces.{n}]\nsymbols = ['{n}']\nstrategies = ['trend']\n{x}\n" for n, x in surfaces.items())
    sealed.configure(["cross_sectional_momentum"], more=more + "[sweep]\ncore_symbols = ['CORE']")
    out = sealed.run("run").out
    for cause in (
        "a sweep needs 756",
        "rare_state",
        "CORE is in `core_symbols`",
        "BAD is quarantined",
        "Warning: strategies/cross_sectional_momentum.py on main: Not swept. It needs 4 symbols",
        "Warning: strategies/trend.py on young: Not swept.",
        "Warning: strategies/trend.py on rare: Not swept.",
        "Warning: strategies/trend.py on bad: Not swept.",
    ):
        assert cause in out
    assert out.count("Not swept.") == 4
    assert sealed.status()["trials"] == 0


def test_importing_vix_makes_new_trials_only_for_those_who_use_it(sealed, tmp_path):
    sealed.configure(["trend", "markov"])
    direct.step(planning.register, sealed)
    pl.DataFrame({"DATE": DATES, "CLOSE": np.linspace(10, 40, len(DATES))}).write_csv(tmp_path / "VIX_History.csv")
    sealed.run("import", tmp_path / "VIX_History.csv")
    assert [(cost.strategy, cost.new_trials) for cost in planning.dry_run(sealed.workspace).costs] == [("markov", 12)]


def test_explain_gives_every_stage_and_the_evidence(swept):
    out = swept.run("explain", swept.status()["survivors"][0][:7]).out
    assert (out.count("\n  pass  "), "FAIL  " in out) == (12, False)
    for title in ("Bootstrap", "SPA", "MinTRL", "Break-even", "delay", "Neighbourhood", "Stress episode", "tax takes"):
        assert title in out
    assert "Mode A: a fixed rule. Exits: mechanical." in out
    assert "\n  1999-01-04 to 1999-12-31  " in out


def test_a_trial_opens_in_vectorbt_with_its_stored_returns(swept):
    [(trial_id, returns)] = swept.sql(
        "SELECT trial_id, flatten(list(returns ORDER BY first_bar)) FROM trial_returns GROUP BY 1 LIMIT 1"
    )
    np.testing.assert_allclose(api.portfolio(trial_id, workspace=swept.root).returns(), returns, atol=1e-12)


def test_the_audit_stays_locked_until_a_logged_reveal(swept):
    locked, revealed = (swept.run("audit", "syn", "--json", *flag).json for flag in ([], ["--reveal"]))
    assert (locked["test_accuracy"], locked["reveals"], revealed["reveals"]) == (None, 0, 1)
    assert 0 < revealed["test_accuracy"] < 1
    assert [(row["symbol"], row["end"]) for row in swept.events("audit_revealed")] == [
        ("SYN", swept.status()["train_end"])
    ]
    assert swept.sql("SELECT leakage_inflation FROM leakage_audit WHERE symbol = 'SYN'") == [
        (locked["leakage_inflation"],)
    ]


def test_an_audit_alert_fails_its_check(swept):
    swept.configure(more="[audit]\nneighbours = 1")
    assert "Warning: The generalization gap on SYN" in swept.run("run").out


def test_a_cell_that_lacked_a_library_is_tried_again_at_no_cost(sealed, tmp_path, monkeypatch):
    needed = tmp_path / "needed.py"
    monkeypatch.syspath_prepend(tmp_path)
    sealed.add_strategy("trend", TREND.replace("return indicators", "import needed; return indicators"))
    direct.step(planning.register, sealed)
    computed = [direct.sweep(sealed)]
    needed.touch()
    computed += [direct.sweep(sealed) for _ in range(2)]
    assert computed == [8, 8, 0]
    assert sealed.sql("SELECT status, count(*) FROM sweep_results GROUP BY 1") == [("ok", 8)]


def test_code_caught_peeking_on_one_surface_is_trusted_on_none(sealed):
    shift = "market.returns.shift(-1 if 'IDX' in market.symbols else 0)"
    sealed.add_strategy("trend", strategy_source("trend", f"return ({shift} > 0) * 1.0"))
    sealed.configure(more="[surfaces.other]\nsymbols = ['IDX']\nstrategies = ['trend']")
    sealed.run("run")
    assert sealed.sql("SELECT DISTINCT stage, reason LIKE '%looks ahead%' FROM gate_results") == [("sweep", True)]


def test_a_strategy_survives_a_new_file_name_but_not_leaving_the_list(swept):
    survivors = swept.status()["survivors"]
    (swept.root / "strategies/trend.py").rename(swept.root / "strategies/renamed.py")
    for listed, expected in [(["renamed"], survivors), ([], [])]:
        swept.configure(listed)
        direct.step(judging.judge, swept)
        assert swept.status()["survivors"] == expected


def test_an_import_that_changes_a_swept_train_says_so(swept, tmp_path):
    rows, note = planted_rows(0.0, 5), "gained dates inside TRAIN"
    assert note not in swept.run("import", write_bars(tmp_path / "unused.parquet", NEW=rows[500:])).out
    swept.configure(symbols=("SYN", "NEW"))
    assert f"NEW {note}" in swept.run("import", write_bars(tmp_path / "longer.parquet", NEW=rows)).out
    assert note not in swept.run("import", tmp_path / "longer.parquet").out


def test_a_cell_that_never_trades_fails_alone_and_counts(sealed):
    body = "return indicators.equal_slots(market, indicators.trailing_return(market, 63) > self.level)"
    grid = {"level": [-0.02, -0.01, 0.0, 0.01, 0.02, 100.0]}
    sealed.add_strategy("trend", strategy_source("trend", body, fields="level: float = 0", grid=grid))
    direct.run(sealed)
    assert sealed.sql("SELECT params, stage FROM gate_results WHERE dsr IS NULL") == [("level=100.0", "prior")]
    assert (sealed.sql("SELECT count(*) FROM gate_results WHERE isfinite(dsr)"), sealed.status()["trials"]) == (
        [(5,)],
        6,
    )


def test_a_sweep_tells_its_progress_and_an_interrupt_loses_no_finished_trial(sealed, monkeypatch):
    direct.step(planning.register, sealed)
    told, measure = [], lookahead.measure
    calls = iter(range(5))

    def measure_until_interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return measure(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(lookahead, "measure", measure_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            direct.sweep(sealed, told.append)
    monkeypatch.setattr(sweeping, "BATCH_SECONDS", 0)
    assert direct.sweep(sealed, told.append) == 3
    assert "  1 of 3 sampled cells are checked for lookahead" in told
    assert told[-1] == "  3 of the run's 3 trials are stored"
    assert sealed.sql("SELECT count(*), count(DISTINCT trial_id) FROM trial_returns WHERE first_bar = 0") == [(8, 8)]


@pytest.mark.reported
def test_a_run_reads_the_ledger_and_train_once_and_its_integrity_check_reads_the_ledger_again(swept):
    with (
        mock.patch.object(storage, "first_break", wraps=storage.first_break) as verified,
        mock.patch.object(train, "train_feed", wraps=train.train_feed) as read,
    ):
        swept.run("run", "--as-of", "2012-07-31")
    assert (verified.call_count, read.call_count) == (2, 1)
    assert swept.events("clock_set")[-1]["as_of"] == "2012-07-31"


def test_the_steps_of_a_run_share_train_and_the_next_run_reads_it_afresh(sealed, tmp_path):
    def load():
        return train.load_train(sealed.state)

    held = HeldWorkspace(sealed.state)
    first = held.train(held.state)
    assert held.train(held.state) is first
    sealed.run("import", write_bars(tmp_path / "other.parquet", SYN=planted_rows(1.5, 5)), "--revise")
    assert load().surfaces["main"].version != first.surfaces["main"].version
    sealed.configure(more="[sweep]\nwarmup_bars = 300")
    assert load().surfaces["main"].start == 300
    assert load() is not load()
