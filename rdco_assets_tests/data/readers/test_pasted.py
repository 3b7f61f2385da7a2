"""Files that people put together by hand."""

import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, read_content
from rdco_assets.data.readers.file_names import symbol_in_name


def one(text, source="SPY.csv"):
    (found,) = read_content(text.encode(), source, ReadOptions())
    return found


@pytest.mark.parametrize(
    "header",
    [",SPY,,QQQ\nDate,Close,Date,Close", "Date,SPY.Close,Date.1,QQQ.Close", "Date,SPY.Close,QQQ.Date,QQQ.Close"],
)
def test_tables_side_by_side_do_not_share_the_first_ones_dates(header):
    found = read_content(f"{header}\n2020-01-02,100,2020-01-03,200\n".encode(), "file.csv", ReadOptions())
    assert {series.symbol: str(series.rows["date"].item()) for series in found} == {
        "SPY": "2020-01-02",
        "QQQ": "2020-01-03",
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Date,Open,Close", "Date,Close,Open"),
        ("Date,SPY,QQQ", "Date,QQQ,SPY"),
        ("Price,Close,Open\nTicker,SPY,SPY\nDate,,", "Price,Close,Open\nTicker,QQQ,QQQ\nDate,,"),
    ],
)
def test_a_header_may_be_repeated_but_not_changed(first, second):
    text = "{}\n2020-01-02,1,1\n{}\n2020-01-03,2,2\nDate,Jan 5 2020\n"
    with pytest.raises(DataError, match="a second header has other columns"):
        one(text.format(first, second))
    found = read_content(text.format(first, first).rsplit("Date", 1)[0].encode(), "SPY.csv", ReadOptions())
    assert found[0].rows["close"].to_list() == [1, 2]


def test_a_table_from_yahoos_page_pays_its_dividend_once():
    rows = one(
        "Date\tOpen\tClose Close price adjusted for splits.\tAdj Close Adjusted close price adjusted for splits and "
        "dividend and/or capital gain distributions.\n"
        "Mar 20, 2020\t98.50\t98.00\t98.00\nMar 20, 2020\t2.00 Dividend\nMar 19, 2020\t99.50\t100.00\t98.00\n"
    ).rows
    assert rows["close"].to_list() == [100, 98]
    assert rows["dividend"].to_list() == pytest.approx([0, 2])


def test_an_adjusted_close_of_zeros_says_nothing_about_dividends():
    assert one("Date,Close,Adj Close\n2020-01-02,100,0\n2020-01-03,99,0\n").basis == "unknown"


def test_vixs_relatives_are_not_vix():
    names = ["VIX_futures.csv", "VIX 3M.csv", "vix-9d.csv", "VIX_1Day.csv"]
    assert [symbol_in_name(name) == "^VIX" for name in names] == [False, False, False, True]


def test_members_that_all_end_on_the_files_last_day_stay_in():
    lines = "".join(f"T{number},2020-01-02,2024-01-02\n" for number in range(60))
    rows = one(f"ticker,start,end\nOLD,2020-01-02,2021-01-04\n{lines}", "sp500.csv").rows
    assert rows["tickers"].list.len().to_list() == [61, 60, 60]


def test_share_classes_are_spelled_as_vendors_of_bars_need_them():
    assert one('date,tickers\n2020-01-02,"BRKB,BFB"\n', "sp500.csv").rows["tickers"].to_list() == [["BF.B", "BRK.B"]]
