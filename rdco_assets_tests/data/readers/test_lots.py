import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, read_lots
from rdco_assets_tests.data.readers.samples import case, day, workbook

LOTS = [(day("2021-03-15"), 10, 31), (day("2022-07-19"), 25, 44.2), (day("2022-11-21"), 5, 48)]
LAYOUTS = {
    "the case": case("broker-lots"),
    "today's price beside the cost": """"QAAA Lot Details for XXXX-0000 as of 08:03 AM ET, 02/11/2023"

"Open Date","Quantity","Price","Cost/Share","Market Value","Cost Basis","Holding Period",
"03/15/2021 00:00:00","10","$50.00","$31.00","$500.00","$310.00","Long Term",
"07/19/2022 00:00:00","25","$50.00","$44.20","$1,250.00","$1,105.00","Short Term",
"11/21/2022 00:00:00","5","$50.00","$48.00","$250.00","$240.00","Short Term",
"Total","40","--","--","$2,000.00","$1,655.00","--",
""",
    "no symbol": "Date acquired,Quantity,Cost basis,Cost basis/share,Value,Sale availability date\n"
    "Mar-15-2021,10.0000,310.00,31.00,500,-\nJul-19-2022,25,1105,44.20,1250,-\nNov-21-2022,5,240,48,250,-\n,\n"
    "The values are displayed in USD\n",
    "positions and their lots": "Symbol/CUSIP,Acquired date,Shares,Total cost\nQBBB,Various,7,70\nQAAA,,40,1655\n"
    ",03/15/2021,10,310\n,07/19/2022,25,1105\n,11/21/2022,5,240\nQAAA 01/19/2024 50.00 C,03/15/2023,1,5\n",
    "one sold": "ticker;purchase date;qty;price;date sold\nqaaa;15.03.2021;10;31,00;\nqaaa;19.07.2022;25;44,20;\n"
    "qaaa;20.07.2022;9;1,00;21.07.2022\nqaaa;21.11.2022;5;48,00;\n",
    "xlsx": workbook({"Lots": [["Acquired", "Quantity", "Price Paid $"], *LOTS]}),
}
HEADER = "Symbol,Date Acquired,Quantity,Cost Per Share,Cost Basis\n"
REFUSALS = {
    "no open lots of QAAA": HEADER + "QBBB,03/15/2021,10,31,310\n",
    "has no open lots": LAYOUTS["today's price beside the cost"].replace("QAAA", "QBBB"),
    "line 3.*no date of purchase": HEADER + "QAAA,03/15/2021,10,31,310\nQAAA,Various,5,31,155\n",
    "line 2.*not above zero": HEADER + "QAAA,03/15/2021,-10,31,310\n",
    "line 2.*quantity times the cost": HEADER + "QAAA,03/15/2021,10,31,31\n",
    "line 2.*cost is missing": HEADER + "QAAA,03/15/2021,10,--,--\n",
    "line 2.*--date-order": HEADER + "QAAA,03/05/2021,10,31,310\n",
    "no header of tax lots": "Date Acquired,Quantity,Price,Market Value\n03/15/2021,10,50,500\n",
}


@pytest.fixture
def lots(tmp_path):
    def lots(content):
        (tmp_path / "lots.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_lots(tmp_path / "lots.csv", "qaaa", ReadOptions()).rows()

    return lots


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_lots_from_any_broker(lots, layout):
    assert lots(LAYOUTS[layout]) == LOTS


@pytest.mark.parametrize("cause", REFUSALS)
def test_lots_that_are_refused(lots, cause):
    with pytest.raises(DataError, match=f"^lots.csv.*{cause}"):
        lots(REFUSALS[cause])
