from datetime import date

import numpy as np
import pytest

from rdco_assets.core.exchange import next_scheduled, sessions_left_in_month
from rdco_assets.data.calendar import sessions


def days(*texts):
    return np.array(texts, "datetime64[D]")


@pytest.mark.parametrize(
    ("day", "left"),
    [
        ("2024-03-27", 1),  # The 29th is Good Friday.
        ("2024-03-28", 0),
        ("2021-05-28", 0),  # The 31st is Memorial Day.
        ("2021-05-29", 0),
        ("2021-12-30", 1),  # New Year's Day is a Saturday, and the exchange opens on the 31st.
        ("2024-11-22", 4),
    ],
)
def test_regular_holidays_are_known_in_advance(day, left):
    assert sessions_left_in_month(days(day)).tolist() == [left]


@pytest.mark.parametrize(
    ("eve", "reopened", "left"),
    [("2001-09-10", "2001-09-17", 14), ("2012-10-26", "2012-10-31", 3), ("2018-12-04", "2018-12-06", 18)],
)
def test_an_unscheduled_closure_does_not_show_on_its_eve(eve, reopened, left):
    first, last = date.fromisoformat(eve), date.fromisoformat(reopened)
    assert sessions(first, last) == [first, last]
    assert first < next_scheduled(days(eve))[0].item() < last
    assert sessions_left_in_month(days(eve)).tolist() == [left]
