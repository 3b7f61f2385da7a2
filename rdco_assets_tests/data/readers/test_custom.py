from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, printable, read_content
from rdco_assets.data.series import SERIES_SCHEMA
from rdco_assets_tests.data.readers.samples import day


def series(content, **options):
    (found,) = read_content(content.encode(), "file.csv", ReadOptions(**options))
    return found


def values(found):
    return {str(date): value for date, value in found.rows.select("date", "close").rows()}


def test_a_value_is_served_from_its_publication_until_a_newer_one():
    found = series(
        "date,value,realtime_start,realtime_end\n"
        "2020-01-31,1,2020-02-10,2020-02-19\n"
        "2020-01-31,1.5,2020-02-20,2020-03-19\n"
        "2020-02-29,2,2020-03-10,9999-12-31\n"
        "2020-01-31,1.7,2020-03-20,9999-12-31\n"
        "2020-03-31,.,2020-04-10,9999-12-31\n",
        name="Cycle_Phase",
    )
    assert (found.symbol, found.kind, found.basis, found.rows.schema) == (
        "cycle_phase",
        "series",
        "level",
        SERIES_SCHEMA,
    )
    assert values(found) == {"2020-02-10": 1, "2020-02-20": 1.5, "2020-03-10": 2}
    again = series(printable([found]).write_csv())
    assert (again.symbol, values(again)) == ("cycle_phase", values(found))


def test_a_delay_counts_from_the_end_of_a_period_and_fills_only_blanks():
    found = series("Month,Spot price,Release date\n2020-02,1%,\n2020Q2,2%,2020-07-01\n", published_after=10)
    assert (found.symbol, values(found)) == ("spot_price", {"2020-03-10": 1, "2020-07-01": 2})
    assert values(series("date,a,b\n2020-01-02,1,2\n", name="b", published_after=0)) == {"2020-01-02": 2}


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 6)), st.integers(-9, 9), min_size=1))
def test_no_day_is_served_a_value_published_after_it(drawn):
    days = [day("2020-01-01") + timedelta(number) for number in range(13)]
    releases = [(days[observed], days[observed + lag], value) for (observed, lag), value in drawn.items()]
    text = "date,published,value\n" + "".join(",".join(map(str, release)) + "\n" for release in releases)
    served = values(series(text, name="x"))
    for today in days:
        known = max((release for release in releases if release[1] <= today), default=[None])
        assert next((served[since] for since in reversed(served) if since <= str(today)), None) == known[-1]


@pytest.mark.parametrize(
    ("cause", "content", "name"),
    [
        ("--published-after", "date,value\n2020-01-02,777\n", "x"),
        ("line 2.*publication date is missing", "date,value,published\n2020-01-02,777,\n", "x"),
        ("line 2.*before its own date", "date,value,published\n2020-01-02,777,2020-01-01\n", "x"),
        ("line 2.*not a number", "date,value,published\n2020-01-02,expansion,2020-01-03\n", "x"),
        ("line 2.*different value", "date,value,published\n2020-01-02,777,2020-01-03\n2020-01-02,1,2020-01-03\n", "x"),
        ("which series.*--name", "date,value,published\n2020-01-02,777,2020-01-03\n", None),
        ("vix and renames are taken", "date,value,published\n2020-01-02,777,2020-01-03\n", "VIX"),
        ("start with a letter", "date,value,published\n2020-01-02,777,2020-01-03\n", "10y"),
    ],
)
def test_series_that_are_refused(cause, content, name):
    with pytest.raises(DataError, match=cause) as error:
        series(content, kind="series", name=name)
    assert "777" not in str(error.value)
