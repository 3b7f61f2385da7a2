from datetime import date

import pytest

from rdco_assets.execution.wash_warnings import LossSale, Purchase, wash_warning

SALE = LossSale(date(2024, 12, 20), 100, 2500)


@pytest.mark.parametrize(
    ("day", "warned"), [(date(2024, 12, 20), True), (date(2025, 1, 19), True), (date(2025, 1, 20), False)]
)
def test_the_window_is_thirty_calendar_days_inclusive(day, warned):
    assert (wash_warning("MU", Purchase(day, 1), [SALE]) is not None) == warned


def test_a_loss_is_disallowed_once():
    first, second, third = (Purchase(date(2025, 1, day), 60) for day in (2, 3, 6))
    assert wash_warning("MU", first, [SALE]).disallowed == 1500
    assert wash_warning("MU", second, [SALE], [first]).disallowed == 1000
    assert wash_warning("MU", third, [SALE], [first, second]) is None


def test_the_earliest_loss_is_matched_first_and_gains_are_not():
    sales = [LossSale(date(2024, 12, 27), 10, 900), LossSale(date(2024, 12, 30), 50, -400), SALE]
    warning = wash_warning("MU", Purchase(date(2025, 1, 2), 105), sales)
    assert (warning.shares, warning.disallowed, warning.clear_on) == (105, 2950, date(2025, 1, 27))
    assert "$2,950.00" in warning.sentence
