from dataclasses import replace

import pytest

from rdco_assets.core.errors import ConfigError, RefusedError
from rdco_assets.core.units import HORIZONS
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.workflows.data.train import load_train
from rdco_assets.workflows.research import planning
from rdco_assets.workflows.research.asset_checks import lookahead
from rdco_assets.workflows.trading import deploying
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, NULL_HOLDS, planted_rows, strategy_source
from rdco_assets_tests.workflows.trading.days import land

HOLD = "return market.members * 1.0"


def planned(user, body=HOLD, **parts):
    user.add_strategy("rule", strategy_source("rule", body, **parts))
    user.configure(["rule"])
    return planning.dry_run(user.workspace)


def horizons(plan):
    return [trial.candidate.horizon for batch in plan.batches for trial in batch.trials]


def test_a_strategys_own_horizons_take_the_place_of_the_surfaces(sealed):
    assert horizons(planned(sealed)) == ["daily"]
    assert horizons(planned(sealed, extra="horizons = ['month-end', 'weekly', 'weekly']")) == ["month-end", "weekly"]


@pytest.mark.parametrize(
    "parts",
    [
        {"extra": "horizons = (21, 63)"},
        {"extra": "horizons = ['weekly', 'monthly']"},
        {"fields": "horizons: int; skip: int", "grid": {"horizons": [21], "skip": [1]}},
    ],
)
def test_a_strategy_that_reads_a_value_called_horizons_keeps_the_surfaces(sealed, parts):
    assert horizons(planned(sealed, f"{HOLD} * bool(self.horizons)", **parts)) == ["daily"]


@pytest.mark.parametrize(
    ("declared", "fault"),
    [("['month_end']", "'month_end', which is not one of"), ("'weekly'", "must be a list"), ("[]", "must be a list")],
)
def test_wrong_horizons_cost_no_trial(sealed, declared, fault):
    plan = planned(sealed, extra=f"horizons = {declared}")
    assert plan.new_trials == 0
    assert [note.is_fault for note in plan.notes if fault in note.detail] == [True]


def test_month_end_is_as_near_to_other_horizons_as_monthly_is(sealed):
    [[trial]] = [batch.trials for batch in planned(sealed, extra="horizons = ['month-end']").batches]
    centre, others = trial.candidate, [replace(trial.candidate, horizon=horizon) for horizon in HORIZONS]
    assert [is_neighbour(other, centre, {}) for other in others] == [False, True, True, True]
    assert [is_neighbour(centre, other, {}) for other in others] == [False, True, True, True]


def test_the_lookahead_check_accepts_the_schedule_and_not_the_next_bars_date(sealed):
    for name, is_last in {
        "scheduled": "market.sessions_left_in_month == 0",
        "peeking": "(month := market.dates.to_series().dt.month).shift(-1).fillna(month) != month",
    }.items():
        body = f"return market.members.mul(({is_last}) * 1.0, axis=0)"
        sealed.add_strategy(name, strategy_source(name, body, extra=NULL_HOLDS))
    sealed.configure(["scheduled", "peeking"])
    direct.run(sealed)
    query = "SELECT strategy, status FROM trials JOIN sweep_results USING (trial_id) ORDER BY 1"
    assert sealed.sql(query) == [("peeking", "lookahead"), ("scheduled", "ok")]
    [finding] = lookahead(sealed.state)
    assert finding.startswith("strategies/peeking.py failed in 1 trial on main. ")
    assert finding.endswith("`rdco check strategies/peeking.py`, then `rdco run`.")


def with_young(user, first_bar, start=""):
    land(user, "YOUNG", planted_rows(0.5, 7)[first_bar:])
    user.configure(symbols=["SYN", "YOUNG"], more=start and f"start = {start}")
    return user


@pytest.mark.parametrize(
    ("start", "first_scored"),
    [("", 252), ('"all-listed"', 900 + 252), (f"{DATES[700]}", 700), (f'"{DATES[700]}"', 700), (f"{DATES[5]}", 252)],
)
def test_start_sets_the_first_scored_bar_and_hides_no_history(sealed, start, first_scored):
    surface = load_train(with_young(sealed, 900, start).state).surfaces["main"]
    assert (surface.tape.dates[0].item(), surface.scored_dates[0].item()) == (DATES[0], DATES[first_scored])


@pytest.mark.parametrize(
    ("first_bar", "start", "warns"), [(900, "", True), (250, "", False), (900, '"all-listed"', False)]
)
def test_a_dry_run_warns_of_symbols_that_start_over_a_year_apart(sealed, first_bar, start, warns):
    out = with_young(sealed, first_bar, start).run("run", "--dry-run").out
    assert (f"YOUNG has no bars until {DATES[first_bar]}" in out) == warns


def test_a_new_start_makes_new_trials_of_the_same_candidates_and_moves_the_as_traded_backtest(sealed):
    direct.step(planning.register, with_young(sealed, 900))
    before = sealed.state.book.trials
    sealed.configure(symbols=["SYN", "YOUNG"], more='start = "all-listed"')
    [batch] = planning.dry_run(sealed.workspace).batches
    assert [trial.candidate.id for trial in batch.trials] == [trial.candidate.id for trial in before.values()]
    record = deploying.propose_incubation(sealed.workspace, next(iter(before))).preview.chosen
    assert record.traded.dates[0].item() == DATES[900 + 252]


@pytest.mark.parametrize(
    ("first_bar", "start", "error", "words"),
    [
        (900, "2030-01-01", RefusedError, "0 scored bars .* or give an earlier `start`"),
        (len(DATES) - 300, '"all-listed"', RefusedError, "TRAIN has no bars of YOUNG"),
        (900, '"soon"', ConfigError, r'\.start`: give a date .* or "all-listed", not soon'),
    ],
)
def test_a_start_that_leaves_nothing_to_score_is_refused(sealed, first_bar, start, error, words):
    with pytest.raises(error, match=words):
        planning.dry_run(with_young(sealed, first_bar, start).workspace)
