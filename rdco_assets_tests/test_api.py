import os
import sys
from pathlib import Path

import duckdb
import pytest
from nbclient import NotebookClient
from nbformat import v4

from rdco_assets import api
from rdco_assets_tests import direct
from rdco_assets_tests.manual import blocks
from rdco_assets_tests.support import CHECKOUT, TREND


def test_an_open_snapshot_blocks_no_run_and_keeps_its_rows(swept):
    def trials(connection):
        return connection.sql("SELECT count(*) FROM trials").fetchall()[0][0]

    before = api.snapshot(workspace=swept.root)
    swept.add_strategy("trend", TREND.replace("84, 100", "84, 100, 120"))
    assert api.cost(workspace=swept.root).select("strategy", "new_trials").rows() == [("trend", 1)]
    direct.run(swept)
    assert (trials(before), trials(api.snapshot(workspace=swept.root))) == (8, 9)
    assert api.cost(workspace=swept.root)["new_trials"].sum() == 0
    with pytest.raises(duckdb.Error, match="read-only"):
        before.execute("DELETE FROM trials")


def test_a_cost_of_nothing_warns_of_the_reseal_that_will_make_every_cell_new(swept):
    direct.set_date(swept, "latest")
    with pytest.warns(UserWarning, match="every cell is a new trial"):
        assert api.cost(workspace=swept.root).is_empty()
    assert "Warning: the reseal of 2013" in swept.run("run", "--dry-run").out


def test_explain_gives_the_figures_that_the_run_stored(swept):
    [(trial_id, dsr, bar)] = swept.sql("SELECT trial_id, dsr, bar FROM dsr_gate WHERE passed ORDER BY dsr DESC LIMIT 1")
    findings = api.explain(trial_id, workspace=swept.root)
    assert findings["passed"].all()
    assert findings.filter(stage="dsr").select("figure", "bar").row(0) == (dsr, bar)


def test_nothing_is_spent_without_a_yes_and_n_never_falls(swept):
    before = swept.status()
    with pytest.raises(api.RdcoError, match="yes=True"):
        api.submit(before["survivors"][0], workspace=swept.root)
    with pytest.raises(api.RdcoError, match="N never falls"):
        api.declare(-5, "undo", workspace=swept.root)
    with pytest.raises(api.RdcoError, match="Give a date"):
        api.run(as_of="soon", workspace=swept.root)
    with pytest.raises(api.RdcoError, match="There is no block S1"):
        api.submit(before["survivors"][0], yes=True, block="S1", workspace=swept.root)
    assert swept.status() == before
    assert api.declare(3, "by hand", workspace=swept.root) == swept.status()["trials"] == 11


@pytest.mark.slow
def test_the_documented_notebook_reaches_a_verdict_in_a_real_kernel(sealed, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    last = "print(verdict, best, tables.sql('FROM trials').fetchall())"
    notebook = v4.new_notebook(
        cells=[v4.new_code_cell(code) for code in [*blocks("docs/notebooks.md", "python"), last]]
    )
    NotebookClient(notebook, kernel_name="python3", timeout=600).execute(cwd=str(sealed.root))

    verdict, best, trials_in_the_open_snapshot = notebook.cells[-1].outputs[0].text.split()
    assert trials_in_the_open_snapshot == "[]"
    status = sealed.status()
    assert (status["trials"], status["verdicts"]) == (3 + 1, {best: verdict})
    # The pipeline takes them for its own, and adds only the other strategy's.
    assert api.cost(workspace=sealed.root)["strategy"].to_list() == ["trend"]
