"""Several files, and the same files again, into one workspace."""

from datetime import datetime

import polars as pl
import pytest

from rdco_assets.data.calendar import NEW_YORK
from rdco_assets.data.readers import ReadOptions
from rdco_assets.execution.decisions import Adopted
from rdco_assets.holdout.store.landing import manifest, stored_series
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.data.importing import import_files
from rdco_assets_tests import direct
from rdco_assets_tests.data.readers.samples import CASES
from rdco_assets_tests.support import User


@pytest.fixture
def put(imported, tmp_path_factory):
    """Imports texts as files named after their keywords."""

    def run(*flags, **texts):
        folder = tmp_path_factory.mktemp("files")
        for name, text in texts.items():
            (folder / f"{name}.csv").write_text(text)
        return " ".join(imported.run("import", str(folder), *flags).out.split())

    return run


def january(closes, column="close"):
    return f"symbol,date,{column}\n" + "".join(f"A,2024-01-{day:02},{close}\n" for day, close in closes.items())


def stored(user, symbol="A"):
    stores = user.workspace.stores
    return stored_series(stores, manifest(stores)[symbol].object)


def members(user):
    rows = read_lists(user.workspace.stores, direct.state(user)).memberships["x"]
    return {str(day): "".join(tickers) for day, tickers in rows.iter_rows()}


def test_a_basis_is_recorded_once_it_is_given_for_the_whole_history(imported, put):
    whole = january({2: 100, 3: 101, 4: 102})
    assert "--basis total" in put(a=whole)
    put("--basis", "total", "--revise", a=january({3: 101, 4: 105}))
    assert stored(imported).basis == "unknown"
    assert "--basis" not in put("--basis", "total", a=january({2: 100, 3: 101, 4: 105}))
    assert stored(imported).basis == "total"


def test_prices_that_match_anothers_total_returns_include_dividends(imported, put):
    put(a=january({2: 98, 3: 98}))
    put(a=january({2: "100.00,98.00", 3: "98.00,98.00"}, "close,adj_close"))
    assert stored(imported).basis == "total"


def test_a_later_file_may_bridge_two_earlier_ones(imported, put):
    put(a=january({2: 100, 3: 110}), b=january({4: 30, 5: 33}), c=january({3: 55, 4: 60}))
    assert stored(imported).rows["close"].to_list() == pytest.approx([100, 110, 120, 132])


def test_repeating_a_revision_by_files_that_disagree_changes_nothing(imported, put):
    files = {"a": january({2: 100.01, 3: 103.07, 4: 99.13}), "b": january({2: 33.37, 3: 36.11, 4: 34.73})}
    put("--revise", **files)
    before = manifest(imported.workspace.stores), len(imported.sql("FROM ledger"))
    put("--revise", **files)
    assert (manifest(imported.workspace.stores), len(imported.sql("FROM ledger"))) == before


def test_filled_weekends_and_holidays_are_dropped_and_traded_ones_are_named(imported, put):
    said = put(a=january({11: 100, 12: 100, 13: 100, 14: 100, 15: 100, 16: 101, 20: 102}))
    assert stored(imported).rows["date"].dt.day().to_list() == [11, 12, 16, 20]
    assert "New York was closed: A (1)" in said


def test_a_longer_delay_of_publication_is_a_revision_that_removes_the_early_values(imported, put):
    text = "date,phase\n2024-01-01,1\n2024-02-01,2\n2024-03-01,3\n"

    def on_the_tenth_of_february():
        rows = stored(imported, "phase").rows
        return rows.filter(pl.col("date") <= pl.date(2024, 2, 10))["close"][-1]

    put("--published-after", "1", a=text)
    assert "disagree" in put("--published-after", "20", a=text)
    assert on_the_tenth_of_february() == 2
    put("--published-after", "20", "--revise", a=text)
    assert on_the_tenth_of_february() == 1


LISTS = 'date,tickers\n2020-01-02,"A,B"\n2021-01-04,"C,D"\n'
CHANGES = "date,add,remove\n2020-03-02,C,A\n2020-06-01,D,B\n"
FILLED = {"2020-01-02": "AB", "2020-03-02": "BC", "2020-06-01": "CD", "2021-01-04": "CD"}


def test_changes_fill_the_time_between_two_lists(imported, put):
    put("--name", "x", a=LISTS, b=CHANGES)
    assert members(imported) == FILLED
    assert "disagree" not in put("--name", "x", b=CHANGES)


def test_changes_within_the_stored_lists_need_a_revision(imported, put):
    put("--name", "x", a=LISTS)
    assert "disagree on 2 dates" in put("--name", "x", b=CHANGES)
    assert len(members(imported)) == 2
    put("--name", "x", "--revise", b=CHANGES)
    assert members(imported) == FILLED


def test_lists_that_differ_only_by_a_rename_agree(put):
    old, new = (f'date,tickers\n2020-01-02,"A,{ticker}"\n' for ticker in ("FB", "META"))
    assert "disagree on 1 date" in put("--name", "x", a=old, b=new)
    assert "disagree" not in put("--name", "x", b=new, c="old,new\nFB,META\n")


def test_years_with_no_list_are_named(put):
    old, new = (",".join(f"{letter}{number}" for number in range(20)) for letter in "AB")
    said = put("--name", "x", a=f'date,tickers\n2015-01-02,"{old}"\n2024-01-02,"{new}"\n')
    assert "no list between 2015-01-02 and 2024-01-02" in said


def test_a_change_in_older_tickers_does_not_list_a_company_twice(imported, put):
    changes = "date,add,remove\n2020-03-02,M,L\n"
    assert "disagree on 1 date" in put("--name", "x", a=LISTS, b=changes)
    assert "disagree" not in put("--name", "x", b=changes, c="old,new\nL,M\nM,A\n")
    assert len(members(imported)) == 2


def test_a_web_page_saved_as_prices_is_named_and_nothing_is_written(imported, tmp_path):
    (tmp_path / "QQQ.csv").write_text("date,close\n2024-01-12,5\n")
    (tmp_path / "SPY.csv").write_text("<!DOCTYPE html><html><body>Too many requests.</body></html>")
    before = imported.files()
    assert "SPY.csv is an HTML" in imported.refused("import", tmp_path / "QQQ.csv", tmp_path / "SPY.csv")
    assert imported.files() == before


@pytest.mark.parametrize(
    ("columns", "first", "second", "flags"),
    [
        ("Close,Adj Close", "100,99", "99,99", []),
        ("Close,Dividends", "100,0", "99,1", ["--basis", "split"]),
        ("Close,Dividends", "99,0", "99,1", ["--basis", "total"]),
        ("Adj Close", "99", "99", []),
    ],
)
def test_whatever_close_means_a_dividend_is_counted_once(tmp_path, columns, first, second, flags):
    (tmp_path / "SPY.csv").write_text(f"Date,{columns}\n2024-01-11,{first}\n2024-01-12,{second}\n")
    printed = User(tmp_path).run("convert", tmp_path / "SPY.csv", *flags).out
    assert pl.read_csv(printed.encode())["adj_close"].pct_change()[1] == pytest.approx(0)


def test_no_bar_is_stored_before_its_close(imported, tmp_path):
    (tmp_path / "A.csv").write_text(january({16: 100, 17: 101, 18: 102}))
    during = ReadOptions(now=datetime(2024, 1, 18, 10, 13, tzinfo=NEW_YORK))
    (note,) = import_files(imported.workspace, [tmp_path / "A.csv"], during).notes
    assert "2024-01-18 for A was taken before the close" in note
    assert stored(imported).rows["close"].to_list() == [100, 101]
    assert "line 5" in imported.refused("import", CASES / "future-bar.csv", "--symbol", "QAAA")
    assert "QAAA" not in manifest(imported.workspace.stores)


def test_adopt_takes_a_brokers_lots(sealed, tmp_path):
    (tmp_path / "lots.csv").write_text("Date Acquired,Quantity,Cost Basis\n03/05/2001,10,310\n07/09/2002,30,1345\n")
    assert "--date-order" in sealed.refused("adopt", "IDX", tmp_path / "lots.csv")
    assert (
        "2 lots of IDX, which cost $1,655.00"
        in sealed.run("adopt", "IDX", tmp_path / "lots.csv", "--date-order", "mdy").out
    )
    (row,) = sealed.state.history.of(Adopted)
    assert [(str(lot.bought_on), lot.quantity) for lot in row.lots] == [("2001-03-05", 10), ("2002-07-09", 30)]
    assert sealed.attempt("adopt", "IDX").code == 2
