from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.listing import CHANGES_SCHEMA, MEMBERSHIP_SCHEMA, RENAMES, RENAMES_SCHEMA
from rdco_assets.data.readers import ReadOptions, printable, read_content
from rdco_assets_tests.data.readers.samples import BARS, day, read, workbook, zipped

JANUARY, JUNE = day("2020-01-02"), day("2020-06-15")
HISTORY = [(JANUARY, ["BRK.B", "MAX"]), (JUNE, ["BRK.B", "NA"])]
HOLDINGS = """\ufeffA Core S&P 500 ETF
Fund Holdings as of,"Jun 15, 2020"
Inception Date,"May 15, 2000"
\xa0
Ticker,Name,Asset Class,Weight (%),Price,Accrual Date
"NA","FIRST, INC","Equity","60.00","1,000.00","-"
"BRK B","SECOND","Equity","39.00","10.00","-"
"-","RIGHTS","Equity","0.00","0.00","-"
"USD","USD CASH","Cash","1.00","100.00","-"
\xa0
"The content is ours,
all of it."
Holdings may change, and do, at any time, so see, if you will, our site, today.
"""
PAGE = """<!DOCTYPE html><html><head><title>List of S&amp;P 500 companies</title></head><body>{banner}
<table class="wikitable"><tr><th>Year</th></tr><tr><td>1957</td></tr></table>
<table class="wikitable"><tbody><tr><th>Company</th><th>Ticker symbol<sup>[1]</sup></th><th>Date added</th></tr>
<tr><td>First</td><td><a>NA</a><sup>[2]</sup></td><td>1999-01-04</td></tr><tr><td>Second</td><td>BRK-B</td></tr></tbody>
</table><li id="footer-info-lastmod">{footer}</li></body></html>"""


def listing(content, source="sp500.csv", **options):
    (found,) = read_content(content.encode() if isinstance(content, str) else content, source, ReadOptions(**options))
    (again,) = read(printable([found]).write_csv())
    assert (again.name, again.kind, again.rows.rows()) == (found.name, found.kind, found.rows.rows())
    return found


@pytest.mark.parametrize(
    "content",
    [
        "ticker,start_date,end_date\nBRK-B,2020-01-02,\nMAX,2020-01-02,2020-06-15\nNA,2020-06-15\n",
        "Symbol;From;Thru\nbrk.b;02.01.2020;31.12.9999\nMAX;02.01.2020*;15.06.2020*\nNA;15.06.2020;present\nTotal;3;",
        "symbol,name,date_added,date_removed,created_at\nBRK.B,Second Inc,1990-01-02,,2020-01-02\n"
        "MAX,Third,2020-01-02,2020-06-15,2020-01-02\nNA,First,2020-06-15,,2020-06-10\n",
        'date,tickers\n2020-06-15,"NA,BRK B"\n2020-01-02,"MAX, BRK_B"\n',
        "date,tickers\n2020-01-02,\"['MAX', 'BRK.B']\"\n2020-06-15,NA BRK.B\n",
        "date,ticker,weight\n2020-01-02,MAX,1\n2020-01-02,BRK.B,1\n2020-06-15,BRK.B,1\n2020-06-15,NA,1\n",
        '[{"date": "2020-01-02", "tickers": ["MAX", "BRK.B"]}, {"date": "2020-06-15", "tickers": ["NA", "BRK.B"]}]',
        workbook({"A": [["ticker", "start", "end"], ["BRK.B", JANUARY], ["MAX", JANUARY, JUNE], ["NA", JUNE]]}),
    ],
    ids=range(8),
)
def test_one_history_in_many_layouts(content):
    found = listing(content)
    assert (found.name, found.kind, found.rows.schema) == ("sp500", "membership", MEMBERSHIP_SCHEMA)
    assert found.rows.rows() == HISTORY


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 9), st.none() | st.integers(1, 9)), min_size=1))
def test_a_member_is_one_from_its_start_until_the_day_before_its_end(drawn):
    days = [JANUARY + timedelta(number) for number in range(-1, 20)]
    spells = [(ticker, days[start + 1], length and days[start + 1 + length]) for ticker, start, length in drawn]
    text = "ticker,start,end\n" + "".join(f"{ticker},{start},{end or ''}\n" for ticker, start, end in spells)
    snapshots = listing(text).rows.rows()
    for today in days:
        served = next((tickers for since, tickers in reversed(snapshots) if since <= today), [])
        assert served == sorted({ticker for ticker, start, end in spells if start <= today < (end or date.max)})


@pytest.mark.parametrize(
    "content",
    [
        'date,add,remove\n2020-06-15,"NA,C",MAX\n2020-01-02,,BF-B\n',
        "Date,Ticker,Action\n2020-01-02,BF.B,Removed\n2020-06-15,NA,Added\n2020-06-15,C,add\n2020-06-15,MAX,delete\n",
    ],
)
def test_changes(content):
    rows = listing(content).rows
    assert (rows.schema, rows.rows()) == (CHANGES_SCHEMA, [(JANUARY, [], ["BF.B"]), (JUNE, ["C", "NA"], ["MAX"])])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (HOLDINGS, {"dated": JANUARY}),
        (PAGE.format(banner="", footer="This page was last edited on 15 June 2020, at 05:37"), {}),
        (PAGE.format(banner='<span id="mw-revision-date">05:37, 15 June 2020</span>', footer="1 May 2024"), {}),
        (PAGE.format(banner="", footer=""), {"dated": JUNE}),
        (
            "Symbol,Security,Date added\nNA,First,1999-01-04\nBRK.B,Second,2010-02-16\n",
            {"dated": JUNE, "name": "SP500"},
        ),
        ("Ticker\nNA\nTicker\nBRK.B\n", {"dated": JUNE, "name": "sp500"}),
        ("NA\nBRK.B\n", {"dated": JUNE, "name": "sp500"}),
    ],
    ids=range(7),
)
def test_a_current_list_is_one_snapshot_on_its_own_date(content, options):
    found = listing(content, "download", **options)
    assert (found.name, found.rows.rows()) == ("sp500", HISTORY[1:])


def test_several_indexes_in_one_file_stay_apart():
    content = "index,date,tickers\nS&P 500,2020-01-02,A\nDow,2020-01-02,B\n"
    assert {table.name: table.rows["tickers"].to_list() for table in read(content)} == {
        "sp500": [["A"]],
        "dow": [["B"]],
    }
    assert listing(content, name="dow").rows["tickers"].to_list() == [["B"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("old_ticker,new_ticker\nFB,META\nBF-B,BF_old\n", [(None, "FB", "META"), (None, "BF.B", "BF_OLD")]),
        ("ticker,delisted_date\nA,2020-01-02\nB,\n", [(JANUARY, "A", None)]),
        (
            "event_date,event_type,old_symbol,new_symbol,old_name\n2020-06-15,ticker_change,FB,META,Some Company\n"
            "2020-01-02,delisting,A,AQ,\n2020-01-02,merger,B,C,\n2020-01-03,name_change,HON,,\n",
            [(JANUARY, "A", None), (JANUARY, "B", None), (JUNE, "FB", "META")],
        ),
    ],
)
def test_renames_and_delistings(content, expected):
    found = listing(content)
    assert (found.name, found.kind, found.rows.schema) == (RENAMES, "renames", RENAMES_SCHEMA)
    assert found.rows.rows() == expected


REFUSALS = {
    "one day only.*--dated": "Symbol,Date added\nA,1999-01-04\n",
    "no removals.*--dated": "date,ticker\n1999-01-04,A\n2010-02-16,B\n",
    "no removals": "ticker,start,end\n" + "".join(f"A{year},{year}-01-04,\n" for year in range(1960, 2020)),
    "line 2.*ends before": "ticker,start,end\nA,2020-06-15,2020-01-02\n",
    "line 2.*start date is missing": "ticker,start,end\nA,,2020-01-02\n",
    "line 2.*date cannot be read": "ticker,start,end\nA,2020-01-02,soon\n",
    "line 2.*--date-order": "ticker,start,end\nA,01/02/2020,03/04/2020\n",
    "line 2.*not hold a ticker": 'date,tickers\n2020-01-02,"A,Some Company"\n',
    "line 2.*Quote": "date,tickers\n2020-01-02,A,B\n",
    "line 2.*neither an addition": "date,ticker,action\n2020-01-02,A,hold\n",
    "line 2.*not a ticker change": "date,type,old,new\n2020-01-02,spin-off,A,B\n",
    "no close column": "date,ticker,settlement\n2020-01-02,A,5\n2020-01-03,A,6\n",
}


@pytest.mark.parametrize(("cause", "content"), REFUSALS.items(), ids=REFUSALS)
def test_lists_that_are_refused(cause, content):
    with pytest.raises(DataError, match=f"^sp500.csv.*{cause}"):
        read(content, "sp500.csv")


@pytest.mark.parametrize("source", ["members.csv", "sp500_growth.csv", "sp5000.csv"])
def test_an_index_needs_a_name(source):
    with pytest.raises(DataError, match="--name"):
        read("date,tickers\n2020-01-02,A\n", source)


def test_bars_and_lists_are_read_together_but_not_printed_together():
    found = read(zipped({"SPY.csv": BARS, "renames.csv": "old,new\nA,B\n"}))
    assert [table.kind for table in found] == ["bars", "renames"]
    with pytest.raises(DataError, match="one at a time"):
        printable(found)
