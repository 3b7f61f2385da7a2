from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.anchors import Observation
from rdco_assets.strategy.loader import execute
from rdco_assets.strategy.thesis import Thesis
from rdco_assets_tests.theses import SOURCE, THESIS, seen


def standing(text, day="2030-01-01", thesis=THESIS):
    return thesis.standing(seen(text), date.fromisoformat(day))


@pytest.mark.parametrize(
    ("history", "exit_day"),
    [
        ("2020-01-15 price broken; 2020-07-15 supply broken", date(2020, 7, 15)),
        ("2020-01-15 price broken; 2020-07-16 supply broken", None),
        ("2020-01-15 price broken; 2020-07-16 supply broken; 2020-08-03 price broken", date(2020, 8, 3)),
        ("2020-01-15 price broken; 2020-02-14 price broken", None),
        ("2020-01-15 price broken; 2020-01-15 demand broken", None),
        ("2020-01-15 price broken; 2020-02-03 price intact; 2020-03-02 supply broken", None),
        ("2020-01-15 price broken; 2020-03-02 supply broken; 2020-03-02 supply intact", None),
        ("2020-03-02 supply broken; 2020-01-15 price broken; 2020-04-01 price intact", date(2020, 3, 2)),
    ],
)
def test_it_exits_when_two_high_anchors_stand_broken_within_two_quarters(history, exit_day):
    found = standing(history)
    assert (found.exited_on, found.weights) == (exit_day, {"SYN": 0 if exit_day else 0.5})


def test_confirmations_add_up_to_a_full_position_but_not_while_a_high_anchor_is_broken():
    history = (
        "2020-01-02 demand confirmed; 2020-02-03 price broken; 2020-03-02 supply confirmed; "
        "2020-04-01 price confirmed; 2020-05-01 demand confirmed"
    )
    days = ["2020-01-01", "2020-01-02", "2020-03-02", "2020-04-01", "2020-05-01"]
    assert [standing(history, day).stake for day in days] == [0.5, 0.75, 0.75, 1, 1]
    march = standing(history, "2020-03-02")
    assert march.confirmed_on == date(2020, 1, 2)
    assert [(anchor.state, anchor.on.month) for anchor in march.anchors] == [
        ("broken", 2),
        ("confirmed", 3),
        ("confirmed", 1),
    ]


def test_the_as_traded_backtest_hears_of_the_confirmations_that_trading_does():
    history = seen("2020-01-02 demand confirmed; 2020-01-04 price confirmed; 2020-01-08 supply confirmed")
    dates = np.array(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-06", "2020-01-07", "2020-01-08"], "M8[D]")
    assert THESIS.stakes(history, dates).tolist() == [0.5, 0.75, 0.75, 1, 1, 1]
    assert THESIS.standing(history, date(2020, 1, 8)).confirmed_on == date(2020, 1, 8)
    assert np.flatnonzero(THESIS.confirmations(history, dates)).tolist() == [1, 3, 5]


def test_with_no_add_stake_a_confirmation_calls_for_no_purchase():
    steady = Thesis.of(execute(f"{SOURCE}    add_stake = 0\n").strategy)
    assert standing("2020-01-02 demand confirmed", thesis=steady).confirmed_on is None


def test_a_high_confirmation_enters_again_unless_the_exit_killed_the_thesis():
    history = "2020-01-02 price broken; 2020-01-02 supply broken; 2021-01-04 demand confirmed"
    assert standing(history).exit_fired
    history += "; 2021-06-01 price confirmed"
    assert (standing(history).stake, standing(history).confirmed_on) == (0.5, date(2021, 6, 1))
    killable = Thesis.of(execute(SOURCE.replace("anchor-break", "hold-to-thesis-kill")).strategy)
    assert standing(history, thesis=killable).exited_on == date(2020, 1, 2)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["price", "supply", "demand"]),
            st.sampled_from(["intact", "confirmed", "broken"]),
            st.integers(0, 400),
            st.integers(0, 100),
        ),
        max_size=12,
    ),
    st.integers(0, 499),
)
def test_no_stake_depends_on_what_became_known_later(rows, cut):
    days = [date(2020, 1, 1) + timedelta(days=number) for number in range(501)]
    every = [Observation(name, state, days[on], days[on + lag]) for name, state, on, lag in rows]
    early, dates = (
        [record for record in every if record.known_on <= days[cut]],
        np.array(days[: cut + 1], "datetime64[D]"),
    )
    assert THESIS.stakes(every, dates).tolist() == THESIS.stakes(early, dates).tolist()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("def weights(self, market): return market.close > 1", "no price can"),
        ("exit_class = 'mechanical'", "no mechanical exit"),
        ("param_space = {'n': [1, 2]}", "neither searched"),
        ("symbols = 'MU'", "must be a list"),
        ("symbols = {'MU': 0.7, 'SMH': 0.7}", "sum to at most 1"),
        ("symbols = ['mu', 'MU']", "twice"),
        ("anchors = ['price']", "must be a list"),
        ("anchors = [Anchor('a', 'high'), Anchor('b', 'low')]", "could never exit"),
        ("anchors = [Anchor('a', 'high'), Anchor('a', 'HIGH')]", "same name"),
        ("anchors = [Anchor('a', 'grave')]", "severity"),
        ("cycle_starts = ['spring']", "list of dates"),
        ("first_stake = 0", "above 0"),
    ],
)
def test_a_thesis_that_breaks_its_contract_does_not_load(more, message):
    with pytest.raises(StrategyError, match=message):
        execute(f"{SOURCE}    {more}\n")
