import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.file_names import symbol_in_name
from rdco_assets_tests.data.readers.samples import BARS, closes, day, read, workbook, zipped

FIELDS = ["Open", "High", "Low", "Close", "Volume"]
# Most of these could pass for a column's name, a total or a missing value.
TICKERS = ["C", "O", "V", "T", "LOW", "DAY", "MAX", "NA", "OPEN", "BRK-B", "^GSPC", "BTC-USD", "7203.T", "AAPL"]


def generated(seed, symbols):
    random = np.random.default_rng(seed)
    days = pd.bdate_range("2023-12-27", periods=random.integers(2, 9), name="Date")
    columns = pd.MultiIndex.from_product([FIELDS, symbols], names=["Price", "Ticker"])
    return pd.DataFrame(random.uniform(1, 5000, (len(days), len(columns))).round(2), days, columns)


def long(panel):
    return panel.stack("Ticker").reset_index()


def each(panel):
    return {symbol: panel.xs(symbol, axis=1, level="Ticker") for symbol in panel["Close"].columns}


def flat(panel, spelling):
    return panel.set_axis([spelling.format(*pair) for pair in panel.columns], axis=1)


def cells(frame):
    return [["Prices"], [], list(frame.columns), *frame.to_numpy().tolist(), [], ["Source: a vendor"]]


def stooq_bulk(panel):
    bars = long(panel).assign(Ticker=lambda rows: rows["Ticker"] + ".US", Per="D", Time="000000")
    return bars.rename(columns=lambda name: f"<{name.upper()}>").to_csv(index=False, date_format="%Y%m%d")


def alpaca(panel):
    def bars(frame):
        letters = frame.rename(columns=lambda name: name[0].lower())
        return letters.assign(t=frame.index.strftime("%Y-%m-%dT05:00:00Z")).to_dict("records")

    return json.dumps({"bars": {symbol: bars(frame) for symbol, frame in each(panel).items()}, "next_page_token": None})


FULL = {
    "fields over tickers": lambda panel: panel.to_csv(),
    "tickers over fields": lambda panel: panel.swaplevel(axis=1).sort_index(axis=1).to_csv(),
    "levels without names": lambda panel: panel.rename_axis(index=None, columns=[None, None]).to_csv(),
    "dates as a column": lambda panel: panel.reset_index().to_csv(),
    "dates as the first column": lambda panel: panel.reset_index().to_csv(index=False),
    "continental": lambda panel: panel[::-1].to_csv(sep=";", decimal=",", date_format="%d.%m.%Y").encode("utf-16"),
    "two levels in parquet": lambda panel: panel.to_parquet(),
    "joined names": lambda panel: flat(panel, "{1}.{0}").to_csv(),
    "joined names, field first": lambda panel: flat(panel, "{0}_{1}").to_csv(),
    "long parquet": lambda panel: long(panel).set_index(["Date", "Ticker"]).to_parquet(),
    "gzip": lambda panel: gzip.compress(long(panel).to_csv().encode()),
    "zip": lambda panel: zipped({"data/daily/all.txt": stooq_bulk(panel)}),
    "json records": lambda panel: long(panel).to_json(orient="records", date_format="iso"),
    "json lines": lambda panel: long(panel).to_json(orient="records", lines=True, date_format="iso"),
    "json columns": lambda panel: long(panel).to_json(date_format="iso"),
    "json split": lambda panel: long(panel).to_json(orient="split", date_format="iso"),
    "json by symbol": alpaca,
    "xlsx": lambda panel: workbook({"Notes": [["Made up"]], "Bars": cells(long(panel))}, corner=(1, 1)),
    "a sheet each": lambda panel: workbook({name: cells(bars.reset_index()) for name, bars in each(panel).items()}),
}
CLOSES_ONLY = {
    "wide": lambda panel: panel["Close"].to_csv(),
    "wide, dates unnamed": lambda panel: panel["Close"].rename_axis(index=None).to_csv(sep="\t"),
    "wide parquet": lambda panel: panel["Close"].rename_axis(index=None).to_parquet(),
    "wide xlsx": lambda panel: workbook({"Sheet1": cells(panel["Close"].reset_index())}),
}


@pytest.mark.parametrize("layout", [*FULL, *CLOSES_ONLY])
@example(seed=1, symbols=["DAY", "LOW", "7203.T", "BTC-USD"])
@settings(max_examples=2, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), symbols=st.lists(st.sampled_from(TICKERS), min_size=1, max_size=4, unique=True))
def test_generated_bars_read_back_from_any_layout(layout, seed, symbols):
    panel = generated(seed, symbols)
    found = {series.symbol: series.rows for series in read((FULL | CLOSES_ONLY)[layout](panel))}
    assert found.keys() == {symbol.replace("BRK-B", "BRK.B") for symbol in symbols}
    for symbol, bars in each(panel).items():
        rows = found[symbol.replace("BRK-B", "BRK.B")]
        assert rows["date"].to_list() == list(bars.index.date)
        for field in FIELDS if layout in FULL else ["Close"]:
            assert rows[field.lower()].to_list() == bars[field].to_list()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("date,SPY,qqq\n2024-01-12,5,\n2024-01-16,6,7\n", {"QQQ": [7], "SPY": [5, 6]}),
        ("Date,SPY,VIX\n2024-01-12,5,13\n", {"SPY": [5], "^VIX": [13]}),
        ("Date,SPY_Close,VIX_Close\n2024-01-12,5,13\n", {"SPY": [5], "^VIX": [13]}),
        ("DATE,DTB3,DGS10\n2024-01-12,5,4\n", {"^BILL": [5]}),
        ("t,o,h,l,c,v\n2024-01-12,1,9,1,5,100\n", {"IWM": [5]}),
        ("Date,O,H,L,C\n2024-01-12,1,9,1,5\n", {"IWM": [5]}),
        (",SPY,,QQQ,\nDate,Open,Close,Open,Close\n2024-01-12,1,5,1,7\n", {"QQQ": [7], "SPY": [5]}),
        ("Date,Open,Close\n,USD,USD\n2024-01-12,1,5\n", {"IWM": [5]}),
        (",Prices,\nDate,Open,Close\n2024-01-12,1,5\n", {"IWM": [5]}),
        ("Source,YAHOO\nDate,Close\n2024-01-12,5\n", {"IWM": [5]}),
        ("Symbol: SPY\nDate,Close\n2024-01-12,5\n", {"SPY": [5]}),
        ("symbol,date,close\nBRK B,2024-01-12,5\n", {"BRK.B": [5]}),
        ("Data,Otwarcie,Zamkniecie\n2024-01-12,1,5\n", {"IWM": [5]}),
        ('{"ticker": "SPY", "results": [{"t": 1705035600000, "c": 5}]}', {"SPY": [5]}),
        ('{"Meta Data": {"2. Symbol": "SPY"}, "Daily": {"2024-01-12": {"4. close": "5"}}}', {"SPY": [5]}),
        ('[{"meta": {"symbol": "SPY"}, "timestamp": [1705069800], "quote": [{"close": [5]}]}]', {"SPY": [5]}),
    ],
)
def test_headers_that_resemble_each_other(content, expected):
    assert closes(read(content, "IWM.csv")) == expected


def test_a_workbook_keeps_every_digit_and_reads_numbers_typed_as_text():
    rows = [["Date", "Close"], [day("2024-01-12"), 0.000012345678912], ["2024-01-16", "$1,234.50", "a remark"]]
    assert closes(read(workbook({"Sheet1": rows}), "SPY.xlsx")) == {"SPY": [0.000012345678912, 1234.5]}
    with pytest.raises(DataError, match=r"SPY.xlsx, sheet 2024, row 4: the close is not a number"):
        read(workbook({"Notes": [], "2024": [*rows, ["2024-01-17", "about 5"]]}), "SPY.xlsx")


NAMES = {
    "spy_us_d.csv": "SPY",
    "brk-b.us.txt": "BRK-B",
    "^spx_d.csv": "^SPX",
    "HistoricalData_AAPL.csv": "AAPL",
    "SPY_1Day.csv.gz": "SPY",
    "spy.csv": "SPY",
    "aapl_2020-01-01_2021-01-01 (2).csv": "AAPL",
    "SPY ETF Stock Price History.csv": "SPY",
    "SP_SPX, 1D.csv": "SPX",
    "BTC-USD.csv": "BTC-USD",
    "GOLD.csv": "GOLD",
    **dict.fromkeys(["gold.csv", "test.csv", "my_data.csv", "Apple.csv", "SPY_QQQ.csv", "HistoricalData_1612.csv"]),
}


@pytest.mark.parametrize(("name", "symbol"), NAMES.items())
def test_a_name_gives_a_symbol_only_when_it_plainly_has_one(name, symbol):
    assert symbol_in_name(name) == symbol


@pytest.mark.parametrize("layout", ["fields over tickers", "zip", "json by symbol", "a sheet each", "wide"])
def test_the_symbol_flag_names_one_symbol_and_picks_among_many(layout):
    write = (FULL | CLOSES_ONLY)[layout]
    assert list(closes(read(write(generated(0, ["SPY"])), symbol="voo"))) == ["VOO"]
    many = write(generated(0, ["DIA", "QQQ", "SPY"]))
    assert list(closes(read(many, symbol="qqq"))) == ["QQQ"]
    assert list(closes(read(many, symbol="spy, dia"))) == ["DIA", "SPY"]
    with pytest.raises(DataError, match="no rows for VOO"):
        read(many, symbol="SPY,VOO")


def test_a_preview_needs_no_symbol():
    assert closes(read(BARS, preview=True)) == {"": [5, 6]}


@pytest.mark.parametrize("layout", ["fields over tickers", "json by symbol", "xlsx", "zip", "gzip", "wide parquet"])
@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=2)), min_size=1, max_size=3))
def test_damaged_bytes_are_read_or_refused_but_never_crash(layout, edits):
    content = (FULL | CLOSES_ONLY)[layout](generated(0, ["SPY", "QQQ"]))
    content = content.encode() if isinstance(content, str) else content
    for share, replacement in edits:
        place = int(share * len(content))
        content = content[:place] + replacement + content[place + 1 :]
    try:
        found = read(content)
    except DataError:
        return
    assert all(series.rows["date"].is_sorted() for series in found)
