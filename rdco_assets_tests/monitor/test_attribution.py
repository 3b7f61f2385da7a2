from datetime import date

import pytest

from rdco_assets.execution.settlement import Profit
from rdco_assets.monitor.attribution import Attribution, roll_up

MONDAY, TUESDAY = date(2024, 1, 8), date(2024, 1, 9)


def test_a_mandates_days_are_summed():
    days = [
        Profit(TUESDAY, "s", 30, realised=50, income=2, fees=1, value=700),
        Profit(MONDAY, "s", 70, fees=4, value=900),
    ]
    assert roll_up(days) == [Attribution("s", MONDAY, TUESDAY, 100, 50, 53, 2, 5, 700)]


def test_rounded_rows_still_add_up():
    rows = roll_up([Profit(MONDAY, name, pnl) for name, pnl in zip("abcd", [0.334, 0.333, 0.333, -2.0], strict=True)])
    assert [row.pnl for row in rows] == [0.34, 0.33, 0.33, -2.0]
    assert sum(row.pnl for row in rows) == pytest.approx(-1)


def test_shares_that_have_left_the_book_keep_their_profit_and_have_no_value():
    first, second = date(2024, 3, 1), date(2024, 3, 4)
    rows = roll_up([Profit(first, "gone", 5.0, value=100.0), Profit(second, "kept", 1.0, value=100.0)])
    assert [(row.mandate, row.pnl, row.value) for row in rows] == [("gone", 5, 0), ("kept", 1, 100)]


def test_a_change_of_capital_is_no_return():
    days = [Profit(MONDAY, "s", 100, capital=1000), Profit(TUESDAY, "s", -250, capital=5000)]
    [row] = roll_up(days, {"s": 4750})
    assert (row.pnl, row.capital, row.return_on_capital) == (-150, 4750, pytest.approx(1.1 * 0.95 - 1))
