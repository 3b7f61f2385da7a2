import polars as pl
import pytest

from rdco_assets.data.series import BILL_RATE, VIX, Series
from rdco_assets.workflows.data import importing
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, edge_that_ends, planted_rows, write_bars
from rdco_assets_tests.workflows.trading import days

pytestmark = pytest.mark.usefixtures("without_dagster")


def bring(user, *options, **series):
    user.run("import", write_bars(user.root.parent / "more.parquet", **series), *options)


def landed(user):
    return [symbol for (symbol,) in user.sql("SELECT symbol FROM landed_bars ORDER BY symbol")]


def vault(user, kind):
    return user.workspace.stores.vault.names(kind)


def test_a_series_under_the_wrong_symbol_is_removed_and_the_ledger_verifies(sealed):
    assert "\n  remove " in sealed.run("--help").out
    bring(sealed, GLD=planted_rows(0.0, 3))
    assert "Removed GLD." in sealed.run("remove", "gld").out
    assert (landed(sealed), len(vault(sealed, "series")), vault(sealed, "withdrawn")) == (["IDX", "SYN"], 2, [])
    assert sealed.run("sql", "FROM landed_dates WHERE symbol = 'GLD'").out == "symbol,dates\n"
    sealed.run("ledger", "verify")
    bring(sealed, SLV=planted_rows(0.0, 3))
    sealed.run("holdout", "seal-symbols", "SLV", "--yes")
    assert direct.blocks(sealed)[-1] == ("S1", "SEALED")


def test_its_trials_stay_counted_and_the_same_bars_again_add_none(swept):
    before = swept.status()
    assert "It was used by 8 trials" in swept.run("remove", "SYN", "--yes").out
    after = swept.status()
    assert (after["trials"], after["survivors"], len(swept.sql("FROM trials"))) == (8, [], 8)
    assert after["next_step"].startswith("rdco.toml names SYN, which was removed")
    assert swept.sql("FROM bars WHERE symbol = 'SYN'") == []
    assert "no bars are imported" in swept.refused("run")
    swept.run("ledger", "verify")
    bring(swept, SYN=planted_rows(1.5, 0))
    swept.run("run")
    assert swept.status() == before


@pytest.mark.parametrize(
    ("typed", "symbol", "kind"), [("vix", VIX, "vix"), ("rates", BILL_RATE, "rates"), ("Spread", "spread", "series")]
)
@pytest.mark.slow
def test_a_series_that_is_not_bars_is_removed_and_research_goes_on(sealed, typed, symbol, kind):
    rows = planted_rows(0.0, 3).with_columns(close=pl.lit(3.0))
    importing.import_series(sealed.workspace, [Series(symbol, kind, "level", "levels.csv", rows)])
    if kind != "rates":
        wanted = f"optional_features = ({typed.lower()!r},)\n    param_space"
        sealed.add_strategy("trend", TREND.replace("param_space", wanted))
    sealed.run("run")
    assert "It was used by 8 trials" in sealed.run("remove", typed).out
    assert (landed(sealed), sealed.sql("FROM custom_features")) == (["IDX", "SYN"], [])
    assert sealed.status()["next_step"].endswith("`rdco run`.")
    sealed.run("run")
    assert sealed.status()["trials"] == 16


@pytest.mark.parametrize("how", ["removed", "replaced"])
def test_researched_bars_do_not_look_unseen_under_any_name(swept, how):
    if how == "removed":
        swept.run("remove", "SYN")
    bring(swept, "--revise", SYN=planted_rows(0.0, 7), NEW=planted_rows(1.5, 0))
    swept.configure(symbols=["IDX"])
    assert "SYN has been served" in swept.refused("holdout", "seal-symbols", "SYN", "--yes")
    assert "NEW correlates 1.00 with the SYN that was" in swept.refused("holdout", "seal-symbols", "NEW", "--yes")


def test_a_damaged_copy_is_found_and_recovered_from(swept):
    swept.run("remove", "SYN")
    direct.flip_a_byte(direct.vault_file(swept, "withdrawn"))
    found = swept.attempt("ledger", "verify")
    assert (found.code, "The withdrawn bars of SYN" in found.out + found.err) == (1, True)
    swept.run("ledger", "recover", "--yes")
    swept.run("ledger", "verify")
    assert landed(swept) == ["IDX"]


@pytest.mark.slow
def test_a_failure_is_not_escaped_under_another_symbol(doomed):
    failed = direct.survivors(doomed)[0]
    assert direct.submit(doomed, failed) == "FAIL"
    [(params,)] = doomed.sql(f"SELECT params FROM trials WHERE candidate_id = '{failed}'")
    doomed.run("remove", "SYN")
    bring(doomed, NEW=edge_that_ends(direct.state(doomed).train_end))
    doomed.configure(symbols=["NEW"])
    doomed.run("run")
    [(again,)] = doomed.sql(f"SELECT trial_id FROM trials WHERE params = '{params}' AND candidate_id <> '{failed}'")
    assert "which failed the holdout" in doomed.refused("holdout", "submit", again, "--yes")


def test_a_queued_submission_that_needs_it_leaves_at_no_cost(swept):
    direct.enqueue(swept, direct.survivors(swept)[0])
    assert "will leave the queue" in swept.run("remove", "SYN").out
    direct.do_due_work(swept)
    assert "It needs SYN" in swept.events("submission_dropped")[0]["reason"]
    assert swept.status()["blocks"][0]["spent"] == 0


@pytest.mark.slow
def test_a_pass_stands_and_is_not_deployed_without_its_bars(passed):
    trial = days.passed_id(passed)
    passed.run("remove", "SYN")
    passed.configure(symbols=["IDX"])
    passed.run("run")
    status = passed.status()
    assert (status["verdicts"], "deploy" in status["next_step"]) == ({trial: "PASS"}, False)
    assert "passed on bars of SYN that have since been removed" in " ".join(status["notes"])
    assert "needs SYN, which was removed" in passed.refused("deploy", trial, "--yes")
    assert "It is superseded" in passed.run("explain", trial).out


@pytest.mark.slow
def test_what_a_mandate_trades_or_still_holds_is_refused(passed):
    mandate = days.deploy(passed)
    assert f"`rdco retire {mandate}`" in passed.refused("remove", "SYN")
    for day in days.DAYS[days.ENTRY : days.ENTRY + 3]:
        book = days.trade(passed, day).book
    assert list(book.positions) == ["SYN"]
    passed.run("retire", mandate)
    assert f"The mandate {mandate} holds" in passed.refused("remove", "SYN")
    for day in days.DAYS[days.ENTRY + 3 : days.ENTRY + 7]:
        days.trade(passed, day)
    passed.run("remove", "SYN")
    assert days.trade(passed, days.DAYS[days.ENTRY + 7]).book.holdings == ()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("IDX", "benchmark of the seal"), ("SYNN", "Did you mean SYN?"), ("vix", "No series is"), (" ", "is empty")],
)
def test_a_refusal_names_its_cause_and_changes_nothing(sealed_original, typed, cause):
    before = sealed_original.sql("FROM ledger")
    assert cause in sealed_original.refused("remove", typed)
    assert sealed_original.sql("FROM ledger") == before


def test_before_the_seal_even_the_benchmark_can_go(imported):
    assert "Next: Get the bars of IDX" in imported.run("remove", "IDX").out
