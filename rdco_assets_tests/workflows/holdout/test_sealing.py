from datetime import date, timedelta

import polars as pl
import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, imported_workspace, planted_rows


def test_the_last_1260_bars_are_sealed_behind_a_gap_of_21(sealed):
    end = DATES.index(date(2012, 6, 29))
    status = sealed.status()
    assert status["blocks"] == [
        {
            "id": "B1",
            "state": "SEALED",
            "start": str(DATES[end - 1259]),
            "end": "2012-06-29",
            "bars": 1260,
            "budget": 5,
            "spent": 0,
        }
    ]
    assert (status["train_end"], status["next_reseal"]) == (str(DATES[end - 1260 - 21]), str(DATES[end + 252]))


def test_the_block_shrinks_to_leave_train_enough(tmp_path):
    user = imported_workspace(tmp_path, planted_rows(0.0, 0, DATES[:2100]))
    user.run("seal", "--yes")
    assert [(block["bars"], block["budget"]) for block in user.status()["blocks"]] == [(2100 - 1008 - 21, 4)]


@pytest.fixture(params=["synthetic", "real"])
def six_years(request, tmp_path):
    if request.param == "synthetic":
        return planted_rows(0.0, 0, [day for day in DATES if 2018 <= day.year <= 2023])
    etfs = pl.read_parquet(request.getfixturevalue("real_data") / "prices" / "etfs.parquet")
    return etfs.filter(pl.col("date").dt.year().is_between(2018, 2023), symbol="SPY").drop("symbol", "adj_close")


def test_six_years_have_no_capacity_until_the_block_is_shortened(six_years, tmp_path):
    user = imported_workspace(tmp_path, six_years)
    message = user.refused("seal", "--yes")
    assert ("no holdout capacity" in message, "--block-bars 300" in message, "520 more bars" in message) == (True,) * 3
    assert "no budget" in user.refused("seal", "--block-bars", 100, "--yes")
    user.run("seal", "--block-bars", 300, "--yes")
    direct.run(user)
    status = user.status()
    assert ([(block["bars"], block["budget"]) for block in status["blocks"]], status["trials"]) == ([(300, 1)], 8)


def test_studied_dates_are_recorded_and_shown(imported):
    assert "already studied 2020-02-01" in imported.run("seal", "--studied", "2020-02-01..2020-06-30", "--yes").out
    assert imported.events("epoch_opened")[0]["studied"] == [["2020-02-01", "2020-06-30"]]
    assert "already studied" in imported.status()["notes"][0]


def test_a_benchmark_that_never_closes_is_refused(tmp_path):
    every_day = [date(2010, 1, 4) + timedelta(days) for days in range(2800)]
    user = imported_workspace(tmp_path, planted_rows(0.0, 0, every_day))
    assert "IDX has 400 bars on Sundays" in user.refused("seal", "--yes")
