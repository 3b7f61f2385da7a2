import pytest

from rdco_assets.core.errors import DataError
from rdco_assets_tests.data.readers.samples import case, day, read, workbook, zipped

PORTFOLIOS = """This file was created using the 202402 CRSP database.
It contains value- and equal-weighted returns, invented, for portfolios.
Missing data are indicated by -99.99 or -999.


  Average Value Weighted Returns -- Daily
,<= 0,Lo 30,Food ,Other
20240112,  -99.99,    1.00,  -99.99,    0.50
20240116,  -99.99,   -2.00,    3.00,    -999
20240117,  -99.99,    0.00,    1.00,    0.25


  Average Equal Weighted Returns -- Daily
,<= 0,Lo 30,Food ,Other
20240112,    9.00,    9.00,    9.00,    9.00

 Annual Factors: January-December
,<= 0,Lo 30,Food ,Other
  2023,   20.00,   20.00,   20.00,   20.00

Copyright 2024 Somebody, and somebody else
"""


def percents(found):
    return {series.symbol: (series.rows["close"].pct_change()[1:] * 100).round(9).to_list() for series in found}


def test_the_case():
    found = read(case("french-returns"))
    assert percents(found) == {
        "^HML": [-0.2, 0.4, 0.1, -0.3, 0.2],
        "^MKT": [0.51, -0.99, 0.26, 0.76, -0.39],
        "^MKT-RF": [0.5, -1, 0.25, 0.75, -0.4],
        "^RF": [0.01] * 5,
        "^SMB": [0.1, 0.3, -0.2, 0, 0.2],
    }
    assert {(series.kind, series.basis, series.rows["date"][0]) for series in found} == {
        ("bars", "total", day("2021-12-31"))
    }
    assert list(percents(read(case("french-returns"), symbol="smb,^mkt"))) == ["^MKT", "^SMB"]


@pytest.mark.parametrize(
    "content",
    [
        zipped({"Portfolios_daily.CSV": PORTFOLIOS.replace("\n", "\r\n")}),
        workbook({"Sheet1": [[cell.strip() for cell in line.split(",")] for line in PORTFOLIOS.splitlines()]}),
    ],
    ids=["zip", "xlsx"],
)
def test_the_first_table_is_read_without_its_missing_values(content):
    notes = []
    found = read(content, note=notes.append)
    assert percents(found) == {"^FOOD": [3, 1], "^LO_30": [1, -2, 0], "^OTHER": [0.5, 0.25]}
    assert found[0].rows["date"][0] == day("2024-01-12")
    assert "some returns of ^OTHER are missing" in notes[0]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("date,mine\n2024-01-12,0.01\n2024-01-16,-0.02\n", {"unit": "fraction"}),
        ("Date;Mine\n16.01.2024;-2,0%\n12.01.2024;1,0%\n", {"kind": "returns"}),
        ("date,strategy,return,turnover\n2024-01-12,mine,1,9\n2024-01-16,mine,-2,9\n", {"unit": "percent"}),
        (",returns\n2024-01-12,1\n2024-01-16,-2\n2024-01-16,-2\n", {"unit": "percent", "symbol": "^MINE"}),
        ("Returns in percent\ndate,mine\n2024-01-12,1\n\ndate,mine\n2024-01-16,-2\n", {"kind": "returns"}),
    ],
)
def test_returns_in_other_layouts(content, options):
    assert percents(read(content, **options)) == {"^MINE": [1, -2]}


def test_value_is_a_factor_among_others():
    assert percents(read("date,Value,Size\n2024-01-12,1,2\n", unit="percent")) == {"^SIZE": [2], "^VALUE": [1]}


REFUSALS = {
    "--unit percent or --unit fraction": ("date,mine\n2024-01-12,0.5\n", {"kind": "returns"}),
    "does not say whether": ("Date,Mkt-RF,RF\n2024-01-12,0.005,0.0002\n", {}),
    "no header with a date and returns": ("date,close\n2024-01-12,100\n", {"unit": "percent"}),
    "--kind returns": ("date,SPY,QQQ\n2024-01-12,-0.5,0.5\n", {}),
    "pass --kind: returns": ("date,return\n2024-01-12,0.5\n", {}),
    "title about returns": ("Daily returns\n,RF\n20240112,0.01\n", {}),
    "monthly or yearly": (",Mkt-RF,RF\n202401,1,0.4\n", {}),
    "line 3.*loss of everything": ("date,mine\n2024-01-12,0.5\n2024-01-16,-2\n", {"unit": "fraction"}),
    "line 2.*different return": ("date,mine\n2024-01-12,0.5\n2024-01-12,1\n", {"unit": "percent"}),
    "percent sign": ("date,mine\n2024-01-12,0.5%\n", {"unit": "fraction"}),
    "after VIX": ("date,VIX\n2024-01-12,0.5\n", {"unit": "percent"}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_returns_that_are_refused(cause):
    content, options = REFUSALS[cause]
    with pytest.raises(DataError, match=cause):
        read(content, **options)
