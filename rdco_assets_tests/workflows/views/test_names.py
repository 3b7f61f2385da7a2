"""A strategy's name stands for its best trial."""

from rdco_assets.workflows.research.names import find_trials
from rdco_assets_tests import direct
from rdco_assets_tests.report.pages import report_of
from rdco_assets_tests.support import TREND


def meant(user, name="trend"):
    return find_trials(user.state, name)[-1].id


def test_a_name_is_taken_wherever_an_id_is(swept, without_dagster):
    [(best,)] = swept.sql("SELECT trial_id FROM gate_results ORDER BY passed DESC, dsr DESC LIMIT 1")
    assert swept.run("explain", "trend", "--json").json["trial_id"] == best
    assert "Did you mean trend?" in swept.refused("explain", "trned")
    assert "has no query" in swept.refused("holdout", "abandon", "trend", "--yes")
    swept.run("holdout", "submit", "trend", "--yes")
    swept.run("deploy", "trend", "--yes")
    assert (swept.status()["verdicts"], swept.status()["deployed"]) == ({best: "PASS"}, [best])


def test_a_pass_comes_before_a_trial_that_looked_better_on_train(swept):
    second = direct.survivors(swept)[1]
    assert direct.submit(swept, second) == "PASS"
    assert find_trials(swept.state, "trend")[0].candidate.id == second


def test_a_fail_comes_last_and_repeating_the_command_spends_no_second_query(doomed):
    first = meant(doomed)
    assert direct.submit(doomed, "trend") == "FAIL"
    assert meant(doomed) != first
    refusal = doomed.refused("holdout", "submit", "trend", "--yes")
    assert ("(FAIL)" in refusal, meant(doomed) in refusal, direct.state(doomed).sealed.spent) == (True, True, 1)


def test_a_name_means_the_files_present_code_and_the_earlier_version_is_marked(swept):
    old = meant(swept)
    swept.add_strategy("trend", TREND.replace("> 0", "< 0"))
    assert meant(swept) == old
    direct.run(swept)
    page = report_of(swept)
    assert (page.trials[old]["earlier"], page.trials[meant(swept)]["earlier"]) == (1, 0)
    assert (page.trials[old]["ir"] > 0, page.trials[meant(swept)]["ir"] < 0) == (True, True)
    assert "This is an earlier version of strategies/trend.py" in page.text
    assert f"[{meant(swept)}] on main" in swept.run("returns", "trend").err
