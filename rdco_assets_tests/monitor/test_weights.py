import pytest

from rdco_assets.execution.account import Account as StoredAccount
from rdco_assets.monitor.weights import positions
from rdco_assets.sizing import kill_switch
from rdco_assets_tests.sizing.accounts import NO_CAPS, Account, followed, strategy, tape_after, weights


def shown(book):
    return [(p.symbol, p.actual, p.target, p.signal) for p in positions(StoredAccount(broker="simulator", book=book))]


def test_a_weight_drifts_from_its_target_and_the_core_has_none():
    tape = tape_after([100, 100, 110], [50, 50, 50], apart=True)
    core = strategy("own", "conviction-core", "adopted")
    account = Account(tape, followed(capital=10_000.0), core, cash=95_000.0, **NO_CAPS).adopt("own", "B", 100)
    account.days(2, s=weights(A=0.5))
    equity = 100_500  # 50 shares rose by $10.
    assert shown(account.book) == [
        ("B", pytest.approx(5000 / equity), None, None),
        ("A", pytest.approx(5500 / equity), pytest.approx(0.5 * 10_500 / equity), 0.5),
    ]
    assert [target for _, _, target, _ in shown(kill_switch.halt(account.book))] == [None, 0]
