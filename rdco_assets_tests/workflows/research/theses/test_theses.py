from datetime import date, timedelta

import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.holdout.ledger.watches import WatchStarted
from rdco_assets.workflows.research import judging, planning
from rdco_assets.workflows.research.theses import anchors, registry, validating
from rdco_assets.workflows.research.theses.anchor_history import read_history
from rdco_assets.workflows.research.theses.anchors import AnchorInput
from rdco_assets.workflows.views import notebook
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.report.pages import report_of
from rdco_assets_tests.support import TREND, imported_workspace, planted_rows, write_bars
from rdco_assets_tests.theses import SOURCE, cyclical_rows, turns

pytestmark = pytest.mark.slow

# TRAIN ends in late 2007, in the slump. The block then has the slump of 2011.
SEAL_DATE = "2013-01-31"


def record(user, rows):
    return anchors.record(user.workspace, "cycle", [AnchorInput(name, state, on) for on, name, state in rows])


def record_on_time(user, rows, monkeypatch):
    for row in rows:
        monkeypatch.setattr(anchors, "today", lambda on=row[0]: on)
        record(user, [row])


def validate(user, name="cycle"):
    return validating.validate(user.workspace, name)[0].result


def n(user):
    return user.state.book.n


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    user = imported_workspace(tmp_path_factory.mktemp("thesis"), cyclical_rows())
    user.configure(more="rare_state = true")
    user.add_strategy("cycle", SOURCE)
    direct.seal(user, SEAL_DATE)
    record(user, [row for year in (1995, 1999, 2003) for row in turns(year)] + turns(2007)[:2])
    return user


@pytest.fixture
def out(original, tmp_path):
    """The thesis has stepped round every slump in TRAIN, and has not yet come back from the last."""
    return copy_of(original, tmp_path)


@pytest.fixture
def owner(out):
    """`out`, and back in before TRAIN ends."""
    record(out, [(date(2007, 12, 3), name, state) for _, name, state in turns(2007)[2:]])
    return out


def test_a_validation_is_one_trial_and_each_change_to_its_history_is_another(owner):
    assert n(owner) == 0
    shown = owner.run("thesis", "validate", owner.root / "strategies" / "cycle.py").out
    first = validate(owner)
    assert (first.passed, n(owner)) == (True, 1)
    assert "hindsight" in shown
    assert owner.events("strategy_registered")[0]["source"] == SOURCE
    record(owner, turns(2011))
    assert (validate(owner), n(owner)) == (first, 1)

    record(owner, [(date(1997, 1, 2), "demand", "confirmed")])
    with pytest.raises(RefusedError, match="rdco thesis validate cycle"):
        direct.submit(owner, first.trial_id)
    second = validate(owner)
    direct.step(judging.judge, owner)
    assert n(owner) == 2
    assert dict(owner.sql("SELECT trial_id, stage FROM gate_results")) == {
        first.trial_id: "superseded",
        second.trial_id: None,
    }
    assert "superseded" in owner.run("explain", first.trial_id).out
    assert "leave one cycle out" in owner.run("explain", first.candidate_id).out


def test_its_steps_start_at_limit_orders(owner):
    result = validate(owner)
    shown = owner.run("explain", result.trial_id, "--json").json
    steps = shown["steps"]
    assert [step for step, figures in steps.items() if figures is None] == ["same_close", "next_open"]
    assert steps["limit_orders"]["growth"] > steps["costs"]["growth"]
    assert (shown["judged"]["sharpe"], n(owner)) == (result.sharpe, 1)
    assert "never rebalanced" in shown["notes"][0]


def test_no_trial_is_spent_on_it_over_a_reseal_that_is_due(owner):
    first = validate(owner)
    with pytest.raises(RefusedError, match="is a thesis"):
        notebook.trial_portfolio(owner.workspace, first.trial_id)
    direct.set_date(owner, "latest")
    assert validate(owner) == first
    record(owner, [(date(1997, 1, 2), "demand", "confirmed")])
    with pytest.raises(RefusedError, match="is due"):
        validate(owner)
    assert n(owner) == 1


def test_its_tear_sheet_opens_with_its_hindsight_and_its_name_means_its_present_file(owner):
    first = validate(owner)
    page = report_of(owner, "--trial", "cycle")
    assert "these figures hold hindsight" in page.first_screen[3]
    assert len(owner.run("trades", "cycle").out.splitlines()) == first.fills + 1
    owner.add_strategy("cycle", f"{SOURCE}    first_stake = 0.6\n")
    second = validate(owner)
    assert owner.run("returns", "cycle").out.startswith(f"date,{second.trial_id}\n")
    assert report_of(owner).texts("//h1") == ["A thesis is validated, and has not passed the holdout."]


def test_a_swept_strategy_cannot_take_its_name_and_so_lock_its_anchors(owner):
    owner.configure()
    owner.add_strategy("trend", TREND.replace("name='trend'", "name='cycle'"))
    assert "A thesis is already called cycle" in direct.step(planning.register, owner).notes[-1].detail
    assert (len(record(owner, turns(2011)).added), n(owner)) == (4, 0)


def test_anchors_recorded_on_time_earn_a_pass_and_there_is_no_second_query(owner, monkeypatch):
    record_on_time(owner, turns(2011), monkeypatch)
    assert direct.submit(owner, validate(owner).candidate_id) == "PASS"
    assert (owner.events("query_debited")[0]["hindsight"], n(owner)) == ([], 2)
    assert owner.events("submitted")[0]["train"]["betas"]["surface"] == 0
    owner.add_strategy("cycle", f"{SOURCE}    first_stake = 0.6\n")
    with pytest.raises(RefusedError, match="one query"):
        direct.submit(owner, validate(owner).candidate_id)


def test_the_same_anchors_recorded_with_hindsight_do_not(owner):
    assert record(owner, turns(2011)).hindsight == 4
    assert direct.submit(owner, validate(owner).candidate_id) == "FAIL"
    assert len(owner.events("query_debited")[0]["hindsight"]) == 4
    owner.add_strategy("again", SOURCE.replace('name="cycle"', 'name="again"'))
    history = [
        AnchorInput(anchor_record.anchor, anchor_record.state, anchor_record.on)
        for anchor_record in direct.state(owner).anchor_records.values()
    ]
    anchors.record(owner.workspace, "again", history)
    assert validate(owner, "again").stage == "blacklist"


def test_history_added_to_train_after_the_submission_cannot_steer_the_query(owner, monkeypatch):
    record_on_time(owner, turns(2011), monkeypatch)
    monkeypatch.undo()
    direct.enqueue(owner, validate(owner).candidate_id)
    record(owner, [(date(2007, 12, 4), name, "broken") for name in ("price", "supply")])
    direct.do_due_work(owner)
    assert owner.events("query_answered")[0]["verdict"] == "PASS"


def test_a_thesis_that_would_sit_out_the_block_is_refused_free(out):
    record(out, [*turns(2007)[2:], (date(2008, 6, 2), "price", "confirmed")])
    record(out, [(date(2007, 12, 28), name, "broken") for name in ("price", "supply")])
    with pytest.raises(RefusedError, match="out of its position throughout"):
        direct.submit(out, validate(out).candidate_id)
    assert direct.state(out).sealed.spent == 0


def test_a_watched_thesis_is_hedged_out_of_its_renamed_twin(owner, monkeypatch):
    record_on_time(owner, turns(2011), monkeypatch)
    owner.add_strategy("twin", SOURCE.replace('name="cycle"', 'name="twin"'))
    twin, ledger = register(owner, "twin").candidate, owner.state.ledger
    ledger.append(
        *(
            anchor_record.model_copy(update={"thesis": "twin"})
            for anchor_record in direct.state(owner).anchor_records.values()
        )
    )
    ledger.append(WatchStarted(candidate_id=twin.id, candidate=twin, members=twin.symbols, since=date(2008, 1, 2)))
    assert direct.submit(owner, validate(owner).candidate_id) == "FAIL"


def test_the_daily_view_needs_no_trial_and_runs_the_frozen_copy(owner):
    found = register(owner, "cycle")
    owner.run("anchor", "cycle", "price", "--state", "broken", "--on", "2012-05-01", "--note", "Prices fell.")
    owner.add_strategy("cycle", SOURCE.replace('"SYN"', '"IDX"'))
    said = owner.run("anchor", found.candidate.id, "supply", "--state", "BROKEN", "--on", "2012-06-01").out
    assert ("cycle is out" in said, "sells" in said) == (True, False)  # Nothing is held under it.
    state = owner.state
    before, after = (
        registry.standing(state.book, state.holdout, found.strategy.code_id, date(2012, month, 1)) for month in (5, 6)
    )
    assert (before.weights, before.confirmed_on) == ({"SYN": 0.5}, date(2007, 12, 3))
    assert (after.weights, after.exited_on) == ({"SYN": 0}, date(2012, 6, 1))
    assert state.book.n == 0
    assert "Prices fell." in owner.run("thesis", "show", "cycle").out


def test_bad_records_are_refused_whole(out, tmp_path):
    rows, file = len(out.events("anchor_recorded")), tmp_path / "history.csv"
    later = anchors.today() + timedelta(days=2)
    assert "has not come yet" in out.refused("anchor", "cycle", "price", "--state", "intact", "--on", later)
    assert "Did you mean price?" in out.refused("anchor", "cycle", "prize", "--state", "intact")
    assert "Did you mean cycle?" in out.refused("anchor", "cycel", "price", "--state", "intact")
    assert "not a thesis" in out.refused("anchor", "trend", "price", "--state", "intact")
    for line, words in [("01/02/2001,price,intact", "line 3: write its date"), ("2001-01-03,price,ok", "line 3: the")]:
        file.write_text(f"date,anchor,state\n2001-01-02,price,intact\n{line}\n")
        assert words in out.refused("thesis", "history", "cycle", file)
    file.write_bytes(bytes(range(256)))
    assert str(file) in out.refused("thesis", "history", "cycle", file)
    assert len(out.events("anchor_recorded")) == rows


@pytest.mark.parametrize(
    ("more", "words"),
    [("cycle_starts = []", "0 cycles"), ("cycle_starts = ['2020-01-02']", "1 cycle"), ("symbols = ['MU']", "no bars")],
)
def test_a_thesis_that_train_cannot_test_costs_nothing(out, more, words):
    out.add_strategy("cycle", f"{SOURCE}    {more}\n")
    assert words in out.refused("thesis", "validate", "cycle")
    assert n(out) == 0


def test_the_example_and_its_history_cost_no_trial(out):
    out.run("thesis", "example")
    command = ("thesis", "history", "memory_cycle", out.root / "strategies" / "memory_cycle.csv")
    assert "Recorded 25 states" in out.run(*command).out
    assert "on record already" in out.run(*command).out
    out.run("check", out.root / "strategies" / "memory_cycle.py")
    assert n(out) == 0


def test_the_ordinary_command_submits_a_thesis_from_a_workspace_with_nothing_to_sweep(owner):
    record(owner, turns(2011))
    trial_id = validate(owner).trial_id
    assert owner.status()["survivors"] == [trial_id]
    result = owner.run("holdout", "submit", trial_id, "--yes", "--json")
    assert result.json["verdict"] == "FAIL"
    assert "4 back-dated anchor records" in result.err
    assert "must beat the index and at least tie its own buy-and-hold" in result.err
    assert owner.status()["survivors"] == []
    owner.run("ledger", "verify")


def test_a_symbol_block_refuses_a_thesis_free(owner, tmp_path):
    direct.import_file(owner, write_bars(tmp_path / "spare.parquet", SPARE=planted_rows(0.0, 11)))
    direct.seal_symbols(owner, ["SPARE"])
    with pytest.raises(RefusedError, match="about its own symbols"):
        direct.submit(owner, validate(owner).candidate_id, block="S1")
    assert owner.events("submitted") == []


def test_a_history_that_a_spreadsheet_saved_keeps_its_notes(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text("date;anchor;state;note\n2020-01-31;price;broken;Fell to €3\n", encoding="cp1252")
    assert [(record.on, record.note) for record in read_history(path)] == [(date(2020, 1, 31), "Fell to €3")]


def register(user, name):
    state = user.state
    found = registry.find(user.workspace, state.book, name)
    state.record(*registry.unrecorded(state.book, found))
    return found
