"""No launcher counts a trial while a reseal is due."""

from datetime import date

import pytest

from rdco_assets import api
from rdco_assets.core.errors import RefusedError
from rdco_assets.pipeline import launch
from rdco_assets.pipeline.graph import build_definitions
from rdco_assets.workflows import run as workflow
from rdco_assets.workflows.research import ensembles, planning
from rdco_assets_tests import direct
from rdco_assets_tests.theses import SOURCE

LATER = date(2016, 12, 30)


@pytest.fixture
def due(sealed):
    direct.set_date(sealed, LATER)
    return sealed


@pytest.mark.parametrize("name", [pytest.param("all", marks=pytest.mark.slow), "research_job"])
def test_a_job_from_the_ui_is_refused_and_the_next_run_counts_once(due, name):
    definitions = build_definitions(due.root)
    job = definitions.resolve_implicit_global_asset_job_def() if name == "all" else definitions.resolve_job_def(name)
    with pytest.raises(RefusedError, match=r"is due, and may change TRAIN\. Run `rdco run` first"):
        job.execute_in_process()
    assert due.status()["trials"] == 0
    with direct.without_dagster():
        api.run(workspace=due.root)
    assert due.sql("SELECT train_end::VARCHAR, count(*) FROM trials GROUP BY 1") == [(due.status()["train_end"], 8)]


def test_a_reseal_that_falls_due_during_the_question_stops_the_run(sealed):
    with direct.without_dagster(), pytest.raises(RefusedError, match="is due"):
        workflow.run(sealed.workspace, launch, show=print, confirm=lambda: direct.set_date(sealed, LATER))
    assert sealed.status()["trials"] == 0


def test_a_thesis_and_an_ensemble_are_refused(due):
    due.add_strategy("cycle", SOURCE)
    for command in (["thesis", "validate", "cycle"], ["ensemble"]):
        assert "is due" in due.refused(*command)
    with pytest.raises(RefusedError, match="is due"):
        api.ensemble(workspace=due.root)
    proposed_yesterday = ensembles.Proposal(None, [], planning.Plan(0), due.state.history.head)
    with pytest.raises(RefusedError, match="is due"):
        workflow.run_ensemble(due.workspace, launch, proposed_yesterday)
    assert due.status()["trials"] == 0


def test_a_job_that_adds_no_trial_goes_on(swept):
    direct.set_date(swept, LATER)
    assert direct.step(planning.register, swept).new_trials == 0
