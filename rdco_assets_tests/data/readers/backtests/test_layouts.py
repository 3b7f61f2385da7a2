import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rdco_assets.data.readers.backtests import limits, read_backtests
from rdco_assets_tests.data.readers.backtests.tables import (
    DAYS,
    MONTHS,
    assert_close,
    assert_holds,
    assert_refused,
    equity,
    noise,
    saved,
)
from rdco_assets_tests.data.readers.samples import workbook, zipped

RETURNS = noise()
RAGGED = RETURNS.copy()
RAGGED.iloc[:20, 0] = RAGGED.iloc[100:, 1] = RAGGED.iloc[50:53, 2] = np.nan
LONG = RAGGED.melt(var_name="variant", value_name="return", ignore_index=False).dropna().reset_index()
GRID = pd.MultiIndex.from_tuples([(5, "ema"), (5, "007"), (10, "ema")], names=["fast", "kind"])
SWEEP = RETURNS.set_axis(GRID, axis=1)
FRENCH = """This file was created by CMPT_IND_RETS using the 202412 CRSP database.
It contains value- and equal-weighted returns for 2 industry portfolios.

Missing data are indicated by -99.99 or -999.


  Average Value Weighted Returns -- Monthly
,Agric,Soda 
192607,   0.37, -99.99
192608,   0.23,   -999
192609,  -0.57,   0.50
192610,  -0.46,  -0.25


  {title}
,Agric,Soda 
{stamp},   9.00,   9.00

Copyright 2024 Eugene F. Fama and Kenneth R. French
"""  # noqa: W291


def sheet(frame):
    rows = zip(frame.index.date, frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), strict=True)
    return [["Date", *frame.columns], *([day, *cells] for day, cells in rows)]


def as_r_writes(frame, *, corner='"",'):
    rows = (f'"{day:%Y-%m-%d}",' + ",".join(map(str, cells)).replace("nan", "NA") for day, *cells in frame.itertuples())
    return corner + '"a","b","c"\n' + "\n".join(rows)


FORMS = {
    "csv": lambda: RAGGED.to_csv(),
    "no index name": lambda: RAGGED.rename_axis(None).to_csv(),
    "descending": lambda: RAGGED[::-1].to_csv(),
    "row numbers": lambda: RAGGED.reset_index().to_csv(),
    "date last": lambda: RAGGED.assign(date=DAYS).to_csv(index=False),
    "new york": lambda: RAGGED.tz_localize("America/New_York").to_csv(),
    "berlin in utc": lambda: RAGGED.tz_localize("Europe/Berlin").tz_convert("UTC").to_csv(),
    "write.csv": lambda: as_r_writes(RAGGED),
    "write.table": lambda: as_r_writes(RAGGED, corner=""),
    "german": lambda: RAGGED.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y").encode("utf-16"),
    "percent signs": lambda: (RAGGED * 100).to_csv(float_format="%.14f%%", na_rep="#N/A", date_format="%m/%d/%Y"),
    "title and totals": lambda: "My sweep,,,\nRun on,2024-01-05,,\n,,,\n" + RAGGED.to_csv() + "\nSharpe,1,2,3\n",
    "pasted pages": lambda: RAGGED[:60].to_csv() + RAGGED[59:].to_csv(),
    "comments": lambda: RAGGED.assign(remark="fine").to_csv(),
    "a row of units": lambda: (RAGGED * 100).to_csv().replace("\n", "\n-,%,%,%\n", 1),
    "long with each day's side": lambda: LONG.assign(side=np.where(LONG["return"] > 0, "long", "short")).to_csv(),
    "gzip": lambda: gzip.compress(RAGGED.to_csv().encode()),
    "zip": lambda: zipped({"sweep.CSV": RAGGED.to_csv()}),
    "parquet": lambda: RAGGED.to_parquet(),
    "parquet with a zone": lambda: RAGGED.tz_localize("Asia/Tokyo").rename_axis(None).to_parquet(),
    "json": lambda: RAGGED.to_json(double_precision=15, date_format="iso"),
    "xlsx": lambda: workbook({"Notes": [["made by hand"]], "Sweep": sheet(RAGGED)}, corner=(2, 1)),
    "long": lambda: LONG.to_csv(index=False),
    "long parquet": lambda: LONG.to_parquet(),
    "long with other figures": lambda: LONG.assign(turnover=np.arange(len(LONG)) / 7).to_csv(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_returns(tmp_path, form):
    assert_holds(read_backtests(saved(tmp_path, FORMS[form]())), RAGGED)


@pytest.mark.parametrize(
    "frame",
    [
        RAGGED,
        RAGGED.reset_index(),
        RAGGED.astype("Float64"),
        RAGGED.astype(object),
        RAGGED.set_axis(DAYS.date),
        RAGGED.to_period("D"),
        RAGGED.tz_localize("Australia/Sydney"),
        pl.from_pandas(RAGGED.reset_index()),
        pl.from_pandas(LONG).cast({"date": pl.Date, "variant": pl.Categorical}),
        LONG.set_index(["variant", "date"])["return"],
    ],
    ids=range(10),
)
def test_every_form_of_a_frame_gives_the_same_returns(frame):
    assert_holds(read_backtests(frame), RAGGED)


def test_a_frame_is_left_as_it_was():
    frame = equity(RETURNS)
    read_backtests(frame, ["c"])
    pd.testing.assert_frame_equal(frame, equity(RETURNS))


@pytest.mark.parametrize(
    "form",
    [
        SWEEP,
        SWEEP.to_csv(),
        SWEEP.rename_axis(None).to_csv(),
        "Run by,me\n" + SWEEP.to_csv().replace("\n", "\n\n"),
        SWEEP.to_parquet(),
    ],
    ids=["frame", "csv", "no index name", "title", "parquet"],
)
def test_several_header_rows_give_names_and_parameters(tmp_path, form):
    found = read_backtests(form if form is SWEEP else saved(tmp_path, form))
    assert_holds(found, RETURNS.set_axis(["fast=5, kind=ema", "fast=5, kind=007", "fast=10, kind=ema"], axis=1))
    assert found.params == ({"fast": 5, "kind": "ema"}, {"fast": 5, "kind": "007"}, {"fast": 10, "kind": "ema"})


def test_merged_header_cells_reach_across_their_columns(tmp_path):
    rows = [["fast", 5, None, 10], ["slow", 20, 50, 20], ["Date"], *sheet(RETURNS)[1:]]
    found = read_backtests(saved(tmp_path, workbook({"Sweep": rows})))
    assert found.params == ({"fast": 5, "slow": 20}, {"fast": 5, "slow": 50}, {"fast": 10, "slow": 20})


def test_long_rows_may_name_a_variant_by_its_parameters_and_carry_a_benchmark():
    market = noise(seed=1)["a"]
    rows = pd.concat(
        pd.DataFrame({"fast": fast, "stop": stop, "ret": RETURNS[name], "SPY": market})
        for name, fast, stop in zip("abc", (5, 5, 10), (0.1, 0.2, 0.1), strict=True)
    )
    found = read_backtests(rows, ["SPY"])
    assert_holds(found, RETURNS.set_axis(["fast=5, stop=0.1", "fast=5, stop=0.2", "fast=10, stop=0.1"], axis=1))
    assert found.params[1] == {"fast": 5, "stop": 0.2}
    assert_close(found.factors["SPY"], market)


def test_trial_numbers_name_long_rows_of_equity():
    rows = equity(RETURNS).set_axis([7, 8, 9], axis=1).melt(var_name="trial", ignore_index=False)
    assert_holds(read_backtests(rows), RETURNS[1:].set_axis(["7", "8", "9"], axis=1))


@pytest.mark.parametrize(
    ("title", "stamp"), [("Average Equal Weighted Returns -- Monthly", "192611"), ("Annual from 1927", "  1927")]
)
def test_only_the_first_table_of_a_french_file_is_read(tmp_path, title, stamp):
    found = read_backtests(saved(tmp_path, FRENCH.format(title=title, stamp=stamp)))
    expected = {"Agric": [0.0037, 0.0023, -0.0057, -0.0046], "Soda": [np.nan, np.nan, 0.005, -0.0025]}
    assert_holds(found, pd.DataFrame(expected, pd.date_range("1926-07-31", periods=4, freq="ME")))
    assert found.notes[0] == "Read as monthly returns in percent."
    assert "Read 2 values like -99.99 or -999 in sweep.csv as missing." in found.notes


@pytest.mark.parametrize("spelling", ["%Y%m", "%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%Y-%m-01"])
def test_a_month_is_dated_by_its_last_day(tmp_path, spelling):
    returns = noise(MONTHS, 0.04)
    assert_holds(read_backtests(saved(tmp_path, returns.to_csv(date_format=spelling))), returns)


def test_names_stay_as_they_are_written(tmp_path):
    names = ["007", "^a.*$", "*", "1e5", "NA", "é, <b>", "1.50", "2020-01-01", "close"]
    frame = noise(names=names)
    for source in (frame, saved(tmp_path, frame), saved(tmp_path, frame.to_parquet(), "sweep.parquet")):
        assert_holds(read_backtests(source), frame)


def test_repeated_names_are_numbered_and_cannot_be_a_benchmark(tmp_path):
    path = saved(tmp_path, RETURNS.set_axis(["a", "a", "a (2)"], axis=1))
    assert_holds(read_backtests(path), RETURNS.set_axis(["a", "a (3)", "a (2)"], axis=1))
    assert_refused("several columns named a", path, ["a"])


def test_empty_and_constant_variants_are_kept(tmp_path):
    frame = RETURNS.assign(empty=np.nan, flat=0.0, steady=0.0001)
    found = read_backtests(saved(tmp_path, frame.to_csv(na_rep="NA")))
    assert_holds(found, frame)
    assert "Kept 1 variant with no returns, to count as tried: empty." in found.notes


def test_a_sheet_must_be_named_among_several(tmp_path):
    path = saved(tmp_path, workbook({"First": sheet(RAGGED), "Second": sheet(RETURNS)}), "book.xlsx")
    assert_refused("Pass --sheet with one of First, Second", path)
    assert_holds(read_backtests(path, sheet="Second"), RETURNS)


def test_the_order_of_day_and_month_is_not_guessed(tmp_path):
    path = saved(tmp_path, RETURNS[:5].to_csv(date_format="%d/%m/%Y"))
    assert_refused("--date-order", path)
    assert_holds(read_backtests(path, values="returns", date_order="dmy"), RETURNS[:5])


HEAD = "date,a,b\n2021-01-04,0.01,-0.01\n2021-01-05,-0.02,0.01\n2021-01-06,0.01,0.02\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + "2021-01-05,0.03,0.01\n", "line 5: 2021-01-05 is also on line 3"),
        (HEAD + "2021-01-07,0.01,inf\n", "line 5: in b, the value is infinite"),
        (HEAD + "2021-01-07,0.01,oops\n", "line 5: in b, the value is not a number"),
        (HEAD + "2021-01-07,0.01,1%\n", "line 2: in b, the value lacks the percent sign"),
        (HEAD + "2021-13-45,0.01,0.01\n", "line 5: the date is missing or cannot be read"),
        (HEAD + "2021-01-07,0.01\n", "line 5: the row has 2 cells, the header 3"),
        (HEAD + "2021-01-07,0,01,0.01\n", "line 5: the row has 4 cells"),
        (HEAD + "date,b,a\n2021-01-07,0.01,0.01\n", "line 5: a second header has other columns"),
        (HEAD.partition("\n")[2], "no header"),
        ("a,b\n0.01,0.02\n0.03,0.01\n", "no column of dates"),
        ("", "is empty"),
        ("<html><body>Sign in</body></html>", "web page"),
        (RETURNS.to_parquet()[:-20], "damaged or truncated"),
        (RETURNS.replace(RETURNS.iloc[4, 1], np.inf).to_parquet(), "row 5: in b, the value is infinite"),
        (zipped({"one.csv": HEAD, "two.csv": HEAD}), "holds 2 files"),
        (pd.concat([LONG, LONG[:1].assign(**{"return": 0.5})]).to_csv(index=False), "a has another value"),
        (equity(noise(names=["Open", "High", "Low", "Close"])).to_csv(), "holds price bars"),
    ],
    ids=range(17),
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    assert_refused(message, saved(tmp_path, content))


def test_what_is_no_table_is_refused(tmp_path):
    assert_refused("does not exist", tmp_path / "none.csv")
    assert_refused("is a folder", tmp_path)
    assert_refused("cannot be read from a ndarray", RETURNS.to_numpy())
    assert_refused("no column of dates", RETURNS.reset_index(drop=True))
    assert_refused("--units cannot be bp", RETURNS, units="bp")


def test_a_parquet_file_over_the_limit_is_refused_from_its_metadata(tmp_path, monkeypatch):
    content = RETURNS.to_parquet()
    unreadable = saved(tmp_path, content[:4] + bytes(2000) + content[2004:])
    assert_refused("damaged", unreadable)
    monkeypatch.setattr(limits, "MAX_VALUES", RETURNS.size - 1)
    assert_refused("over the limit of 359 values", unreadable)
    assert_refused("over the limit of 359 values", RETURNS)


def test_a_text_file_over_the_limit_is_refused_from_its_size(tmp_path):
    path = saved(tmp_path, HEAD)
    with path.open("ab") as stream:
        stream.truncate((limits.MAX_TEXT_MEGABYTES + 1) * 2**20)
    assert_refused("over the limit for text.*Save it as Parquet", path)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 2])
def test_a_vectorbt_sweep_is_read_as_it_is(tmp_path, depth):
    import vectorbt as vbt

    prices = equity(noise(size=0.04)["a"]).tz_localize("America/New_York").rename(None)
    fast, slow = vbt.MA.run_combs(prices, [5, 10, 20], short_names=["fast", "slow"])
    entries = fast.ma_above(slow).droplevel(0, axis=1) if depth == 1 else fast.ma_above(slow)
    entries = entries.loc[:, ~entries.columns.duplicated()]
    portfolio = vbt.Portfolio.from_signals(prices, entries, ~entries)
    names = {1: ["10", "20"], 2: [f"fast_window={a}, slow_window={b}" for a, b in [(5, 10), (5, 20), (10, 20)]]}
    expected = portfolio.returns().set_axis(names[depth], axis=1)
    assert_holds(read_backtests(portfolio), expected)
    assert_holds(
        read_backtests(saved(tmp_path, portfolio.returns()), units=None if depth > 1 else "fraction"), expected
    )
    assert_holds(read_backtests(saved(tmp_path, portfolio.value())), expected[1:])
