"""Later gates reuse a family's slow figures only where judging afresh would give the same."""

from dataclasses import replace

import pytest

from rdco_assets.core.errors import StrategyError
from rdco_assets.validation.gates.settings import ConfirmSettings, GateSettings
from rdco_assets_tests.support import TREND, synthetic_surface
from rdco_assets_tests.validation.gates.surfaces import gates_of


@pytest.fixture(scope="module")
def swept():
    return gates_of(TREND, synthetic_surface(["A"], bars=4000, true_ir=1.5))


@pytest.fixture
def gates(swept):
    return later(swept, memory={}, known={})


def later(gates, *, known=None, plugin_of=None, **changes):
    """The next judging's gates. The replays of this one have been stored, unless `known` says otherwise."""
    replays = gates.replays
    known = {**replays.known, **replays.fresh} if known is None else known
    replays = replace(replays, known=known, fresh={}, plugin_of=plugin_of or replays.plugin_of)
    return replace(gates, replays=replays, pbo={}, confirmations={}, **changes)


def figures(gates):
    first = gates.scored_trials[0]
    return gates.family_pbo(first), gates.confirmation(first), gates.stress_test(first)


def test_they_are_reused_at_another_n(gates):
    first = figures(gates)
    assert all(found is known for found, known in zip(figures(later(gates, ledger_n=500)), first, strict=True))


def test_they_are_not_reused_for_other_trials(gates):
    first, fewer = figures(gates), gates.scored_trials[:3]
    assert figures(later(gates, scored_trials=fewer)) == figures(later(gates, scored_trials=fewer, memory={})) != first


def test_they_are_not_reused_under_other_settings(gates):
    first, strict = figures(gates), GateSettings(confirm=ConfirmSettings(min_episodes=9))
    assert figures(later(gates, settings=strict)) == figures(later(gates, settings=strict, memory={})) != first


def test_a_walk_forward_that_was_never_stored_is_made_again(gates):
    first, again = figures(gates), later(gates, known={})
    assert figures(again) == first
    assert again.replays.fresh.keys() == gates.replays.fresh.keys() != set()


def test_a_fault_is_forgotten_once_another_process_has_stored_the_walk_forward(gates):
    def fail(code_id):
        raise StrategyError("It timed out.")

    broken, elsewhere = later(gates, plugin_of=fail), later(gates, memory={})
    assert "It timed out." in figures(broken)[1].fault
    expected = figures(elsewhere)
    assert figures(later(broken, known=elsewhere.replays.fresh)) == expected
