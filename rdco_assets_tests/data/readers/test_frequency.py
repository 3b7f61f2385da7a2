import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets_tests.data.readers.samples import BARS, closes, day, read


def half_hours(start="2023-11-22 04:00", end="2023-11-27 12:00"):
    """Bars around the clock across Thanksgiving, priced at the hour that they start."""
    moments = pd.date_range(start, end, freq="30min", tz="America/New_York", name="timestamp")
    hour = moments.hour + moments.minute / 60
    return pd.DataFrame({"open": hour, "high": hour + 1, "low": hour - 1, "close": hour + 0.5, "volume": 1}, moments)


def warsaw(bars):
    local = bars.index.tz_convert("Europe/Warsaw")
    return bars.assign(date=local.strftime("%Y%m%d"), time=local.strftime("%H%M%S")).to_csv(index=False)


SPELLINGS = {
    "offsets": (lambda bars: bars.to_csv(), None),
    "utc": (lambda bars: bars.tz_convert("UTC")[::-1].to_csv(date_format="%Y-%m-%dT%H:%M:%SZ"), None),
    "unix": (lambda bars: bars.set_axis(bars.index.as_unit("s").astype(int)).to_csv(), None),
    "parquet": (lambda bars: bars.to_parquet(), None),
    "twelve hours": (lambda bars: bars.to_csv(date_format="%m/%d/%Y %I:%M %p"), "America/New_York"),
    "a column of times": (warsaw, "Europe/Warsaw"),
}


@pytest.mark.parametrize(("write", "zone"), SPELLINGS.values(), ids=SPELLINGS)
def test_resampling_keeps_the_regular_hours_of_whole_sessions(write, zone):
    content = write(half_hours())
    with pytest.raises(DataError, match=r"intraday.*--resample"):
        read(content, "SPY.csv")
    (series,) = read(content, "SPY.csv", resample=True, time_zone=zone)
    # The 23rd is a holiday, the 24th closes at 13:00, and the file ends during the 27th.
    assert series.rows.rows() == [
        (day("2023-11-22"), 9.5, 16.5, 8.5, 16, 0, 13),
        (day("2023-11-24"), 9.5, 13.5, 8.5, 13, 0, 7),
    ]


@pytest.mark.parametrize(
    ("cause", "content"),
    [
        ("--time-zone", half_hours().tz_localize(None).to_csv()),
        ("starts at the New York open", half_hours()[::2].to_csv()),
        ("no whole", half_hours(end="2023-11-22 15:00").to_csv()),
        ("same time", half_hours().to_csv() + "2023-11-22 10:00:00-05:00,1,1,1,1,1\n"),
    ],
    ids=range(4),
)
def test_what_cannot_be_resampled(cause, content):
    with pytest.raises(DataError, match=cause):
        read(content, "SPY.csv", resample=True)


def test_daily_bars_are_not_resampled():
    assert closes(read(BARS, "SPY.csv", resample=True)) == {"SPY": [5, 6]}


@pytest.mark.parametrize(("name", "spacing"), [("weekly", "W-FRI"), ("monthly", "BME"), ("quarterly", "QS")])
def test_longer_bars_do_not_pass_for_daily(name, spacing):
    days = pd.date_range("2020-01-01", periods=12, freq=spacing, name="date")
    # Vendors end such a file with the newest day.
    content = pd.DataFrame({"close": 5}, days.insert(12, days[-1] + pd.Timedelta(days=3))).to_csv()
    with pytest.raises(DataError, match=f"{name} bars"):
        read(content, "SPY.csv")
    assert read(content, name="x.csv", kind="rates")[0].rows.height == 13
