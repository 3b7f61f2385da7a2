import gzip
import zipfile

import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers import ReadOptions, json_tables, limits, read_paths, typed
from rdco_assets_tests.data.readers.samples import BARS, closes, read, workbook, zipped

BULK = {
    "data/daily/us/nyse etfs/2/spy.us.txt": BARS,
    "data/daily/us/nyse stocks/1/brk-b.us.txt": BARS,
    "data\\daily\\QQQ.csv.gz": gzip.compress(BARS.encode()),
    "data/daily/us/nyse stocks/1/gone.us.txt": "",
    "data/daily/us/nyse stocks/1/soon.us.txt": "date,close\n",
    "__MACOSX/data/._spy.us.txt": b"\0\5\26\7",
    "README.txt": "Daily prices.",
    "datapackage.json": '{"title": "Daily prices"}',
    "data/chart.png": b"\x89PNG",
}
MEGABYTE_OF_ROWS = BARS + "\n" * 2**20


def test_a_zip_is_read_without_its_clutter_and_without_writing(tmp_path):
    (tmp_path / "bulk.zip").write_bytes(zipped(BULK))
    for path in (tmp_path / "bulk.zip", tmp_path):
        found = read_paths([path], ReadOptions())
        assert closes(found) == {"SPY": [5, 6], "BRK.B": [5, 6], "QQQ": [5, 6]}
    assert found[0].source == "spy.us.txt"
    assert [path.name for path in tmp_path.iterdir()] == ["bulk.zip"]


def test_other_symbols_in_a_zip_are_not_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ZIP_MEGABYTES", 1)
    content = zipped(BULK | {"data/iwm.us.txt": MEGABYTE_OF_ROWS, "data/dia.us.txt": "broken"})
    assert list(closes(read(content, symbol="SPY,BRK.B"))) == ["SPY", "BRK.B"]
    with pytest.raises(DataError, match=r"unpacks to over the limit of 1 MB.*--symbol"):
        read(content)


def test_one_bad_member_refuses_the_zip():
    with pytest.raises(DataError, match=r"dia.us.txt, line 4"):
        read(zipped(BULK | {"data/dia.us.txt": BARS + "2024-01-17,x\n"}))


def test_an_empty_file_is_refused_if_it_was_asked_for(tmp_path):
    (tmp_path / "SPY.csv").write_text(BARS)
    (tmp_path / "QQQ.csv").touch()
    assert list(closes(read_paths([tmp_path], ReadOptions()))) == ["SPY"]
    with pytest.raises(DataError, match=r"QQQ.csv is empty"):
        read_paths(sorted(tmp_path.iterdir()), ReadOptions())


def test_the_symbol_flag_names_unnamed_files_only_if_none_is_named():
    parts = {"part 1.csv": BARS, "part 2.csv": BARS}
    assert [series.symbol for series in read(zipped(parts), symbol="SPY")] == ["SPY", "SPY"]
    assert [series.source for series in read(zipped(parts | {"SPY.csv": BARS}), symbol="SPY")] == ["SPY.csv"]


def test_a_symbol_is_found_in_a_file_named_like_another():
    content = zipped({"QQQ.csv": BARS, "FAANG.csv": "date,AAPL,META\n2024-01-12,1,2\n"})
    assert closes(read(content, symbol="META")) == {"META": [2]}


REFUSALS = {
    "SPY.csv is over the limit of 2 MB": lambda: zipped({"SPY.csv": 2 * MEGABYTE_OF_ROWS}),
    "over the limit of 1 MB. Save the table as CSV": lambda: "[{}" + " " * 2**20 + "]",
    "unpacked, is over the limit of 2 MB": lambda: gzip.compress(2 * MEGABYTE_OF_ROWS.encode()),
    "unpacked, is over the limit": lambda: workbook({"Sheet1": [[str(row) + "x" * 30_000] for row in range(40)]}),
    "limit of 20 files": lambda: zipped({f"{number}.csv": BARS for number in range(21)}),
    "stray cells": lambda: workbook({"Sheet1": {0: ["date", "close"], 2000: [None] * 16_000 + [1]}}),
    "no data files": lambda: zipped({"README.txt": "Nothing."}),
    "zip inside": lambda: zipped({"inner.zip": zipped({"SPY.csv": BARS})}),
    "unusual compression": lambda: zipped({"SPY.csv": BARS}, zipfile.ZIP_BZIP2),
    "truncated": lambda: gzip.compress(BARS.encode())[:-9],
    "damaged workbook": lambda: zipped({"xl/workbook.xml": "<"}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_archives_that_are_refused(monkeypatch, cause):
    monkeypatch.setattr(limits, "MAX_FILE_MEGABYTES", 2)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_MEGABYTES", 1)
    monkeypatch.setattr(limits, "MAX_MEMBERS", 20)
    with pytest.raises(DataError, match=cause):
        read(REFUSALS[cause]())


@pytest.mark.parametrize(
    ("module", "limit", "save"), [(typed, "MAX_ROWS", "to_parquet"), (json_tables, "MAX_CELLS", "to_json")]
)
def test_a_table_far_larger_than_its_file_is_refused(monkeypatch, module, limit, save):
    table = pd.DataFrame({"date": pd.bdate_range("2020-01-02", periods=101).strftime("%Y-%m-%d"), "close": 5.0})
    assert len(read(getattr(table, save)(), "SPY.csv")[0].rows) == 101
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(DataError, match="has over 100 "):
        read(getattr(table, save)(), "SPY.csv")
