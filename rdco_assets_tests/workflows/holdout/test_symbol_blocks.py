"""UP1 and UP2 have SYN's trend edge, and FLAT1 and FLAT2 whipsaw. None is on a surface."""

import json
import shutil
from datetime import date
from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import HoldoutAccessError, RefusedError
from rdco_assets.data.listing import MEMBERSHIP_SCHEMA, RENAMES, RENAMES_SCHEMA, Listing
from rdco_assets.data.series import Series
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.holdout.feeds.live import LiveRequest, live_feed
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.query import answering
from rdco_assets.holdout.store.scores import open_scores
from rdco_assets.workflows.admin import ledger_upkeep
from rdco_assets.workflows.data import importing, train
from rdco_assets.workflows.data.asset_checks import wall
from rdco_assets.workflows.holdout import job, sealing, symbol_sealing
from rdco_assets.workflows.research import leakage_audit
from rdco_assets.workflows.research.theses import validating
from rdco_assets.workflows.trading import deploying
from rdco_assets.workflows.views import notebook
from rdco_assets_tests import direct, faults, theses
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.holdout.ledger import verify_export
from rdco_assets_tests.support import DATES, TREND, planted_rows, strategy_source

pytestmark = pytest.mark.slow

UP, FLAT = ("UP1", "UP2"), ("FLAT1", "FLAT2")
slow = pytest.mark.slow


def land(user, *lists, revise=False, **series):
    bars = [Series(symbol, "bars", "total", "other.csv", rows) for symbol, rows in series.items()]
    importing.import_series(user.workspace, [*lists, *bars], revise=revise)


def renames(*pairs):
    rows = [(None, old, new) for old, new in pairs]
    return Listing(RENAMES, "renames", "events.csv", pl.DataFrame(rows, RENAMES_SCHEMA, orient="row"))


def index(*tickers):
    return Listing(
        "x", "membership", "x.csv", pl.DataFrame([(DATES[0], list(tickers))], MEMBERSHIP_SCHEMA, orient="row")
    )


def whipsaw(seed):
    random = np.random.default_rng(seed)
    return bar_rows(DATES, 100 * np.exp(random.normal(0, 0.007, len(DATES))), random)


def like_syn(correlation):
    """Rows whose returns correlate so with SYN's, over about the dates of TRAIN."""
    random, known = np.random.default_rng(7), planted_rows(1.5, 0)["close"][:3900].pct_change().fill_null(0).to_numpy()
    returns = correlation * known + np.sqrt(1 - correlation**2) * random.normal(0, known.std(), len(known))
    return bar_rows(DATES[:3900], 100 * np.cumprod(1 + returns), random)


def cell(user, lookback, symbols=("SYN",), name="trend"):
    candidates = (trial.candidate for trial in user.state.book.trials.values())
    return next(c.id for c in candidates if (c.strategy, c.params["lookback"], c.symbols) == (name, lookback, symbols))


def scores(user, candidate):
    return json.loads(open_scores(user.workspace.stores, direct.state(user).queries[candidate].answer).scores)


def block(user, key="S1"):
    return direct.state(user).symbol_blocks[key]


def refusal(action, *arguments, **options):
    with pytest.raises(RefusedError) as refused:
        action(*arguments, **options)
    return str(refused.value)


@pytest.fixture(scope="module")
def spare_original(swept_original, tmp_path_factory):
    user = copy_of(swept_original, tmp_path_factory.mktemp("spare"))
    land(user, UP1=planted_rows(1.5, 11), UP2=planted_rows(1.5, 12), FLAT1=whipsaw(1), FLAT2=whipsaw(2))
    shutil.rmtree(user.workspace.dagster_home)
    return user


@pytest.fixture(scope="module")
def held_original(spare_original, tmp_path_factory):
    user = copy_of(spare_original, tmp_path_factory.mktemp("held"))
    direct.seal_symbols(user, UP)
    direct.seal_symbols(user, FLAT)
    return user


@pytest.fixture
def spare(spare_original, tmp_path):
    return copy_of(spare_original, tmp_path)


@pytest.fixture
def held(held_original, tmp_path):
    """S1 holds UP, and S2 FLAT."""
    return copy_of(held_original, tmp_path)


@slow
def test_the_commands_seal_symbols_and_ask_them(spare, tmp_path):
    asked = spare.attempt("holdout", "seal-symbols", "up1,UP2")
    assert (asked.code, "for a budget of 2 queries" in asked.out, direct.blocks(spare)) == (1, True, [("B1", "SEALED")])
    spare.run("holdout", "seal-symbols", "up1,UP2", "--yes")
    before, best = spare.status(), cell(spare, 63)
    assert (before["blocks"][1]["symbols"], before["blocks"][1]["end"]) == (list(UP), before["train_end"])
    assert "S1 holds UP1, UP2" in spare.run("status").out

    answer = spare.run("holdout", "submit", best, "--block", "s1", "--yes", "--json").json
    after = spare.status()
    assert (answer["verdict"], answer["block"], after["trials"]) == ("PASS", "S1", before["trials"] + 1)
    assert [block["spent"] for block in after["blocks"]] == [0, 1]
    assert spare.sql("SELECT id, symbols FROM holdout_blocks") == [("B1", []), ("S1", list(UP))]
    log = [(row["block"], row["type"]) for row in spare.run("holdout", "log", "--json").json["accesses"]]
    assert log[1:] == [(None, "metric read"), (None, "metric read"), ("S1", "seal"), ("S1", "score")]
    (tmp_path / "export").write_text(spare.run("ledger", "export").out)
    verify_export.main(tmp_path / "export", spare.root / ".rdco" / "anchor.json")
    spare.run("ledger", "verify")


def test_the_budget_comes_from_a_discounted_length(spare):
    land(
        spare, NEAR=like_syn(0.8), NEAR2=like_syn(0.8), NEAR3=like_syn(0.8), CLOSE=like_syn(0.885), TWIN=like_syn(0.99)
    )
    near = symbol_sealing.propose(spare.workspace, ["NEAR", "NEAR2", "NEAR3"]).reservation
    assert (near.start, near.end) == (DATES[252], direct.state(spare).train_end)
    assert near.bars == DATES.index(near.end) - 251
    assert (near.effective_bars, near.budget) == (pytest.approx(near.bars / 9, rel=0.12), 1)
    assert "a query needs 252" in refusal(symbol_sealing.propose, spare.workspace, ["CLOSE"])
    assert "TWIN correlates 0.99 with SYN" in refusal(symbol_sealing.propose, spare.workspace, ["TWIN", "UP1"])


@slow
def test_only_fresh_symbols_with_sound_bars_can_be_sealed(held):
    rows = planted_rows(0.0, 21)
    broken = rows.with_columns(close=pl.when(pl.int_range(pl.len()) == 900).then(-1.0).otherwise("close"))
    land(held, renames(("OLD", "SYN")), OLD=rows, SEEN=rows, NEXT=rows, YOUNG=rows[3000:], LATE=rows[4000:], BAD=broken)
    land(held, COPY=planted_rows(1.5, 11), TORN=rows)
    importing.import_series(held.workspace, [Series("TORN", "bars", "total", "second.csv", planted_rows(0.0, 22))])
    held.configure(symbols=("SYN", "SEEN"))
    notebook.train_market(held.workspace, None, None)
    held.configure(symbols=("SYN", "NEXT"))
    head = held.state.history.head
    for symbol, words in {
        "IDX": "IDX has been served",
        "SEEN": "SEEN has been served",
        "OLD": "OLD (as SYN) has been served",
        "NEXT": "is on a surface",
        "UP1": "has been in a symbol block",
        "COPY": "COPY correlates 1.00 with UP1",
        "UP9": "No bars are imported for UP9",
        "LATE": "over a year of bars in TRAIN",
        "YOUNG": "a block needs 1,000",
        "BAD": "BAD cannot be trusted",
        "TORN": "its sources disagree",
    }.items():
        assert words in refusal(symbol_sealing.propose, held.workspace, [symbol])
    assert held.state.history.head == head
    assert held.sql("SELECT count(*) FROM access_log WHERE type = 'seal' AND NOT granted") == [(11,)]


@slow
def test_an_audit_an_incubation_that_was_only_shown_an_adoption_and_a_look_each_spoil_a_symbol(spare):
    leakage_audit.audit_symbol(spare.workspace, "UP1", reveal=False)
    spare.add_strategy("cycle", theses.SOURCE.replace("SYN", "UP2"))
    deploying.propose_incubation(spare.workspace, "cycle")
    spare.run("adopt", "FLAT1", "--lot", "10,100,2010-01-04", "--yes")
    direct.view(spare, "--symbol", "FLAT2")
    for symbol in (*UP, *FLAT):
        assert f"{symbol} has been" in refusal(symbol_sealing.propose, spare.workspace, [symbol])


def test_the_wall_refuses_sealed_symbols_under_any_ticker_and_leaves_them_out_of_an_index(held):
    land(held, renames(("WAS", "UP1")), index("SYN", "UP1", "WAS"), WAS=planted_rows(1.5, 11))
    workspace, state = held.workspace, direct.state(held)
    held.add_strategy("cycle", theses.SOURCE.replace("SYN", "UP2"))

    def live(series, universes):
        request = LiveRequest("test", "a test", 1, state.as_of, "IDX", series, universes)
        return live_feed(workspace.stores, state, request, 2.0, workspace.config.access).feed

    for attempt in (
        lambda: leakage_audit.audit_symbol(workspace, "UP1", reveal=False),
        lambda: leakage_audit.audit_symbol(workspace, "WAS", reveal=False),
        lambda: validating.validate(workspace, "cycle"),
        lambda: deploying.propose_incubation(workspace, "cycle"),
        lambda: live(["UP1"], []),
    ):
        with pytest.raises(HoldoutAccessError, match="block S1 holds"):
            attempt()
    assert "block S1 holds" in held.refused(
        "holdout", "view", "--reason", "r", "--owner", "o", "--symbol", "UP1", "--yes"
    )
    for feed in (live([], ["x"]), train_feed(workspace.stores, state, state.train_end, [], 2.0, ["x"])):
        assert sorted(feed.bars) == ["IDX", "SYN"]
    held.configure(symbols=("SYN", "FLAT1"))
    for attempt in (
        lambda: direct.step(train.publish, held),
        lambda: notebook.train_market(held.workspace, None, None),
    ):
        with pytest.raises(HoldoutAccessError, match="block S2 holds FLAT1"):
            attempt()
    assert ({state for _, state in direct.blocks(held)}, wall(held.state)) == ({"SEALED"}, [])
    direct.tamper(held, "UPDATE bars SET symbol = 'UP1' WHERE symbol = 'SYN'")
    assert wall(held.state)[0].startswith("`bars` has UP1, which block S1 holds back.")


def test_a_candidate_gets_one_query_of_either_kind(held):
    first, second = cell(held, 63), cell(held, 70)
    assert (direct.submit(held, first), direct.submit(held, first, block="S2")) == ("PASS", "PASS")
    assert [direct.submit(held, second, block=key) for key in ("S2", "S1", "B1", None)] == ["FAIL"] * 4
    assert [(row["block_id"], row["candidate_id"]) for row in held.events("query_debited")] == [
        ("B1", first),
        ("S2", second),
    ]
    assert "within one grid step" in refusal(direct.submit, held, cell(held, 77), block="S1")
    assert "There is no block S3. Choose B1, S1, S2" in refusal(direct.submit, held, cell(held, 50), block="S3")


@slow
def test_another_surface_or_name_does_not_buy_a_rule_another_try(held):
    assert (direct.submit(held, cell(held, 63), block="S2"), direct.submit(held, cell(held, 50), block="S1")) == (
        "FAIL",
        "PASS",
    )
    land(held, MORE=planted_rows(1.5, 13))
    held.add_strategy("alias", TREND.replace("'trend', economic", "'alias', economic").replace("42, 50, ", ""))
    held.configure(strategies=("trend", "alias"), symbols=("MORE", "SYN"))
    direct.run(held)
    for lookback, name, words in [
        (70, "trend", "neighbour"),
        (63, "alias", "clone"),
        (50, "trend", "already answered"),
    ]:
        assert words in refusal(direct.submit, held, cell(held, lookback, ("MORE", "SYN"), name), block="S1")
    assert len(held.events("query_debited")) == 2


@slow
def test_a_queued_candidate_waits_for_dates_until_its_owner_moves_it(spare):
    direct.view(spare)
    first, second = cell(spare, 63), cell(spare, 70)
    assert (direct.submit(spare, first), direct.submit(spare, second)) == ("QUEUED", "QUEUED")
    direct.seal_symbols(spare, ["UP1"])
    assert (len(direct.state(spare).queue), "--block S1" in spare.status()["next_step"]) == (2, True)
    direct.enqueue(spare, second, block="S1")
    assert (direct.submit(spare, first, block="S1"), direct.submit(spare, second)) == ("PASS", "QUEUED")
    assert "no budget left" in spare.events("submission_moved")[-1]["reason"]
    assert "S1 is RETIRED" in refusal(direct.submit, spare, second, block="S1")


@slow
def test_what_cannot_run_on_other_symbols_is_refused_free(spare):
    land(spare, MORE=planted_rows(1.5, 13))
    body = "return indicators.equal_slots(market, indicators.trailing_return(market, self.lookback) > 0)"
    rules = {
        "named": (f"market.close['SYN']\n{body}", "", "names of its symbols"),
        "pair": (f"one, other = market.symbols\n{body}", "", "cannot run on 1 other symbol"),
        "broad": (body, "min_symbols = 2", "needs 2 symbols"),
    }
    for name, (code, extra, _) in rules.items():
        grid = {"lookback": [56, 63, 70]}
        spare.add_strategy(name, strategy_source(name, code, fields="lookback: int = 63", grid=grid, extra=extra))
    spare.configure(strategies=tuple(rules), symbols=("MORE", "SYN"))
    direct.run(spare)
    direct.seal_symbols(spare, ["UP1"])
    for name, (*_, words) in rules.items():
        assert words in refusal(direct.submit, spare, cell(spare, 63, ("MORE", "SYN"), name), block="S1")
    assert (spare.events("submitted"), block(spare).spent) == ([], 0)


@slow
def test_a_candidate_from_an_index_runs_on_the_block_as_a_list(held):
    land(held, index("SYN", "MORE", "UP1"), MORE=planted_rows(1.5, 13))
    config = held.root / "rdco.toml"
    config.write_text(config.read_text().replace('symbols = ["SYN"]', 'universe = "x"'))
    direct.run(held)
    assert held.sql("SELECT DISTINCT symbol FROM bars ORDER BY 1") == [("IDX",), ("MORE",), ("SYN",)]
    assert "S1 holds back UP1" in " ".join(held.status()["notes"])
    assert direct.submit(held, cell(held, 63, ("universe x",)), block="S1") == "PASS"


@slow
def test_neither_a_revision_nor_a_date_past_the_wall_changes_a_score(held, tmp_path):
    best, untouched = cell(held, 63), copy_of(held, tmp_path / "untouched")
    direct.enqueue(held, best, block="S1")
    late = pl.col("date") > block(held).end
    wobble = pl.when(late).then(1 + 0.01 * (pl.int_range(pl.len()) % 2)).otherwise(1.0)
    changed = {
        symbol: rows.with_columns(pl.col("open", "high", "low", "close") * wobble)
        for symbol, rows in {"SYN": planted_rows(1.5, 0), "IDX": planted_rows(0.0, 1)}.items()
    }
    slight = pl.col("open", "high", "low", "close") * (1 + 0.001 * (pl.int_range(pl.len()) % 2))
    land(held, revise=True, UP1=planted_rows(1.5, 11).with_columns(slight), **changed)
    assert [row["revised"] > 1000 for row in held.events("imported")[-1]["series"]] == [True] * 3
    assert (direct.submit(held, best), direct.submit(untouched, best, block="S1")) == ("PASS", "PASS")
    assert scores(held, best) == pytest.approx(scores(untouched, best))


@slow
def test_scores_open_and_symbols_are_served_at_the_first_reseal_after_the_block_retires(held):
    first, second = cell(held, 63), cell(held, 70)
    direct.submit(held, first, block="S1")
    direct.advance(held, "2013-12-31")
    direct.submit(held, second, block="S1")
    assert (block(held).state, held.events("scores_opened")) == ("RETIRED", [])
    secrets = [f"{scores(held, first)[name]:.12f}"[:-4].encode() for name in ("ir", "sharpe")]
    assert not any(secret in content for content in held.files().values() for secret in secrets)
    held.configure(symbols=UP)
    with pytest.raises(HoldoutAccessError):
        direct.step(train.publish, held)

    train_end = direct.state(held).train_end
    direct.advance(held, "2014-12-31")
    direct.step(train.publish, held)
    assert (block(held).state, block(held, "S2").state, direct.state(held).train_end) == ("TRAIN", "SEALED", train_end)
    assert held.sql("SELECT count(sharpe) FROM holdout_verdicts") == [(2,)]
    assert held.sql("SELECT count(*) FROM bars WHERE symbol = 'UP1'") == [(DATES.index(train_end) + 1,)]


def test_a_look_shows_the_frozen_bars_and_burns_only_its_block(held):
    assert "and not SYN" in held.refused(
        "holdout", "view", "--reason", "r", "--owner", "o", "--block", "S1", "--symbol", "SYN"
    )
    land(held, revise=True, UP1=whipsaw(3))
    shown = pl.read_csv(direct.view(held, "--block", "S1", "--end", "2030-01-01").out.encode(), try_parse_dates=True)
    frozen = planted_rows(1.5, 11).filter(pl.col("date").is_between(block(held).start, block(held).end))
    assert shown.filter(symbol="UP1")["close"].to_list() == pytest.approx(frozen["close"].to_list())
    assert (shown["date"].max(), set(shown["symbol"])) == (block(held).end, set(UP))
    assert direct.blocks(held) == [("B1", "SEALED"), ("S1", "RETIRED"), ("S2", "SEALED")]


@slow
def test_an_excepted_look_costs_a_unit_and_the_dates_seen(imported, tmp_path):
    imported.configure(more='[holdout]\non_view = "exception"')
    land(imported, UP1=planted_rows(1.5, 11), UP2=planted_rows(1.5, 12))
    direct.seal(imported, "2012-06-29")
    direct.seal_symbols(imported, UP)
    assert "cannot be redone" in refusal(sealing.propose, imported.workspace, None, None, [])
    direct.run(imported)
    unseen, best = copy_of(imported, tmp_path / "unseen"), cell(imported, 63)
    direct.view(imported, "--block", "S1", "--end", "1999-12-31")
    for user in (imported, unseen):
        direct.submit(user, best, block="S1")
    assert (block(imported).spent, block(imported).quarantined) == (2, ((DATES[252], date(1999, 12, 31)),))
    assert scores(imported, best)["ir"] != scores(unseen, best)["ir"]


def test_a_seal_lets_no_looser_policy_in_and_a_stricter_one_cuts_the_budget(spare):
    spare.configure(more="[verdict]\nmin_psr = 0.6")
    direct.seal_symbols(spare, UP)
    assert (direct.state(spare).policy.verdict.min_psr, block(spare).budget) == (0.8, 2)
    spare.configure(more="[holdout]\nmax_queries = 1")
    assert block(spare).budget == 1


def test_only_the_job_seals_and_the_wall_stands_while_it_is_awaited(spare):
    workspace = spare.workspace
    assert "no block 'S1'" in refusal(job.do_due_work, spare.state, "S1", "test")
    symbol_sealing.seal(workspace, mock.Mock(), symbol_sealing.propose(workspace, ["UP1"]))  # The job never starts.
    assert (block(spare).snapshots, job.due_block(spare.state)) == ((), "S1")
    with pytest.raises(HoldoutAccessError):
        leakage_audit.audit_symbol(workspace, "UP1", reveal=False)
    land(spare, revise=True, UP1=planted_rows(1.5, 0))
    direct.do_due_work(spare)
    assert (block(spare).state, block(spare).budget) == ("RETIRED", 0)


def test_a_rename_that_shows_a_sealed_symbol_was_served_stops_the_block_and_not_research(held):
    land(held, renames(("SYN", "UP1")))
    assert "UP1 is SYN" in refusal(direct.submit, held, cell(held, 63), block="S1")


@slow
def test_an_interrupted_query_is_finished_without_a_second_charge(held, monkeypatch):
    best = cell(held, 63)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(answering, "lock_away", lambda *_: 1 / 0)
        direct.submit(held, best, block="S1")
    assert direct.submit(held, best, block="S2") == "PASS"
    assert [row["block_id"] for row in held.events("query_debited")] == ["S1"]


@slow
def test_a_kill_at_any_write_step_of_a_seal_loses_nothing(spare):
    copies = faults.left_by_each_kill(spare, direct.seal_symbols, spare, UP)
    assert len(copies) > 5
    for user in (*copies, spare):
        if direct.blocks(user)[-1] != ("S1", "SEALED"):
            direct.seal_symbols(user, UP)
        assert (direct.blocks(user)[1:], len(user.events("block_sealed"))) == ([("S1", "SEALED")], 2)
        assert ledger_upkeep.verify(user.workspace).faults == []


def test_an_altered_block_is_found_and_a_recovery_burns_it(spare):
    direct.seal_symbols(spare, UP)
    direct.flip_a_byte(next((spare.root / "warehouse" / "vault").glob(block(spare).snapshots[0].object + "*")))
    assert "Block S1" in ledger_upkeep.verify(spare.workspace).faults[0]
    ledger_upkeep.recover(spare.workspace)
    direct.seal_symbols(spare, FLAT)
    assert direct.blocks(spare) == [("B1", "RETIRED"), ("S1", "RETIRED"), ("S2", "SEALED")]


def test_after_rows_are_lost_only_symbols_imported_since_can_be_sealed(held):
    direct.tamper(held, "DELETE FROM ledger WHERE seq >= (SELECT min(seq) FROM ledger WHERE kind = 'symbols_reserved')")
    ledger_upkeep.recover(held.workspace)
    assert "rows were lost" in refusal(direct.seal_symbols, held, UP)
    land(held, NEW=planted_rows(0.0, 21))
    direct.seal_symbols(held, ["NEW"])
    assert direct.blocks(held) == [("B1", "RETIRED"), ("S1", "SEALED")]
