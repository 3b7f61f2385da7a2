import os
from datetime import datetime

import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.calendar import NEW_YORK, sessions
from rdco_assets.data.readers import ReadOptions, read_files
from rdco_assets_tests.data.readers.samples import BARS, case, day, read

# Summer time starts in New York on 10 March and in Europe on 31 March.
SPRING = sessions(day("2024-03-04"), day("2024-04-12"))
WEEK = "date,close\n2024-04-17,5\n2024-04-18,6\n2024-04-19,7\n"


def dates(content, **options):
    return read(content, "SPY.csv", **options)[0].rows["date"].to_list()


def stamped(days, clock, zone, shown):
    moments = pd.DatetimeIndex([f"{one} {clock}" for one in days], name="timestamp").tz_localize(zone)
    return pd.DataFrame({"close": 5.0}, moments.tz_convert(shown))


def new_york(text):
    return datetime.fromisoformat(text).replace(tzinfo=NEW_YORK)


@pytest.mark.parametrize("name", ["midnight-in-another-zone", "evening-in-new-york"])
def test_the_cases_keep_their_weekdays(name):
    last = day("2024-03-18" if name.startswith("midnight") else "2024-03-15")
    assert dates(case(name)) == sessions(day("2024-03-06"), last)


@pytest.mark.parametrize("shown", ["UTC", "America/New_York", "America/Los_Angeles"])
@pytest.mark.parametrize(
    ("clock", "zone"),
    [
        *(("00:00", zone) for zone in ("UTC", "America/New_York", "Europe/Berlin", "Europe/London")),
        *((clock, "America/New_York") for clock in ("09:30", "16:00", "19:00", "20:00", "23:59:59")),
    ],
)
def test_a_date_is_the_same_in_any_zone_and_season(clock, zone, shown):
    assert dates(stamped(SPRING, clock, zone, shown).to_csv()) == SPRING


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Asia/Kolkata", "Pacific/Auckland", "Europe/London"])
def test_midnights_in_unix_time_and_parquet(zone):
    bars = stamped(SPRING, "00:00", zone, "UTC")
    assert dates(bars.to_parquet()) == SPRING
    assert dates(bars.set_axis(bars.index.as_unit("ms").astype(int)).to_csv()) == SPRING


def test_a_market_that_never_closes():
    days = list(pd.date_range("2024-03-04", "2024-03-20").date)
    for zone, shown in [("UTC", "America/New_York"), ("UTC", "UTC"), ("America/New_York", "UTC")]:
        assert dates(stamped(days, "00:00", zone, shown).to_csv()) == days


@pytest.mark.parametrize(
    ("clock", "zone", "shown"),
    [("00:00", "Europe/Berlin", "UTC"), ("00:00", "UTC", "America/New_York"), ("20:00", *["America/New_York"] * 2)],
)
def test_a_few_days_with_no_weekend_need_the_zone(clock, zone, shown):
    days = sessions(day("2024-04-16"), day("2024-04-18"))
    content = stamped(days, clock, zone, shown).to_csv()
    with pytest.raises(DataError, match=r"another time zone.*--time-zone"):
        dates(content)
    assert dates(content, time_zone=zone) == days
    with pytest.raises(DataError, match="Mars is not a time zone"):
        dates(content, time_zone="Mars")


def test_a_publication_in_the_evening_keeps_its_day_in_summer():
    content = "date,phase,published\n2024-01-31,1,2024-02-12 20:00-05:00\n2024-05-31,2,2024-06-12 20:00-04:00\n"
    assert dates(content) == [day("2024-02-12"), day("2024-06-12")]


def test_a_live_quote_at_the_end_is_left_out():
    notes = []
    assert dates(case("partial-last-bar"), note=notes.append) == sessions(day("2024-04-15"), day("2024-04-18"))
    assert notes == ["SPY.csv: the bar of 2024-04-19 for SPY was taken before the close, so it is left out."]


@pytest.mark.parametrize(
    ("usual", "last", "is_kept"),
    [
        ("09:30", "2023-11-22 09:32:10", False),
        ("09:30", "2023-11-22 09:30:00", True),
        ("09:30", "2023-11-22 16:00:01", True),
        ("16:00", "2023-11-22 15:59:58", True),
        ("16:00", "2023-11-22 13:00:00", False),
        ("16:00", "2023-11-24 13:00:00", True),  # A half day.
    ],
)
def test_only_a_time_before_the_close_marks_a_bar_unfinished(usual, last, is_kept):
    bars = pd.concat(
        [
            stamped(["2023-11-17", "2023-11-20", "2023-11-21"], usual, NEW_YORK, "UTC"),
            stamped([last], "", NEW_YORK, "UTC"),
        ]
    )
    assert len(dates(bars.to_csv())) == 3 + is_kept


@pytest.mark.parametrize(
    ("now", "last"),
    [("2024-04-19 10:13", "2024-04-18"), ("2024-04-18 21:00", "2024-04-18"), ("2024-04-19 16:00", "2024-04-19")],
)
def test_a_plain_date_waits_for_its_close(now, last):
    assert dates(WEEK, now=new_york(now))[-1] == day(last)


def test_a_file_saved_during_the_session_stays_unfinished(tmp_path):
    path = tmp_path / "SPY.csv"
    path.write_text(WEEK)
    for saved, rows in [("2024-04-19 10:13", 2), ("2024-04-19 17:00", 3), ("1980-01-01 00:00", 3)]:
        os.utime(path, (new_york(saved).timestamp(),) * 2)
        (series,), notes = read_files([path], ReadOptions())
        assert (series.rows.height, len(notes)) == (rows, 3 - rows)


def test_a_future_bar_is_refused_by_its_line():
    with pytest.raises(DataError, match="line 5: the bar's date has not come"):
        dates(case("future-bar"), now=new_york("2025-03-15 12:00"))
    with pytest.raises(DataError, match="line 3: the bar's date has not come"):
        dates(BARS, kind="vix", now=new_york("2024-01-13 12:00"))


def test_a_file_of_unfinished_bars_is_refused():
    with pytest.raises(DataError, match=r"only bars that are unfinished.*after the close"):
        dates("date,close\n2024-04-19,7\n", now=new_york("2024-04-19 10:13"))
