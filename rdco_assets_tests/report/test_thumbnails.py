from datetime import date, timedelta
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor

from rdco_assets.report import thumbnails, ticks
from rdco_assets.report.palette import COLOURS

DAYS = [date(2020, 1, 1) + timedelta(days=day) for day in range(2000)]


def painted(png, colour=COLOURS[0]):
    return (np.array(Image.open(BytesIO(png))) == ImageColor.getrgb(colour)).all(axis=2)


def labels(axis):
    return [label for _, label in axis.ticks]


def test_bars_are_as_long_as_their_counts_from_the_top_down():
    lengths = painted(thumbnails.bars("Größe $1$", {"all": 200, "half": 100, "none": 0})).sum(axis=1)
    first, second = dict.fromkeys(lengths[lengths > 10])
    assert first == pytest.approx(2 * second, abs=3)


def test_a_rising_curve_rises():
    rows, columns = np.nonzero(painted(thumbnails.lines("", {"a": (DAYS, np.arange(1.0, 2001))}, log=True))[45:])
    assert np.corrcoef(rows, columns)[0, 1] < -0.8


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[], [1.0], [0.0, 0.0], [np.nan, -1.0, 2.0], [1.0, 1 + 1e-15], [1e-9, 1e12]])
def test_any_curves_can_be_drawn(values, log):
    curves = {f"{number}\n{'long ' * 30}": (DAYS[: len(values)], values) for number in range(12)}
    assert thumbnails.lines("", curves, log=log).startswith(b"\x89PNG")


def test_ticks_are_round():
    assert labels(ticks.number_axis([-0.11, 0.33])) == ["-0.1", "0", "0.1", "0.2", "0.3"]
    assert labels(ticks.number_axis([0, 2], whole=True)) == ["0", "1", "2"]
    assert labels(ticks.log_axis(np.log10([1, 30]))) == ["1", "2", "5", "10", "20"]
    assert labels(ticks.log_axis(np.log10([1, 3000]))) == ["1", "10", "100", "1,000"]
    first_ticks = [labels(ticks.date_axis(ticks.day_numbers(DAYS[:days])))[0] for days in (3, 200, 2000)]
    assert first_ticks == ["2020-01-01", "2020-01", "2020"]
