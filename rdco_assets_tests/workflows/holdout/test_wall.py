import struct
from datetime import date

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

from rdco_assets import HoldoutAccessError, api
from rdco_assets.workflows.data.asset_checks import wall
from rdco_assets_tests.support import DATES, planted_rows, write_bars

TRAIN_END = DATES[DATES.index(date(2012, 6, 29)) - 1260 - 21]


def test_research_gets_train_and_raises_for_any_later_date(sealed):
    assert api.market(workspace=sealed.root).dates[-1].date() == TRAIN_END
    for day in (DATES[DATES.index(TRAIN_END) + 1], "2010-01-04", "2020-01-02"):
        with pytest.raises(HoldoutAccessError):
            api.market(end=day, workspace=sealed.root)


@pytest.mark.reported
def test_no_later_price_is_readable_anywhere_without_the_key(swept):
    swept.run("holdout", "submit", swept.status()["survivors"][0], "--yes")
    swept.run("report")
    rows = planted_rows(1.5, 0)
    served, hidden = (rows.filter(when)["close"] for when in (pl.col("date") <= TRAIN_END, pl.col("date") > TRAIN_END))
    raw = b"".join(swept.files().values())
    tables = ""
    for path in swept.root.rglob("*.duckdb"):
        with duckdb.connect(path, read_only=True) as connection:
            names = connection.sql("SHOW TABLES").fetchall()
            tables += "".join(str(connection.sql(f"FROM {name}").fetchall()) for (name,) in names)

    def readable(price):
        text = repr(price)[:11]
        return text in tables or text.encode() in raw or struct.pack("<d", price) in raw

    assert readable(served[-1])  # The search does find what is there.
    assert not any(map(readable, hidden.gather_every(40)))
    for path in swept.root.rglob("*.parquet"):
        with pytest.raises(OSError, match="encrypted"):
            pq.read_table(path)


def test_the_key_is_private_and_ignored_by_git(imported):
    private = imported.root / ".rdco"
    assert (private.stat().st_mode & 0o777, (private / "key").stat().st_mode & 0o777) == (0o700, 0o600)
    assert "/.rdco/" in (imported.root / ".gitignore").read_text().split()


def test_the_wall_check_fails_on_a_row_past_the_train_end(swept):
    assert wall(swept.state) == []
    with swept.workspace.warehouse.write() as tables:
        tables.connection.execute("INSERT INTO bars (symbol, date) VALUES ('SYN', '2011-01-03')")
    assert "`bars` has 1 row after" in wall(swept.state)[0]


@pytest.mark.parametrize("serve", [api.market, api.tape])
def test_a_seal_can_be_redone_but_never_over_a_served_date(sealed, serve):
    sealed.run("seal", "--as-of", "2010-06-30", "--yes")
    assert [block["end"] for block in sealed.status()["blocks"]] == ["2010-06-30"]
    serve(workspace=sealed.root)
    assert "already served" in sealed.refused("seal", "--as-of", "2008-06-30", "--yes")


def test_importing_again_changes_nothing_and_a_bad_file_stops_the_whole_import(imported, tmp_path):
    good = write_bars(tmp_path / "good.parquet", SYN=planted_rows(1.5, 0))
    before = imported.sql("FROM ledger"), imported.sql("FROM landed_bars")
    assert "Imported 0 new rows" in imported.run("import", good).out
    (tmp_path / "page.csv").write_text("<!DOCTYPE html><html><body>Sign in</body></html>")
    new = write_bars(tmp_path / "new.parquet", NEW=planted_rows(0.0, 3))
    assert "page.csv" in imported.refused("import", new, tmp_path / "page.csv")
    assert (imported.sql("FROM ledger"), imported.sql("FROM landed_bars")) == before


def test_a_source_file_inside_the_workspace_is_pointed_out(imported):
    inside = write_bars(imported.root / "mine.parquet", NEW=planted_rows(0.0, 3))
    assert "shows the holdout" in imported.run("import", inside).out
