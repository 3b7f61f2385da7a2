from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from rdco_assets import api
from rdco_assets.core.errors import RefusedError
from rdco_assets.validation.diagnostics.plausibility import is_implausible
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.stats.sharpe import annual, deflated_sharpe, moments
from rdco_assets.workflows.research.asset_checks import plausible_results
from rdco_assets.workflows.views import report
from rdco_assets_tests import direct
from rdco_assets_tests.conftest import copy_of
from rdco_assets_tests.support import NULL_HOLDS, planted_rows, strategy_source

# The days before each rise of the whole history.
_ROWS = planted_rows(1.5, 0)
BEST_DAYS = _ROWS.filter(_ROWS["close"].shift(-1) > _ROWS["close"] * 1.002)["date"].cast(str).to_list()
PASTED = strategy_source(
    "pasted",
    f"days = market.dates.isin(pd.DatetimeIndex({BEST_DAYS}))\nreturn market.close.notna().mul(days, axis=0) * 1.0",
    extra=NULL_HOLDS,
)


@pytest.fixture(scope="module")
def pasted_original(sealed_original, tmp_path_factory):
    user = copy_of(sealed_original, tmp_path_factory.mktemp("pasted"))
    user.add_strategy("pasted", PASTED)
    user.configure(["pasted"])
    direct.run(user)
    return user


@pytest.fixture
def pasted(pasted_original, tmp_path):
    return copy_of(pasted_original, tmp_path)


@pytest.mark.slow
def test_run_calls_pasted_trades_implausible_and_the_survivor_stays(pasted):
    assert "Warning: pasted() daily on main is too good to be true" in pasted.run("run").out
    with pytest.warns(UserWarning, match="implausible"):
        results = api.run(workspace=pasted.root)
    assert (results["passed"].to_list(), results["ir"][0] > 7) == ([True], True)


def test_submit_says_so_before_it_asks(pasted):
    [best] = direct.survivors(pasted)
    asked = pasted.attempt("holdout", "submit", best)
    assert (asked.code, "implausible" in asked.out, "Add --yes" in asked.err) == (1, True, True)
    with pytest.warns(UserWarning, match="implausible"), pytest.raises(RefusedError, match="yes=True"):
        api.submit(best, workspace=pasted.root)
    assert pasted.events("submitted") == []


def test_explain_and_the_report_say_so(pasted):
    [best], [finding] = direct.survivors(pasted), plausible_results(pasted.state)
    warning = finding.partition(" If the bars are at fault")[0]
    assert f"Warning: {warning}" in pasted.run("explain", best).out
    assert pasted.run("explain", best, "--json").json["implausible"] == warning
    with pytest.warns(UserWarning, match="implausible"):
        api.explain(best, workspace=pasted.root)
    assert warning in report.write_report(pasted.workspace, None).read_text().partition("<h2")[0]


def test_taking_the_file_off_the_list_ends_the_warning(pasted):
    assert "take strategies/pasted.py off the surface's `strategies`" in plausible_results(pasted.state)[0]
    pasted.configure([])
    direct.run(pasted)
    assert plausible_results(pasted.state) == []


def test_invented_prices_and_an_ordinary_edge_are_left_alone(pasted, swept_original):
    assert plausible_results(swept_original.state) == []
    pasted.configure(["pasted"], more="synthetic = true")
    assert plausible_results(pasted.state) == []
    assert "implausible" not in pasted.attempt("holdout", "submit", direct.survivors(pasted)[0]).out


def test_luck_on_a_short_history_is_left_to_gate_1_unless_it_survives():
    """The best of 1,000 worthless rules over one year, in 40 searches."""
    random, results = np.random.default_rng(0), []
    for _ in range(40):
        returns = random.normal(size=(1000, 252))
        best = moments(returns[(returns.mean(axis=1) / returns.std(axis=1)).argmax()])
        figures = {"ir": annual(best.sharpe), "dsr": deflated_sharpe(best, 1000, 1 / 252)}
        results.append(GateResult(*"abcdefg", date.min, "dsr", "", **figures))
    lucky = [result for result in results if result.ir > 3]
    assert (len(lucky) > 20, any(map(is_implausible, lucky))) == (True, False)
    assert all(is_implausible(replace(result, passed=True)) for result in lucky)
    assert is_implausible(replace(lucky[0], dsr=0.99))
