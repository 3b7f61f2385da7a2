import io
import zipfile
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, printable_bars, read_paths, read_table
from rdco_assets.data.series import BILL_RATE, SERIES_SCHEMA, VIX

CLEAN = "date,close,volume\n2024-01-12,1234.5,1000000\n2024-01-16,1240.25,2000\n"
CLEAN_ROWS = [(date(2024, 1, 12), 1234.5, 1e6), (date(2024, 1, 16), 1240.25, 2e3)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="SPY.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_paths([tmp_path / name], ReadOptions(**options))

    return read


def closes(found):
    return {series.symbol: series.rows["close"].to_list() for series in found}


def parquet(frame):
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("SPY.csv", CLEAN)
    return buffer.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-be"),
    "cp1252": "Datum;Close (€);Vol.\r\n16.01.2024;1.240,25 €;2.000\r\n12.01.2024;1.234,5 €;1.000.000".encode("cp1252"),
    "grouped volume": CLEAN.replace("1000000", "1.000.000").replace("2000", "2.000").replace("1234.5", "1234.50"),
    "old mac": CLEAN.replace("\n", "\r"),
    "quoted": '"Date", "Close/Last","Volume"\n"01/12/2024", "$1,234.50" ,"1.0M"\n"01/16/2024","$1,240.25","2,000"\n',
    "spaces": "date | close | volume\n2024/1/12 | 1 234,5 | 1\xa0000\xa0000\n2024/1/16 | 1 240,25 | 2 000\n",
    "title and footer": f"My prices, daily\n\n{CLEAN}\n,,\nTotal,2474.75,1002000\nSource: a vendor, 2024\n",
    "repeated": CLEAN + CLEAN,
    "no close": CLEAN + "2024-01-17,null,0\n2024-01-18,,\n2024-01-16,NaN,\n",
    "row numbers": ",date,close,volume\n0,2024-01-12,1234.5,1e6\n1,2024-01-16,1240.25,2000.0\n",
    "unnamed dates": CLEAN.removeprefix("date"),
    "note over two lines": 'date,close,volume,note\n2024-01-12,1234.5,1e6,"a\nb"\n2024-01-16,1240.25,2000,\n',
    "parquet": parquet(pl.DataFrame(CLEAN_ROWS, schema=["Date", "Close", "Volume"], orient="row")),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    (series,) = read(content)
    assert (series.symbol, series.kind, series.basis, series.source) == ("SPY", "bars", "unknown", "SPY.csv")
    assert series.rows.schema == SERIES_SCHEMA
    assert series.rows.select("date", "close", "volume").rows() == CLEAN_ROWS


@pytest.mark.parametrize(
    "cell",
    [
        "20240116",
        "16 Jan 2024",
        "16-Jan-24",
        "Tuesday, January 16th, 2024",
        "1/16/24 12:00:00 AM",
        "2024-01-16T00:00:00.000Z",
        "2024-01-16 00:00:00-05:00",
        "2024-01-16 00:00:00+09:00",
        "2024-01-15 19:00:00-05:00",
        "45307",
        "1705415400",
        "1705363200000",
    ],
)
def test_date_spellings(read, cell):
    assert read(f'date,close\n"{cell}",5\n')[0].rows["date"].to_list() == [date(2024, 1, 16)]


def test_typed_tables(tmp_path):
    days = pd.DatetimeIndex(["2024-01-12", "2024-01-16"], tz="America/New_York")
    pd.DataFrame({"Ticker": pd.Categorical(["a", "a"]), "Close": [5, 6]}, index=days).to_parquet(tmp_path / "x[1].pq")
    (series,) = read_paths([tmp_path / "x[1].pq"], ReadOptions())
    assert series.rows.select("date", "close").rows() == [(date(2024, 1, 12), 5), (date(2024, 1, 16), 6)]

    frame = pl.DataFrame({"date": [datetime(2024, 1, 12, tzinfo=UTC)], "open": [float("nan")], "close": ["1.234"]})
    (series,) = read_table(frame, "memory", ReadOptions(symbol="b"))
    assert series.rows.row(0) == (date(2024, 1, 12), None, None, None, 1.234, 0, None)


def test_flags_settle_what_is_ambiguous(read):
    content = "date;close\n01/02/2024;1.234\n"
    assert read(content, date_order="dmy", decimal="point")[0].rows.row(0)[::4] == (date(2024, 2, 1), 1.234)
    assert read(content, date_order="mdy", decimal="comma")[0].rows.row(0)[::4] == (date(2024, 1, 2), 1234)


REFUSALS = {
    "line 2.*--date-order": "date,close\n01/02/2024,777.5\n",
    "line 4.*one order": "date,close\n13/02/2024,777.5\n14/02/2024,777.5\n02/15/2024,777.5\n",
    "line 2.*--decimal point": "date;close\n2024-01-02;777.125\n",
    "line 3.*--decimal point": 'date,close\n2024-01-02,777\n2024-01-03,"1,777"\n',
    "line 3.*decimal comma": "date;close\n2024-01-02;777.5\n2024-01-03;777,5\n",
    "line 2.*not a number": "date,close\n2024-01-02,about 777\n",
    "line 2.*infinite": "date,close\n2024-01-02,inf\n",
    "line 3.*date is missing or cannot be read": "date,close\n2024-01-02,777\n2024-02-30,777\n",
    "line 2.*date is missing": "date,close\n777.5,777\n",
    "line 2.*3 cells": "date,close\n2024-01-02,1,777.5\n",
    "line 3.*2 cells": "date,close,volume\n2024-01-02,777.5,1\n2024-01-03,777",
    "line 2.*quote": 'date,close,note\n2024-01-02,777,"a\n2024-01-03,777,b\n',
    "line 3.*different bar.*line 2": "date,close\n2024-01-02,777\n2024-01-02,777.5\n",
    "line 3.*look like intraday": "date,close\n2024-01-02 09:30,777\n2024-01-02 09:31,777.5\n",
    "line 3.*--basis": "date,close,dividend\n2024-01-02,777,0\n2024-01-03,777,1\n",
    "line 3.*split": "date,close,split\n2024-01-02,777,1\n2024-01-03,1555,2\n",
    "line 3.*symbol is empty": "symbol,date,close\nA,2024-01-02,777\n,2024-01-03,777\n",
    "line 3.*final period": "symbol,date,close\nA,2024-01-02,777\nA.,2024-01-03,777\n",
    "2 close columns": "date,close,Close\n2024-01-02,777,777\n",
    "no close column": "date,bid,ask\n2024-01-02,777,777\n",
    "a date column but no close": "Date,AAPL,C,Cash account\n2024-01-02,777,777,777\n",
    "not returns": "date,SPY,QQQ\n2024-01-02,-0.777,0.777\n",
    "two close columns for one symbol": "date,SPY,SPY\n2024-01-02,777,777\n",
    "no header": "2024-01-02,777\n",
    "no rows": "date,close\n",
    "empty": "",
    "HTML": "<!DOCTYPE html>\n<html></html>",
    "JSON": '{"close": 777}',
    "damaged or truncated archive": archive()[:-30],
    "broken or cut short": '[{"date": "2024-01-02", "close": 777',
    "PDF": b"%PDF-1.7",
    "neither text": bytes(range(256)),
    "truncated": SPELLINGS["parquet"][:-20],
    "type Boolean": parquet(pl.DataFrame({"date": [date(2024, 1, 2)], "close": [True]})),
}


@pytest.mark.parametrize(("cause", "content"), REFUSALS.items(), ids=REFUSALS)
def test_a_refusal_names_file_and_cause_but_no_price(read, cause, content):
    with pytest.raises(DataError, match=f"^SPY.csv.*{cause}") as error:
        read(content)
    assert "777" not in str(error.value)


def test_symbols_come_from_the_column_the_flag_or_the_name(read):
    content = "ticker,date,close\nqqq,2024-01-02,2\n NA ,2024-01-02,1\nQQQ,2024-01-03,3\n"
    assert list(closes(read(content)).items()) == [("NA", [1]), ("QQQ", [2, 3])]
    assert closes(read(content, symbol="qqq")) == {"QQQ": [2, 3]}
    assert read(CLEAN, "BRK.B (1).csv")[0].symbol == "BRK.B"
    assert read(CLEAN, symbol="iwm")[0].symbol == "IWM"
    with pytest.raises(DataError, match="no rows for IWM"):
        read(content, symbol="IWM")
    for name in ("prices.csv", "DATA.csv"):
        with pytest.raises(DataError, match="--symbol"):
            read(CLEAN, name)


def test_folders_are_searched_in_order(tmp_path):
    for name in ("b/SPY.CSV", "a/QQQ.tsv", ".cache/IWM.csv", ".DIA.csv", "notes.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(CLEAN)
    assert [series.source for series in read_paths([tmp_path], ReadOptions())] == ["QQQ.tsv", "SPY.CSV"]
    assert [series.source for series in read_paths([tmp_path], ReadOptions(symbol="SPY"))] == ["SPY.CSV"]


def test_paths_that_cannot_be_read(tmp_path):
    with pytest.raises(DataError, match="no data files"):
        read_paths([tmp_path], ReadOptions())
    with pytest.raises(DataError, match="does not exist"):
        read_paths([tmp_path / "SPY.csv"], ReadOptions())
    with (tmp_path / "SPY.csv").open("wb") as file:
        file.truncate(2049 * 2**20)
    with pytest.raises(DataError, match="2,048 MB"):
        read_paths([tmp_path], ReadOptions())


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("VIX_History.csv", "DATE,OPEN,HIGH,LOW,CLOSE\n01/16/2024,1,20,1,13.5\n", {}),
        ("x.csv", "observation_date,VIXCLS\n2024-01-15,\n2024-01-16,13.5\n", {}),
        ("x.csv", "Date,VIX Open,VIX Close\n2024-01-16,1,13.5\n", {}),
        ("x.csv", "symbol,date,open,close\nvix,2024-01-16,1,13.5\n", {}),
        ("x.csv", "date,level\n2024-01-16,13.5\n", {"kind": "vix"}),
        ("x.csv", "date,close,vix\n2024-01-16,400,13.5\n", {"kind": "vix"}),
    ],
)
def test_vix_is_a_close_only_level(read, name, content, options):
    (series,) = read(content, name, **options)
    assert (series.symbol, series.kind, series.basis) == (VIX, "vix", "level")
    assert series.rows.rows() == [(date(2024, 1, 16), None, None, None, 13.5, 0, None)]


def test_what_only_resembles_vix_is_bars(read):
    assert read(CLEAN, "VIXY.csv")[0].kind == "bars"
    assert read(CLEAN, "VIX.csv", kind="bars")[0].kind == "bars"
    assert closes(read("date,close,vix\n2024-01-16,400,13.5\n")) == {"SPY": [400]}


@pytest.mark.parametrize(
    "content",
    [
        "DATE,DTB3\n1/13/54,1.330\n1/14/54,.\n1/15/54,-0.050\n",
        "observation_date;DGS3MO\n1954-01-13;1,330%\n1954-01-14;\n1954-01-15;-0,050%\n",
        "date,ust_2y,ust_3m\n1954-01-13,9,1.33\n1954-01-14,9,\n1954-01-15,9,-0.05\n",
    ],
)
def test_bill_rates(read, content):
    (series,) = read(content, "x.csv")
    assert (series.symbol, series.kind, series.basis) == (BILL_RATE, "rates", "level")
    assert series.rows.select("date", "close").rows() == [(date(1954, 1, 13), 1.33), (date(1954, 1, 15), -0.05)]


def test_printed_bars_read_back(read):
    content = "symbol,date,close,adj_close\nB,2024-01-03,98,49\nB,2024-01-02,100,49\n^VIX,2024-01-02,13,\n"
    printed = printable_bars(read(content))
    assert printed.columns == ["symbol", "date", "open", "high", "low", "close", "adj_close", "volume"]
    assert printed["adj_close"].to_list() == pytest.approx([98, 98, 13])
    bars, vix = read(printed.write_csv())
    assert (bars.rows["dividend"].to_list(), vix.kind) == (pytest.approx([0, 2]), "vix")
    assert printable_bars([]).schema == printed.schema


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    cents=st.dictionaries(st.integers(0, 400), st.integers(1, 10**8), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), (" ", ",")]),
    spelling=st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%y", "%b %d, %Y", "%Y-%m-%d %H:%M:%S"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_mix_of_conventions_gives_the_values(tmp_path_factory, cents, separator, marks, spelling, encoding):
    bars = [(date(2023, 1, 1) + timedelta(day), value / 100) for day, value in cents.items()]
    local = str.maketrans({",": marks[0], ".": marks[1]})
    rows = [("Close", "Date"), *((f"£{close:,.2f}".translate(local), f"{day:{spelling}}") for day, close in bars)]
    lines = (separator.join(f'"{cell}"' if separator in cell else cell for cell in row) for row in rows)
    path = tmp_path_factory.getbasetemp() / "MIX.csv"
    path.write_text("\n".join(lines), encoding)
    (series,) = read_paths([path], ReadOptions(date_order="dmy"))
    assert series.rows.select("date", "close").rows() == sorted(bars)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 140), st.text(',;"\n-./0129eA \0²', max_size=2)), min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, edits):
    text = "symbol,date,close,adj_close,dividend\n" + "".join(f"A,2024-01-1{n},10.5,9.{n}5,0\n" for n in range(4))
    for place, replacement in edits:
        text = text[:place] + replacement + text[place + 1 :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(text, "utf-8")
    try:
        found = read_paths([path], ReadOptions())
    except DataError:
        return
    for series in found:
        assert series.rows.select(pl.all_horizontal(pl.exclude("date").is_finite()).all()).item()
        assert not series.rows.select("date", "close", "dividend").null_count().sum_horizontal().item()
        assert series.rows["date"].is_sorted()
        assert series.rows["date"].is_unique().all()
