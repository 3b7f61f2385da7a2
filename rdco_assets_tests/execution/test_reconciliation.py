import math

import pytest

from rdco_assets.execution.broker import BrokerAccount
from rdco_assets.execution.reconciliation import reconcile


def test_rounding_is_no_break_and_a_position_of_the_owners_is_foreign():
    result = reconcile({"MU": 0.1 + 0.2}, 1000.004, BrokerAccount(1000.13, {"MU": 0.3, "TSLA": 7}))
    assert (result.breaks, result.foreign) == ((), {"TSLA": 7})


def test_a_difference_in_shares_breaks_that_symbol_only():
    result = reconcile(
        {"MU": 10, "SMH": 1200.5, "SPY": 0, "QQQ": 1}, 0, BrokerAccount(0, {"MU": 9, "SPY": 2, "QQQ": 1})
    )
    assert result.broken_symbols == {"MU", "SMH", "SPY"}
    assert not result.cash_is_broken
    assert result.breaks[1].sentence == "The broker shows 0 shares of SMH, and the book has 1,200.5."


@pytest.mark.parametrize(
    ("ratio", "held", "kind", "words"),
    [(4, 10, "split", "4-for-1"), (0.1, 10, "split", "1-for-10"), (4, 25, "quantity", "40 after a 4-for-1")],
)
def test_a_split_that_the_broker_did_not_apply_is_named(ratio, held, kind, words):
    (found,) = reconcile({"MU": 10}, 0, BrokerAccount(0, {"MU": held}), {"MU": ratio}).breaks
    assert (found.kind, words in found.sentence) == (kind, True)


def test_a_split_that_was_applied_or_touches_no_holding_is_no_break():
    assert not reconcile({"MU": 10, "SMH": 0}, 0, BrokerAccount(0, {"MU": 40}), {"MU": 4, "SMH": 2, "X": 3}).breaks


def test_cash_beyond_rounding_is_a_break():
    result = reconcile({}, 1000, BrokerAccount(750, {}))
    assert "$250.00 less" in result.breaks[0].sentence
    assert (result.cash_is_broken, result.broken_symbols) == (True, frozenset())
    assert reconcile({}, math.nan, BrokerAccount(750, {})).cash_is_broken
