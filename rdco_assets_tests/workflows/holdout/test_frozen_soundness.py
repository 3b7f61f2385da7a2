"""Whether a block's bars can be trusted depends on those that its query would read, and on no others."""

import polars as pl
import pytest

from rdco_assets_tests import direct
from rdco_assets_tests.support import planted_rows, write_bars


def spiked(rows, year):
    spike = (pl.col("date").dt.year() == year) & (pl.int_range(pl.len()) % 50 == 0)
    return rows.with_columns(pl.col("open", "high", "low", "close") * pl.when(spike).then(100).otherwise(1))


@pytest.mark.parametrize("year", [2010, 2020], ids=["a revision within the block", "bars after it"])
def test_bad_bars_that_a_query_would_not_read_do_not_stop_it(swept, tmp_path, year):
    swept.run("import", "--revise", write_bars(tmp_path / "bad.parquet", SYN=spiked(planted_rows(1.5, 0), year)))
    [(fault,)] = swept.sql("SELECT fault FROM landed_bars WHERE symbol = 'SYN'")
    assert "spikes" in fault
    assert direct.submit(swept, direct.survivors(swept)[0]) == "PASS"


@pytest.mark.slow
@pytest.mark.parametrize(("year", "refused"), [(2010, True), (2020, False)])
def test_a_symbol_imported_after_the_seal_is_judged_through_the_blocks_end(sealed, tmp_path, year, refused):
    direct.import_file(sealed, write_bars(tmp_path / "late.parquet", LATE=spiked(planted_rows(1.5, 0), year)))
    sealed.configure(symbols=["LATE"])
    direct.run(sealed)
    best = direct.survivors(sealed)[0]
    if refused:
        assert "LATE have impossible prices" in sealed.refused("holdout", "submit", best, "--yes")
    else:
        assert direct.submit(sealed, best) == "PASS"
    assert direct.state(sealed).sealed.spent == (not refused)
