from dataclasses import replace

import pytest

from rdco_assets.core.units import HORIZONS
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.workflows.research import planning
from rdco_assets_tests import direct
from rdco_assets_tests.support import NULL_HOLDS, strategy_source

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
