import numpy as np
import polars as pl
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.calendar import sessions
from rdco_assets_tests.data.readers.samples import case, closes, day, read

NEW_NAMES = {"date": "DlyCalDt", "PRC": "DlyPrc", "RET": "DlyRet", "RETX": "DlyRetx", "CFACPR": "DlyCumFacPr"}


def total_returns(rows):
    return ((rows["close"] + rows["dividend"]) / rows["close"].shift() - 1).to_list()[1:]


def test_the_case():
    (series,) = read(case("crsp"))
    assert (series.symbol, series.basis) == ("QAAA", "split")
    assert series.rows["close"].to_list() == pytest.approx([40, 40.4, 40, 40.4, 40, 40.8])
    assert series.rows["dividend"].to_list() == pytest.approx([0, 0, 0, 0, 0.4, 0])
    assert series.rows["volume"].to_list() == pytest.approx([24_000, 0, 22_000, 25_000, 24_000, 23_000])
    assert total_returns(series.rows) == pytest.approx([0.01, -0.009901, 0.01, 0, 0.02], abs=1e-6)


def planted(seed):
    """CRSP's columns for known split-adjusted closes and dividends. The factor does not end at 1."""
    random, days = np.random.default_rng(seed), sessions(day("2019-01-02"), day("2019-03-29"))
    split, cash = np.ones(len(days)), np.zeros(len(days))
    split[[10, 30, 40]], cash[[5, 30, 50]] = (2, 1.5, 0.25), (0.37, 0.05, 1.25)
    factor = 3 * split[::-1].cumprod()[::-1] / split
    price = (30 * np.exp(random.normal(0, 0.02, len(days)).cumsum()) * factor / 3).round(2)
    before = np.append(np.nan, price[:-1])
    table = {
        "PERMNO": 10001,
        "date": days,
        "TICKER": "QAAA",
        "PRC": price * random.choice([1, -1], len(days)),
        "RET": ((price + cash) * split / before - 1).round(6),
        "RETX": (price * split / before - 1).round(6),
        "DIVAMT": np.where(cash > 0, cash, np.nan),
        "CFACPR": factor,
    }
    return pl.DataFrame(table).fill_nan(None), price * 3 / factor, cash * 3 / factor


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("left_out", [[], ["RETX", "DIVAMT"], ["CFACPR", "DIVAMT"], ["RET", "RETX"], ["CFACPR"]])
def test_splits_and_dividends_come_back_from_whichever_columns_state_them(seed, left_out):
    table, close, dividend = planted(seed)
    table = table.drop(left_out)
    for content in (table.write_csv(), table.rename(NEW_NAMES, strict=False).reverse().write_csv()):
        (series,) = read(content)
        assert series.rows["close"].to_numpy() == pytest.approx(close, rel=1e-5)
        assert series.rows["dividend"].to_numpy() == pytest.approx(dividend, abs=5e-5)


def test_returns_alone_give_the_total_return():
    table, _, _ = planted(0)
    (series,) = read(table.select("date", "TICKER", "PRC", "RET").write_csv())
    assert total_returns(series.rows) == pytest.approx(table["RET"].to_list()[1:], abs=2e-6)


def test_returns_in_percent_are_refused():
    with pytest.raises(DataError, match=r"line \d+: the return does not match the prices"):
        read(planted(0)[0].with_columns(pl.col("RET") * 100).write_csv())


def test_a_rounded_penny_price_pays_no_dividend():
    (series,) = read(
        "PERMNO,date,PRC,RET\n7,19850603,0.03125,\n7,19850604,-0.02344,-0.25\n7,19850605,0.03125,0.333333\n"
    )
    assert series.rows["close", "dividend"].rows() == [(0.03125, 0), (0.02344, 0), (0.03125, 0)]


def test_codes_quotes_and_two_payouts_on_one_day():
    notes = []
    content = """PERMNO,date,TICKER,DISTCD,DIVAMT,DLRET,BIDLO,ASKHI,PRC,VOL,RET,OPENPRC
1,2019-06-03,QAAA,,,,49,51,50,-99,C,49.5
1,2019-06-04,QAAA,1232,0.5,,48,50,49,10,0.000000,49
1,2019-06-04,QAAA,1272,0.5,,48,50,49,10,0.000000,49
1,2019-06-05,QAAA,,,,,,0,0,-99.0,
1,2019-06-06,QAAA,,,,48,50,-49,0,0.000000,
1,2019-06-07,,,,-0.3,,,,,,
"""
    (series,) = read(content, note=notes.append)
    assert series.rows.drop("date").rows() == [
        (49.5, 51, 49, 50, 0, None),
        (49, 50, 48, 49, pytest.approx(1), 10),
        (None, None, None, 49, 0, 0),
    ]
    assert notes == ["file.csv: the delisting return of QAAA is left out. Bars end at the last price."]


def test_a_return_after_missing_rows_invents_no_dividend():
    notes = []
    content = "PERMNO,date,PRC,RET\n7,20190603,50,0\n7,20190604,50,0\n7,20190614,45,0.01\n"
    (series,) = read(content, note=notes.append)
    assert (series.symbol, series.rows.select("close", "dividend").rows()) == ("7", [(50, 0), (50, 0), (45, 0)])
    assert "a dividend there may be missed" in notes[0]


def test_a_security_keeps_one_history_and_shares_it_with_no_other():
    content = """PERMNO,date,TICKER,SHRCLS,PRC
1,20190603,QOLD,,10
1,20190604,QNEW,,11
2,20190603,QAAA,,20
3,20190604,QAAA,,30
4,20190604,QBBB,A,40
5,20190604,QBBB,B,50
"""
    assert closes(read(content)) == {"QNEW": [10, 11], "QAAA-2": [20], "QAAA": [30], "QBBB.A": [40], "QBBB.B": [50]}


def test_another_files_return_column_states_nothing():
    (series,) = read("date,close,ret\n2019-06-03,50,\n2019-06-04,51,2.0\n", "SPY.csv")
    assert (series.basis, series.rows["dividend"].sum()) == ("unknown", 0)
