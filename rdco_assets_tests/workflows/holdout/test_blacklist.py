import numpy as np
import pytest

from rdco_assets.core.trial import Candidate
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.validation.verdict.blacklist import Failure, Residuals, blacklisting
from rdco_assets_tests import direct
from rdco_assets_tests.support import DATES, TREND

pytestmark = pytest.mark.usefixtures("without_dagster")

GRID = {"lookback": (21, 252, 63, 126, 42), "kind": ("a", "b", "c")}
LOOKBACKS = [42, 50, 56, 63, 70, 77, 84, 100]


def cell(lookback=63, kind="a", horizon="daily", name="trend", code="code", symbols=("A",)):
    return Candidate(name, code, {"lookback": lookback, "kind": kind}, symbols, horizon, {})


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"lookback": 126, "kind": "b", "horizon": "weekly"}, True),
        ({"lookback": 43}, True),
        ({"code": "edited"}, True),
        ({"name": "renamed"}, True),
        ({"lookback": 41}, False),
        ({"lookback": 252}, False),
        ({"kind": "c"}, False),
        ({"horizon": "monthly"}, False),
        ({"symbols": ("B",)}, False),
        ({"name": "other", "code": "other"}, False),
    ],
)
def test_a_neighbour_is_within_one_step_in_every_parameter(change, expected):
    assert is_neighbour(cell(**change), cell(), GRID) is expected


@pytest.mark.parametrize(("correlation", "barred"), [(0.901, True), (0.899, False), (-0.99, False)])
def test_a_clone_is_known_by_its_residuals(correlation, barred):
    dates = np.array(DATES[:400], dtype="datetime64[D]")
    one, other = np.tile([1.0, 1, -1, -1], 100), np.tile([1.0, -1], 200)
    mixed = Residuals(dates, correlation * one + np.sqrt(1 - correlation**2) * other)
    failures = [Failure(cell(), GRID, Residuals(dates, one))]
    assert bool(blacklisting(cell(name="other", code="other"), mixed, failures, 0.9)) is barred


def fail_the_best(user):
    """The failed candidate, its lookback, and the lookbacks within a step of it."""
    best = direct.survivors(user)[0]
    assert direct.submit(user, best) == "FAIL"
    lookback = direct.state(user).failed[best].candidate.params["lookback"]
    at = LOOKBACKS.index(lookback)
    return best, lookback, LOOKBACKS[max(at - 1, 0) : at + 2]


def test_a_fail_outlives_its_block_and_sweeps_skip_its_neighbours(doomed):
    best, _, near = fail_the_best(doomed)
    direct.run(doomed, "2016-12-30")
    swept_again = [cell["params"]["lookback"] for cell in doomed.events("trials_planned")[-1]["cells"]]
    assert swept_again == [lookback for lookback in LOOKBACKS if lookback not in near]
    assert direct.submit(doomed, best) == "FAIL"
    assert len(doomed.events("query_debited")) == 1


def test_a_renamed_clone_is_refused_free(doomed):
    _, lookback, _ = fail_the_best(doomed)
    doomed.add_strategy("fresh", TREND.replace("name='trend'", "name='fresh'").replace("lookback", "span"))
    doomed.configure(["trend", "fresh"])
    direct.run(doomed)
    [(clone, reason)] = doomed.sql(f"SELECT trial_id, reason FROM gate_results WHERE params = 'span={lookback}'")
    assert "correlate 1.00" in reason
    assert "failed the holdout" in doomed.refused("holdout", "submit", clone, "--yes")
    assert direct.state(doomed).sealed.spent == 1


def test_a_neighbour_waiting_behind_a_fail_leaves_the_queue_free(doomed):
    trials = {trial.candidate.id: trial.candidate for trial in doomed.state.book.trials.values()}
    first, *others = direct.survivors(doomed)
    second = next(key for key in others if is_neighbour(trials[key], trials[first], {"lookback": LOOKBACKS}))
    direct.enqueue(doomed, first)
    direct.enqueue(doomed, second)
    direct.do_due_work(doomed)
    [dropped] = doomed.events("submission_dropped")
    assert (dropped["candidate_id"], direct.state(doomed).sealed.spent) == (second, 1)
    assert "within one grid step" in dropped["reason"]


@pytest.mark.slow
def test_a_known_clone_is_not_swept_again(doomed):
    _, lookback, _ = fail_the_best(doomed)
    source = TREND.replace("name='trend'", "name='fresh'").replace("lookback", "span")
    doomed.add_strategy("fresh", source.replace(str(LOOKBACKS), str([5, lookback])))
    doomed.configure(["fresh"])
    for as_of in (None, "2016-12-30", None):
        direct.run(doomed, as_of)
    planned = [[cell["params"]["span"] for cell in row["cells"]] for row in doomed.events("trials_planned")[1:]]
    assert planned == [[5, lookback], [5]]
