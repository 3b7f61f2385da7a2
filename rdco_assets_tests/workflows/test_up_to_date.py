"""A run with nothing new does no work, and anything that could change its results makes it work."""

import re
from datetime import date
from unittest import mock

import pytest

from rdco_assets.pipeline import launch
from rdco_assets.strategy.worker.process import TRAIN_WORKER
from rdco_assets.workflows import run as workflow
from rdco_assets.workflows.lineage import provenance
from rdco_assets.workflows.lineage.pricing import price
from rdco_assets.workflows.up_to_date import standing_warnings
from rdco_assets_tests import direct
from rdco_assets_tests.support import TREND, planted_rows, write_bars
from rdco_assets_tests.theses import SOURCE

pytestmark = pytest.mark.slow


def test_it_says_so_gives_the_same_answer_and_changes_nothing(swept, monkeypatch):
    swept.configure(strategies=("trend", "cross_sectional_momentum"))
    first = swept.run("run").out
    before = swept.files()
    monkeypatch.setattr(launch, "run_research", lambda *_: pytest.fail("It ran."))
    opening, rest = swept.run("run").out.split("\n", 1)
    assert (opening, rest) == (workflow.UP_TO_DATE, first.split("\n", 1)[1])
    assert "Warning: strategies/cross_sectional_momentum.py" in rest
    assert swept.files() == before


def test_bars_past_the_wall_leave_it_standing(swept, tmp_path):
    direct.import_file(swept, write_bars(tmp_path / "other.parquet", OTHER=planted_rows(0.0, 3)))
    direct.set_date(swept, date(2012, 12, 31))
    assert standing_warnings(swept.state) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda user: user.add_strategy("trend", TREND.replace("[42, ", "[30, 42, ")),
        lambda user: user.configure(more="[holdout]\nmax_queries = 2"),
        lambda user: user.configure(more="[audit]\nneighbours = 5"),
        lambda user: user.run("ledger", "declare", 1, "--note", "Elsewhere", "--yes"),
        lambda user: direct.set_date(user, date(2013, 12, 31)),
        direct.view,
        lambda user: user.run("run", "--only", "trend"),
        lambda user: direct.flip_a_byte(direct.vault_file(user, "block")),
        lambda user: direct.tamper(user, "UPDATE survivors SET dsr = 0.5"),
        lambda user: direct.tamper(user, "DELETE FROM gate_findings"),
        lambda user: direct.tamper(user, "DELETE FROM trial_returns WHERE first_bar = 0"),
        lambda user: direct.tamper(user, "DELETE FROM access_log"),
        lambda user: user.workspace.lineage_path.write_text("{"),
    ],
)
def test_a_change_or_damage_needs_a_run(swept, change):
    assert standing_warnings(swept.state) == []
    change(swept)
    assert standing_warnings(swept.state) is None


@pytest.mark.parametrize("name", ["code_version", "libraries_version"])
def test_so_does_an_upgrade(swept, name):
    with mock.patch.object(provenance, name, return_value="another"):
        assert standing_warnings(swept.state) is None


def test_so_does_a_trial_whose_process_died(swept):
    with provenance.computing(swept.state, ["sweep_results", "dsr_gate", "pbo_gate"]):
        direct.tamper(swept, "UPDATE sweep_results SET retry = true, fault = 'It was killed.'")
    assert standing_warnings(swept.state) is None


def test_so_do_new_bars_of_a_thesis_whose_symbol_is_on_no_surface(swept, tmp_path):
    direct.import_file(swept, write_bars(tmp_path / "cyc.parquet", CYC=planted_rows(0.5, 3)))
    swept.add_strategy("cycle", SOURCE.replace("SYN", "CYC"))
    swept.run("thesis", "validate", "cycle")
    swept.run("run")
    assert standing_warnings(swept.state) == []
    swept.run("import", write_bars(tmp_path / "cyc.parquet", CYC=planted_rows(0.5, 4)), "--revise")
    assert standing_warnings(swept.state) is None


def test_a_grid_in_the_owners_own_module_is_priced_and_swept_when_it_grows(swept, tmp_path, monkeypatch):
    (tmp_path / "modules").mkdir()
    (grids := tmp_path / "modules" / "my_grids.py").write_text("LOOKBACKS = [30]")
    monkeypatch.syspath_prepend(grids.parent)
    swept.add_strategy("trend", "import my_grids\n" + re.sub(r"\[42, .*?\]", "my_grids.LOOKBACKS", TREND))
    swept.run("run")
    assert standing_warnings(swept.state) is None
    grids.write_text("LOOKBACKS = [30, 31, 32]")
    TRAIN_WORKER.prepare()
    assert price(swept.state).new_trials == 2


def test_it_writes_a_snapshot_that_a_kill_left_out(swept):
    swept.workspace.warehouse.snapshot_path.unlink()
    assert swept.run("run").out.startswith(workflow.UP_TO_DATE)
    assert swept.workspace.warehouse.snapshot_path.exists()
