"""A strategy's name stands for its best trial."""

from rdco_assets_tests import direct


def meant(user, name="trend"):
    return user.state.find(name)[-1].id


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
    assert swept.state.find("trend")[0].candidate.id == second


def test_a_fail_comes_last_even_before_the_trials_are_judged_again(doomed):
    first = meant(doomed)
    assert direct.submit(doomed, "trend") == "FAIL"
    assert meant(doomed) != first
