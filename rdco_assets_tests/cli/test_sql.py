import duckdb
import pytest


def test_it_prints_csv_in_which_text_stays_text(imported):
    result = imported.run("sql", "SELECT '=1+1' AS a, -1.5 AS b, 'x,\"y\"' AS c, NULL AS d, true AS e")
    assert result.out == 'a,b,c,d,e\n\'=1+1,-1.5,"x,""y""",,true\n'


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("DELETE FROM ledger", "only reads"),
        ("SELECT 1; DROP TABLE ledger", "only reads"),
        ("FROM landed_bar", "landed_bars"),
        ("SELEC 1", "syntax error"),
        ("FROM read_text('.rdco/key')", "disabled"),
    ],
)
def test_it_only_reads_the_warehouse(imported, query, cause):
    assert cause in imported.refused("sql", query)


def test_a_notebook_can_keep_the_snapshot_open_through_a_run(sealed):
    with duckdb.connect(sealed.workspace.warehouse.snapshot_path, read_only=True) as notebook:
        sealed.run("run")
        assert notebook.sql("SELECT count(*) FROM trials").fetchall() == [(0,)]
    with duckdb.connect(sealed.workspace.warehouse.snapshot_path, read_only=True) as notebook:
        assert notebook.sql("SELECT count(*) FROM gate_results").fetchall() == [(8,)]
