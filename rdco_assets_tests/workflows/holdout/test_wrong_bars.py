"""A block that has frozen the wrong series. RIGHT has a trend edge throughout, and WRONG whipsaws."""

import json
from datetime import date
from unittest import mock

import numpy as np
import polars as pl
import pytest

from rdco_assets.data.series import BILL_RATE, Series
from rdco_assets.data.synthetic import bar_rows
from rdco_assets.holdout.query import answering
from rdco_assets.holdout.store.scores import open_scores
from rdco_assets.holdout.store.snapshots import thaw
from rdco_assets.workflows.data import importing, train
from rdco_assets.workflows.holdout import refreezing
from rdco_assets.workflows.holdout.asset_checks import access_log_complete
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import DATES, SEAL_DATE, imported_workspace, planted_rows, write_bars

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_dagster")]

_random = np.random.default_rng(3)
RIGHT, WRONG = planted_rows(1.5, 0), bar_rows(DATES, 100 * np.exp(_random.normal(0, 0.007, len(DATES))), _random)
TRAIN_END, PRICES = date(2007, 6, 1), pl.col("open", "high", "low", "close")


def revise(user, **series):
    return user.run("import", write_bars(user.root.parent / "revised.parquet", **series), "--revise").out


def past_the_wall(rows, other):
    """`rows` through TRAIN, and the returns of `other` after it."""
    last = DATES.index(TRAIN_END)
    return rows[: last + 1].vstack(other[last + 1 :].with_columns(PRICES * rows["close"][last] / other["close"][last]))


def refusal(user, candidate, *options):
    """Of a submission, which must cost nothing."""
    before = user.sql("FROM ledger")
    message = user.refused("holdout", "submit", candidate, "--yes", *options)
    assert user.sql("FROM ledger") == before
    return message


def verdict(user, candidate, *options):
    return user.run("holdout", "submit", candidate, "--yes", "--json", *options).json["verdict"]


def take_advice(user):
    return user.run(*user.status()["next_step"].split("`")[1].split()[1:], "--yes").out


def scores(user):
    [query] = direct.state(user).queries.values()
    return json.loads(open_scores(user.workspace.stores, query.answer).scores)


def frozen(user, key="B1"):
    return [thaw(user.workspace.stores, snapshot) for snapshot in direct.state(user).all_blocks[key].snapshots]


@pytest.fixture(scope="module")
def mistaken_original(tmp_path_factory):
    user = imported_workspace(tmp_path_factory.mktemp("mistaken"), WRONG)
    direct.seal(user, SEAL_DATE)
    return user


@pytest.fixture
def mistaken(mistaken_original, tmp_path):
    """Sealed with WRONG as SYN."""
    return copy_of(mistaken_original, tmp_path)


@pytest.mark.parametrize("how", ["revised", "removed and imported anew"])
def test_the_wrong_file_under_a_symbol_is_refused_free_and_then_judged_on_the_right_bars(
    mistaken, passed_original, how
):
    if how != "revised":
        mistaken.run("remove", "SYN")
    said = revise(mistaken, SYN=RIGHT)
    assert ("`rdco holdout refreeze --block B1`" in said, "within a point" in said) == (True, False)
    mistaken.run("run")
    best, index = direct.survivors(mistaken)[0], frozen(mistaken)[0]["IDX"]
    assert "The frozen bars of SYN in block B1 differ" in refusal(mistaken, best)
    assert "--yes" in mistaken.refused("holdout", "refreeze")

    assert "stored bars of SYN in block B1" in take_advice(mistaken)
    [row] = mistaken.events("block_refrozen")
    assert (row["symbols"], row["budget"], mistaken.status()["notes"]) == (["SYN"], 5, [])
    assert frozen(mistaken)[0]["IDX"].equals(index)
    assert verdict(mistaken, best) == "PASS"
    assert scores(mistaken) == pytest.approx(scores(passed_original))
    mistaken.run("ledger", "verify")
    assert access_log_complete(mistaken.state) == []


def test_holdout_job_makes_the_refreeze(mistaken, monkeypatch):
    monkeypatch.undo()
    revise(mistaken, SYN=RIGHT)
    mistaken.run("holdout", "refreeze", "--yes")
    assert mistaken.sql("SELECT content_hash FROM holdout_blocks") == [
        (mistaken.events("block_refrozen")[0]["snapshots"][0]["content_hash"],)
    ]


def test_a_small_revision_with_a_split_changes_nothing_and_cannot_be_frozen(swept, passed_original):
    ticks = 1 + 0.02 * ((pl.col("date") > TRAIN_END) & (pl.int_range(pl.len()) % 200 == 0))
    assert "They were revised" in revise(swept, SYN=RIGHT.with_columns(PRICES * ticks / 2))
    assert "small revision" in swept.refused("holdout", "refreeze", "--yes")
    assert (verdict(swept, direct.survivors(swept)[0]), scores(swept)) == ("PASS", scores(passed_original))


def test_a_revision_that_was_itself_the_mistake_is_undone_by_another(swept):
    best = direct.survivors(swept)[0]
    revise(swept, SYN=past_the_wall(RIGHT, WRONG))
    assert "import the right ones with --revise" in refusal(swept, best)
    revise(swept, SYN=RIGHT)
    assert (verdict(swept, best), swept.events("block_refrozen")) == ("PASS", [])


@pytest.mark.parametrize("removed", [False, True])
def test_bars_cannot_be_changed_after_an_answer_has_read_them(doomed, removed):
    failed = direct.survivors(doomed)[0]
    assert verdict(doomed, failed) == "FAIL"
    if removed:
        doomed.run("remove", "SYN")
    revise(doomed, SYN=RIGHT)
    doomed.run("run")
    assert "A verdict rests on the frozen ones" in doomed.refused("holdout", "refreeze", "--yes")
    assert verdict(doomed, failed) == "FAIL"
    assert doomed.sql("SELECT count(*) FROM gate_results WHERE stage = 'blacklist'") != [(0,)]
    assert doomed.status()["blocks"][0]["spent"] == 1


def test_status_names_the_next_block_when_the_bars_cannot_be_corrected(passed):
    revise(passed, SYN=past_the_wall(RIGHT, WRONG))
    passed.run("deploy", passed.events("submitted")[0]["trial_id"], "--yes")
    passed.run("retire", passed.events("submitted")[0]["trial_id"])
    assert "only another block can answer" in refusal(passed, direct.survivors(passed)[-1])
    status = passed.status()
    assert "A verdict rests on the frozen ones" in " ".join(status["notes"])
    assert "the next date block is sealed on 2016-07-" in status["next_step"]


def test_a_series_that_no_answer_read_can_be_corrected_and_the_unit_stays_spent(imported):
    revise(imported, OTHER=WRONG)
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    revise(imported, OTHER=planted_rows(1.5, 4))
    assert verdict(imported, direct.survivors(imported)[0]) == "PASS"
    before = imported.status()
    assert "4 left of a budget of 5" in take_advice(imported)
    after = imported.status()
    assert [after[key] for key in ("blocks", "verdicts", "trials")] == [
        before[k] for k in ("blocks", "verdicts", "trials")
    ]


def test_a_few_members_that_cannot_be_corrected_count_as_missing(passed):
    submission = direct.state(passed).queries[direct.survivors(passed)[0]].submission
    revise(passed, SYN=past_the_wall(RIGHT, WRONG))
    stores, state = passed.workspace.stores, direct.state(passed)
    wide = submission.model_copy(update={"members": ("SYN", *(f"S{n}" for n in range(19)))})
    narrow = wide.model_copy(update={"members": wide.members[:-1]})
    assert answering.frozen_wrong(stores, state, wide, state.sealed) is None
    assert "differ" in answering.frozen_wrong(stores, state, narrow, state.sealed)
    assert answering.faulty_symbols(stores, state.sealed, trusted=["SYN"]) == {"SYN"}


def test_a_wrong_benchmark_or_bill_rate_stops_every_query(imported):
    def rates(percent):
        rows = RIGHT.with_columns(close=pl.when(pl.col("date") > TRAIN_END).then(percent).otherwise(2.0))
        importing.import_series(imported.workspace, [Series(BILL_RATE, "rates", "level", "r.csv", rows)], revise=True)

    rates(20.0)
    direct.seal(imported, SEAL_DATE)
    direct.run(imported)
    rates(2.0)
    revise(imported, IDX=past_the_wall(planted_rows(0.0, 1), planted_rows(0.0, 5)))
    best = direct.survivors(imported)[0]
    assert "The frozen bars of IDX, ^BILL in block B1 differ" in refusal(imported, best)
    take_advice(imported)
    assert verdict(imported, best) == "PASS"


def test_a_supplement_is_corrected_too(sealed, monkeypatch):
    """Its query took the last unit and was then cut short, so it stays open until the bars are right."""
    revise(sealed, LATE=past_the_wall(RIGHT, WRONG))
    sealed.configure(symbols=["LATE"], more="[holdout]\nmax_queries = 1")
    direct.run(sealed)
    best = direct.survivors(sealed)[0]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
        patch.setattr(answering, "lock_away", lambda *_: 1 / 0)
        direct.submit(sealed, best)
    assert [list(part) for part in frozen(sealed)] == [["IDX", "SYN"], ["LATE"]]
    assert "is charged and needs LATE" in sealed.refused("remove", "LATE")
    revise(sealed, LATE=RIGHT)
    assert "was charged, but could not be finished" in sealed.run("run").out
    assert "is charged and needs LATE" in sealed.refused("remove", "LATE")
    assert direct.blocks(sealed) == [("B1", "RETIRED")]
    take_advice(sealed)
    assert [list(part) for part in frozen(sealed)] == [["IDX", "LATE", "SYN"]]
    assert (verdict(sealed, best), len(sealed.events("query_debited"))) == ("PASS", 1)


def test_an_accruing_block_and_train_take_the_stored_bars(mistaken):
    direct.advance(mistaken, "2014-12-31")
    revise(mistaken, SYN=RIGHT)
    assert "is not frozen until it is sealed" in mistaken.refused("holdout", "refreeze", "--block", "b2", "--yes")
    direct.advance(mistaken, "2016-12-30")
    direct.step(train.publish, mistaken)
    assert (direct.blocks(mistaken), mistaken.status()["notes"]) == ([("B1", "TRAIN"), ("B2", "SEALED")], [])
    assert "answers nothing more" in mistaken.refused("holdout", "refreeze", "--block", "B1", "--yes")
    served = [close for (close,) in mistaken.sql("SELECT close FROM bars WHERE symbol = 'SYN' ORDER BY date")]
    closes = np.concatenate([served, frozen(mistaken, "B2")[0]["SYN"]["close"]])
    dates = [*DATES[: len(served)], *frozen(mistaken, "B2")[0]["SYN"]["date"]]
    right = RIGHT.filter(pl.col("date").is_in(dates))["close"].to_numpy()
    assert len(served) > DATES.index(TRAIN_END) + 1000
    assert closes / closes[0] == pytest.approx(right / right[0])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(planted_rows(1.5, 4), "have since been removed or replaced"), (past_the_wall(RIGHT, WRONG), "differ")],
    ids=["in TRAIN", "in the block"],
)
def test_a_queued_submission_whose_bars_were_replaced_leaves_at_no_cost(swept, rows, cause):
    direct.enqueue(swept, direct.survivors(swept)[0])
    revise(swept, SYN=rows)
    direct.do_due_work(swept)
    assert cause in swept.events("submission_dropped")[0]["reason"]
    assert (swept.events("query_debited"), swept.status()["verdicts"]) == ([], {})


def test_a_request_is_finished_by_the_next_run_and_only_for_what_is_still_wrong(mistaken):
    revise(mistaken, SYN=RIGHT)
    refreezing.refreeze(mistaken.workspace, mock.Mock(), refreezing.propose(mistaken.workspace, None))  # No job starts.
    assert mistaken.status()["next_step"] == "Holdout work is due: `rdco run`."
    snapshots = direct.state(mistaken).sealed.snapshots
    revise(mistaken, SYN=WRONG)
    direct.advance(mistaken)
    assert (mistaken.events("block_refrozen")[0]["symbols"], direct.state(mistaken).sealed.snapshots) == ([], snapshots)


@pytest.fixture
def held(swept):
    """S1 holds A, which has the wrong bars, and B."""
    revise(swept, A=WRONG, B=planted_rows(1.5, 12))
    direct.seal_symbols(swept, ["A", "B"])
    return swept


def test_a_symbol_block_is_corrected_until_its_first_answer(held):
    first, second = direct.survivors(held)[:2]
    held.run("remove", "A")
    assert "It needs A, which `rdco remove` took out" in refusal(held, first, "--block", "S1")
    revise(held, A=planted_rows(1.5, 11))
    assert "The frozen bars of A in block S1 differ" in refusal(held, first, "--block", "S1")
    worth = direct.state(held).symbol_blocks["S1"].length
    held.run("holdout", "refreeze", "--block", "S1", "--yes")
    assert direct.state(held).symbol_blocks["S1"].length <= worth
    assert frozen(held, "S1")[0]["A"]["date"].to_list() == DATES[: DATES.index(TRAIN_END) + 1]
    assert verdict(held, first, "--block", "S1") == "PASS"
    revise(held, B=planted_rows(1.5, 13))
    assert "A verdict rests" in held.refused("holdout", "refreeze", "--block", "S1", "--yes")
    assert "A verdict rests" in refusal(held, second, "--block", "S1")


@pytest.mark.parametrize(
    ("rows", "cause"), [(RIGHT, "A correlates 1.00 with SYN"), (planted_rows(1.5, 11)[-3000:], "do not cover")]
)
def test_a_symbol_block_takes_no_bars_that_a_seal_would_refuse(held, rows, cause):
    held.run("remove", "A")
    revise(held, A=rows)
    assert cause in held.refused("holdout", "refreeze", "--block", "S1", "--yes")
    status = held.status()
    assert (cause in " ".join(status["notes"]), "--block S1" in status["next_step"]) == (True, False)


def test_a_block_that_is_not_there_is_named(sealed, imported_original):
    assert "There is no block S9. Choose B1" in sealed.refused("holdout", "refreeze", "--block", "s9")
    assert "Nothing is sealed" in imported_original.refused("holdout", "refreeze")
