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
