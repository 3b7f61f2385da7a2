"""The layouts in which terminals, the Treasury and fund issuers export their tables. All values are invented."""

import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import delimited
from rdco_assets_tests.data.readers.samples import case, closes, day, read, workbook


def bars(found):
    return {series.symbol: [(row[0].day, row[1]) for row in series.rows["date", "close"].rows()] for series in found}


def test_bloomberg_side_by_side():
    assert bars(read(case("bloomberg-wide"))) == {
        "QAAA": [(15, 61.1), (16, 61.5), (17, 60.9), (18, 61.3), (19, 61.8)],
        "QBBB": [(16, 18.2), (17, 18.35), (18, 18.1), (19, 18.25)],
    }


@pytest.mark.parametrize(
    "content",
    [
        ",QA US Equity,,,QB/B UN Equity\nDates,PX_LAST,,Dates,PX_LAST\n5/15/2023,1,,5/16/2023,3\n5/16/2023,2\n",
        "QB.B,,,QA,,\nDate,Open,Close,Date,Open,Close\n2023-05-16,9,3,2023-05-15,9,1\n,,,2023-05-16,9,2\n",
        "Date,QA,Date.1,QB-B\n2023-05-15,1,2023-05-16,3\n2023-05-16,2,,\n",
        "DATE,QA,DATE,QB-B\n2023-05-15,1,2023-05-16,3\n2023-05-16,2,,\n",
        "QA_Date,QA_Close,QB.B_Date,QB.B_Close\n2023-05-15,1,2023-05-16,3\n2023-05-16,2,,\n",
        "Start Date,5/15/2023\nEnd Date,\n,\n,QA US Equity,,QB/B US Equity,\n,Last Price,Volume,Last Price,Volume\n"
        "Dates,PX_LAST,PX_VOLUME,PX_LAST,PX_VOLUME\n5/15/2023,1,9,#N/A N/A,#N/A N/A\n5/16/2023,2,9,3,9\n",
        "Dates,QA US Equity,QB/B US Equity\n2023-05-15,1,#N/A Invalid Security\n2023-05-16,2,3\n",
        "ticker,date,PX_LAST\nQA US Equity,2023-05-15,1\nQA US Equity,2023-05-16,2\nQB/B US Equity,2023-05-16,3\n",
        workbook(
            {
                "Sheet1": [
                    ["QA US Equity", None, None, "QB/B US Equity"],
                    ["Date", "PX_LAST", None, "Date", "PX_LAST"],
                    [day("2023-05-15"), 1, None, day("2023-05-16"), 3],
                    [day("2023-05-16"), 2],
                ]
            }
        ),
    ],
    ids=range(9),
)
def test_each_symbol_keeps_its_own_dates(content):
    assert bars(read(content)) == {"QA": [(15, 1), (16, 2)], "QB.B": [(16, 3)]}


@pytest.mark.parametrize(
    ("security", "symbol"), [("QA US Equity", "QA"), ("QA LN Equity", "QA.LN"), ("VIX Index", "^VIX")]
)
def test_one_bloomberg_security(security, symbol):
    content = f"Security,{security}\nStart Date,5/15/2023\nPeriod,D\nCurrency,USD\n\nDate,PX_LAST\n5/15/2023,1\n"
    assert closes(read(content)) == {symbol: [1]}


def test_tables_side_by_side_with_no_names_are_refused():
    with pytest.raises(DataError, match="2 date columns"):
        read("Date,Close,Date,Close\n2023-05-15,1,2023-05-16,3\n")


def test_the_treasurys_three_month_rate():
    (series,) = read(case("treasury-yield-curve"))
    assert (series.kind, bars([series])) == ("rates", {"^BILL": [(13, 3.3), (14, 3.31), (15, 3.32), (16, 3.33)]})
    bills = 'Date,"4 WEEKS BANK DISCOUNT","13 WEEKS BANK DISCOUNT","13 WEEKS COUPON EQUIVALENT"\n02/16/2023,1,2,3\n'
    assert closes(read(bills)) == {"^BILL": [2]}


def test_metatrader():
    (series,) = read(case("headerless-metatrader"), "QAAA1440.csv")
    assert (series.symbol, series.rows.height) == ("QAAA", 5)
    assert series.rows.row(0) == (day("2023-05-15"), 31.1, 31.6, 30.9, 31.4, 0, 5200)
    fifth = "<DATE>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n2023.05.15\t2\t4\t1\t3\t7\t5200\t1\n"
    (series,) = read(fifth.encode("utf-16"), "QAAA_Daily_202305150000_202305150000.csv")
    assert (series.symbol, series.rows.rows()) == ("QAAA", [(day("2023-05-15"), 2, 4, 1, 3, 0, 5200)])


@pytest.mark.parametrize("content", ["2023.05.15,00:00,3,2,4,1,9\n", "2023-05-15,2,4,1,3,9\n"])
def test_prices_with_no_header_in_an_unknown_order_are_refused(content):
    with pytest.raises(DataError, match="no header"):
        read(content, "SPY.csv")


@pytest.mark.parametrize("label", ["Date", "DATE", ""])
@pytest.mark.parametrize(
    "tickers",
    [
        "OPEN LOW",
        "AAPL HIGH LOW OPEN",
        "DATE AAPL MSFT",
        "AAPL DATE TIME DAY",
        "AAPL C H L O V",
        "AAPL DATA NAV VOL DIV",
    ],
)
def test_tickers_that_look_like_fields(label, tickers):
    table = pd.DataFrame([range(1, len(tickers.split()) + 1)], pd.Index(["2024-01-12"], name=label), tickers.split())
    assert closes(read(table.to_csv())) == {name: [place] for place, name in enumerate(tickers.split(), start=1)}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Date,AAPL,LAST,MSFT,PRC", {"AAPL": [1], "LAST": [2], "MSFT": [3], "PRC": [4]}),
        ("DATE,BID,LAST,ASK,MID", {"SPY": [2]}),
        ("Date,OPEN,CLOSE,RSI,MACD", {"SPY": [2]}),
    ],
)
def test_a_close_in_capitals(header, expected):
    assert closes(read(f"{header}\n2024-01-12,1,2,3,4\n", "SPY.csv")) == expected


def test_a_ticker_named_date_in_two_levels():
    columns = pd.MultiIndex.from_product([["Close"], ["AAPL", "DATE"]], names=["Price", "Ticker"])
    table = pd.DataFrame([[1, 2]], pd.DatetimeIndex(["2024-01-12"], name="Date"), columns)
    for content in (table.to_csv(), table.to_parquet(), table["Close"].to_parquet()):
        assert closes(read(content)) == {"AAPL": [1], "DATE": [2]}


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_file_read_in_pieces_keeps_its_rows_and_line_numbers(monkeypatch, quote):
    monkeypatch.setattr(delimited, "_BATCH_CHARACTERS", 40)
    monkeypatch.setattr(delimited, "_BATCH_LINES", 4)
    content = "date,close\n" + "".join(f"2024-01-{n},{quote}{n}{quote}\n" for n in range(10, 30))
    assert closes(read(content, "SPY.csv")) == {"SPY": list(range(10, 30))}
    with pytest.raises(DataError, match="line 22: the close is not a number"):
        read(content + "2024-01-30,x", "SPY.csv")


HOLDINGS = {
    "spdr": workbook(
        {
            "holdings": [
                ["Fund Name:", "SPDR® S&P 500® ETF Trust"],
                ["Ticker Symbol:", "SPY"],
                ["Holdings:", "As of 15-Jun-2020"],
                [],
                ["Name", "Ticker", "Identifier", "SEDOL", "Weight", "Sector", "Shares Held", "Local Currency"],
                ["FIRST CASH INC", "CASH", "000000001", "B000001", 60.0, "-", 10, "USD"],
                ["SECOND INC CL B", "QB.B", "000000002", "B000002", 39.0, "-", 10, "USD"],
                ["US DOLLAR", "-", "999USDZ92", "-", 0.5, "-", 10, "USD"],
                ["CONTRA THIRD INC", "2000001D", "000000003", "-", 0.0, "-", 10, "USD"],
                ["XAK TECHNOLOGY    SEP20", "IXTU0", "-", "-", 0.5, "-", 10, "USD"],
                [],
                ["Past performance is not a reliable guide to what comes later."],
            ]
        }
    ),
    "vanguard": """Holdings details

S&P 500 ETF (VOO)

Equity,as of 06/15/2020

,SEDOL,HOLDINGS,TICKER,% OF FUNDS*,SUB-INDUSTRY,MARKET VALUE*,SHARES
,B000001,First Inc,CASH,60.00%,"Banks, regional","$1,000.00",10
,B000002,Second Inc,QB/B,<0.01%,Insurance,$5.00,10
,B000003,Third Inc,---,<0.01%,---,$5.00,10

Fixed income,as of 06/15/2020

Short-term reserves,as of 06/15/2020

,SEDOL,HOLDINGS,TICKER,% OF FUNDS*,FACE AMOUNT
,---,Liquidity,MKTLIQ,0.05%,$5.00
""",
    "invesco": """Fund Ticker,CUSIP,Holding Ticker,Shares/Par Value,Weight,Name,Class of Shares,Date
SPY,1,CASH ,"1,000",60,First Inc,Common Stock,06/15/2020
SPY,2,QB/B ,10,39,Second Inc,American Depository Receipt,06/15/2020
SPY,3,USD,10,1,Dollars,Currency,06/15/2020
SPY,4,NQU0,10,0,Index Futures,Index Future,06/15/2020

""",
    "ark": """date,fund,company,ticker,cusip,shares,market value ($),weight (%)
06/15/2020,SPY,FIRST INC,CASH UW,1,"1,000","$5,000.00",60.00%
06/15/2020,SPY,SECOND INC,QB.B,2,10,$5.00,39.00%
06/15/2020,SPY,TREASURY OBLIGATIONS 468,,3,10,$5.00,1.00%
"Investors should read the prospectus, which has 3 parts."
""",
}


@pytest.mark.parametrize("issuer", HOLDINGS)
def test_a_funds_stocks_on_its_own_date(issuer):
    (found,) = read(HOLDINGS[issuer])
    assert (found.name, found.rows.rows()) == ("sp500", [(day("2020-06-15"), ["CASH", "QB.B"])])


@pytest.mark.parametrize(
    "names", ["opt-in,opt-out", "Inclusion Date,Exclusion Date", "mbrstartdt,mbrenddt", "Date of addition,Removal date"]
)
def test_intervals_under_other_names(names):
    (found,) = read(case("membership-opt-in-out").replace("opt-in,opt-out", names), "sp500.csv")
    assert found.rows.rows() == [
        (day("2010-01-04"), ["QAAA", "QBBB", "QCCC"]),
        (day("2015-06-22"), ["QAAA", "QCCC", "QDDD"]),
        (day("2019-03-18"), ["QAAA", "QDDD", "QEEE"]),
    ]


def test_membership_as_ones_and_zeros():
    days = pd.DatetimeIndex(["2020-01-02", "2020-01-03", "2020-01-06"], name="date")
    matrix = pd.DataFrame({"QA": [True] * 3, "QB": [True, True, False], "QC": [False, False, True]}, days)
    long = matrix.astype(int).rename_axis(columns="ticker").stack().rename("in_index")
    for content in (
        matrix.to_csv(),
        matrix.astype(float).rename_axis(None).to_csv(),
        matrix.to_parquet(),
        long.to_csv(),
    ):
        (found,) = read(content, "sp500.csv")
        assert found.rows.rows() == [(day("2020-01-02"), ["QA", "QB"]), (day("2020-01-06"), ["QA", "QC"])]
