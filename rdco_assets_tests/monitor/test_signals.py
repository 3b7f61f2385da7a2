from datetime import date

import numpy as np

from rdco_assets.monitor.signals import Mismatch, compare_signals

DAYS = [date(2024, 1, 8), date(2024, 1, 9), date(2024, 1, 10)]


def test_only_real_differences_are_mismatches():
    weights = np.array([[0.5, np.nan], [0.5, 0.5]])
    live = {DAYS[0]: {"A": 0.5 + 1e-9, "B": np.nan}, DAYS[1]: {"A": 0.5, "Z": 0.1}, DAYS[2]: {"A": 1.0}}
    assert compare_signals(live, np.array(DAYS[:2], dtype="datetime64[D]"), ["A", "B"], weights) == [
        Mismatch(DAYS[1], "B", 0, 0.5),
        Mismatch(DAYS[1], "Z", 0.1, 0),
        Mismatch(DAYS[2], "A", 1, 0),
    ]
