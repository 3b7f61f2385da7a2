"""`run`, `status` and `explain` open with the answer, and end with the next command."""

import pytest

from rdco_assets.strategy.null_tests import FAMILY_TESTS
from rdco_assets.validation.gates.prior import PLAIN_CLAIMS
from rdco_assets_tests import direct
from rdco_assets_tests.support import synthetic_surface

pytestmark = pytest.mark.usefixtures("without_dagster")


def test_with_no_survivor_the_closest_is_named_with_its_margin(swept):
    swept.run("ledger", "declare", 10**9, "--yes")
    swept.configure(more="[gates.dsr]\nhigh = 0.999")
    ran = swept.run("run").out
    [(closest, params, ir, luck, needed)] = swept.sql(
        "SELECT trial_id, params, dsr_gate.ir, luck_ir, needed_ir FROM gate_results JOIN dsr_gate USING (trial_id) "
        "ORDER BY dsr_gate.dsr DESC LIMIT 1"
    )
    [(worth,)] = swept.sql("SELECT DISTINCT independent_trials FROM dsr_gate")
    assert worth == pytest.approx(10**9, rel=1e-5)
    named = f"trend({params}) daily [{closest}] on main"
    margin = (
        f"Could be luck. Its edge over the market (IR) is {ir:.2f}, and a worthless search like this one would find "
        f"{luck:.2f}: all that was tried is worth {worth:,.0f} independent trials. It needs about {needed:.2f}."
    )
    for result in (ran.partition("\n\n")[2], swept.run("status").out):
        answer, evidence, *_, advice = result.splitlines()
        assert answer == "Nothing passed: the gates stopped all 8 trials."
        assert evidence.startswith(f"The closest is {named}. It stopped at Gate 1")
        assert advice.endswith(f"`rdco report --trial {closest}`.")
    assert margin in ran
    assert "Gate 2" not in ran  # No trial reached it.

    title, answer, evidence, *_, advice = swept.run("explain", "trend").out.splitlines()
    assert (title, answer.partition(":")[0]) == (named, "It stopped at Gate 1")
    assert evidence.strip().startswith(margin)
    assert advice.endswith(f"`rdco incubate {closest}`.")


def test_survivors_on_synthetic_prices_are_counted_apart(swept):
    survivors = len(direct.survivors(swept))
    assert swept.run("status").out.startswith(f"{survivors} of 8 trials survived every gate.\n  survivor on main  ")
    swept.configure(more='synthetic = true\n[surfaces.index]\nsymbols = ["IDX"]\nstrategies = ["trend"]')
    plan, result = swept.run("run").out.split("\n\n")[:2]
    assert "adds 24 trials" in plan
    for out in (result, swept.run("status").out):
        answer, header = out.splitlines()[:2]
        assert answer == (
            "Nothing passed on real prices: the gates stopped all 24 trials. "
            f"{survivors} of 8 trials on synthetic prices survived every gate."
        )
        assert header.startswith("  survivor on main (synthetic)")


def test_a_halt_comes_before_the_answer_and_resuming_is_not_advised(swept):
    swept.run("incubate", "trend")
    swept.run("daily")
    calm = swept.run("status").out
    assert ("Needs action" in calm, "On paper: trend(lookback=" in calm) == (False, True)
    swept.run("halt")
    heading, halt, *_, advice = swept.run("status").out.splitlines()
    assert (heading, "is halted" in halt) == ("Needs action:", True)
    assert advice.startswith("Next: ")
    assert "rdco resume" not in advice


def test_before_a_search_the_status_says_so(sealed):
    answer, *_, advice = sealed.run("status").out.splitlines()
    assert (answer, advice) == ("Nothing has been searched yet.", "Next: Sweep the listed strategies: `rdco run`.")


def test_a_burned_block_is_said_to_be(sealed):
    assert "burned" not in sealed.run("status").out
    direct.view(sealed)
    assert "\nB1 is burned" in sealed.run("status").out


def test_every_built_in_claim_is_explained():
    market = synthetic_surface().market
    assert {test(market).claim for test in FAMILY_TESTS.values()} == set(PLAIN_CLAIMS)
