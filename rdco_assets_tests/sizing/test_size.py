"""Sizes and caps, worked by hand: $100,000, a price of $100 and an ATR of $2 unless a test says otherwise."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from rdco_assets.core.errors import StrategyError
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.sizing.signal import Signal
from rdco_assets_tests.sizing.accounts import NO_CAPS, TODAY, Account, orders_of, strategy, tape_after, weights

FLAT = [100.0] * 12


def only_target(plan):
    (target,) = plan.targets
    return pytest.approx(target.wanted, abs=1e-5), target.bound


@pytest.mark.parametrize(
    ("weight", "kelly", "settings", "expected"),
    [
        (0.05, None, {}, (50, "weight")),
        (1.0, None, NO_CAPS, (250, "risk")),  # $1,000 over a stop $4 away.
        (1.0, None, {}, (100, "name")),
        (1.0, None, {"heat_cap": 0.002}, (50, "heat")),
        (1.0, 0.6, NO_CAPS, (150, "kelly")),
        (1.0, 40.0, NO_CAPS, (500, "risk")),  # Earned size still risks no more than 2%.
    ],
)
def test_the_tightest_limit_sets_the_size(weight, kelly, settings, expected):
    account = Account(tape_after(FLAT), strategy(kelly=kelly), **settings)
    assert only_target(account.plan(s=weights(A=weight))) == expected


def test_a_volatile_symbol_is_cut_to_the_target():
    tape = tape_after(FLAT, swing=0.015)
    closes = tape.close[TODAY - 21 : TODAY + 1, 0]
    volatility = np.std(closes[1:] / closes[:-1] - 1, ddof=1) * np.sqrt(252)
    plan = Account(tape, **NO_CAPS).plan(s=weights(A=0.2))
    assert only_target(plan) == (200 * 0.12 / volatility, "volatility")
    assert plan.targets[0].why == "Buy: the signal enters. The volatility target sets its size."
    assert plan.targets[0].stop == pytest.approx(96)


def test_weights_are_shares_of_equity_not_of_the_cash_left():
    account = Account(tape_after(*[FLAT] * 5, atr=0.5), cash=100.0)
    account.days(1, s=Signal(dict.fromkeys("EBDAC", 0.2)))
    assert [holding.value for holding in account.book.holdings] == pytest.approx([20] * 5)


def test_strategies_divide_the_capital():
    account = Account(tape_after(FLAT, FLAT), strategy("s"), strategy("t"), strategy("own", origin="adopted"))
    plan = account.plan(s=weights(A=0.1), t=weights(B=0.1))
    assert [target.wanted for target in plan.targets] == pytest.approx([50, 50])


def test_a_cluster_shares_its_room_in_proportion_and_counts_the_core():
    account = Account(
        tape_after(FLAT, FLAT, FLAT), strategy(), strategy("core", "conviction-core", "adopted"), cash=86_000
    )
    plan = account.adopt("core", "C", 140).plan(s=weights(A=0.08, B=0.04))
    assert orders_of(plan) == [("buy", "A", 40, 100), ("buy", "B", 20, 100)]
    assert {target.bound for target in plan.targets if target.mandate == "s"} == {"cluster"}
    used = {(limit.kind, limit.symbols): (limit.used, limit.cap) for limit in plan.limits}
    assert used["cluster", ("A", "B", "C")] == (14_000, 20_000)
    assert used["name", ("C",)] == (14_000, 10_000)
    assert used["heat", ()] == pytest.approx((560, 8000))


def test_unrelated_symbols_and_the_benchmark_share_no_cap():
    plan = Account(tape_after(*[FLAT] * 4, apart=True), benchmark="D").plan(s=weights(A=0.2, B=0.2, C=0.2, D=0.2))
    assert [order.quantity for order in plan.orders] == pytest.approx([100, 100, 100, 200])
    assert plan.clusters == [("A",), ("B",), ("C",)]


def test_a_cap_is_met_at_the_limit_price():
    plan = Account(tape_after(FLAT), engine=EngineSettings(limit_offset_bps=400)).plan(s=weights(A=1))
    assert orders_of(plan) == [("buy", "A", round(10_000 / 104, 4), 104)]


def test_a_cap_forces_no_sale_and_its_crumbs_are_not_bought():
    account = Account(tape_after([100] + [103] * 6 + [100.5, 99.5] * 4), adds=(), stop_atrs=5)
    account.days(14, s=weights(A=1))
    assert [fill.quantity for fill in account.fills] == [100]


def test_cash_pays_for_costs_too():
    account = Account(tape_after(FLAT, atr=0.2), engine=EngineSettings(cost_bps=100), **NO_CAPS)
    assert only_target(account.days(1, s=weights(A=1))[0]) == (1000 / 1.01, "cash")
    assert 0 <= account.book.cash < 0.01


@pytest.mark.parametrize("settings", [NO_CAPS, {"cluster_cap_r": 2}])
def test_a_rotation_buys_once_the_sale_has_filled(settings):
    account = Account(tape_after(FLAT, FLAT, atr=0.2), strategy(horizon="monthly"), **settings)
    account.days(1, s=weights(B=1))
    size = account.held("s", "B")
    first = account.days(1, s=Signal({"A": 1.0, "B": np.nan}, decides=True))[0]
    second = account.days(1, s=weights(A=1))[0]
    assert (orders_of(first), orders_of(second)) == ([("sell", "B", size, 100)], [("buy", "A", size, 100)])


def test_symbols_that_cannot_be_bought_say_why():
    tape = tape_after(*[FLAT] * 4)
    tape.close[: TODAY - 3, 2] = tape.close[TODAY, 3] = np.nan
    account = Account(tape)
    account.view = replace(account.view, frozen={"A": "its bars are stale"}, barred={"B"})
    plan = account.plan(s=Signal(dict.fromkeys("ABCDZ", 0.1)))
    assert not plan.orders
    assert [target.bound for target in plan.targets] == ["frozen", "membership", "history", "frozen", "frozen"]
    assert plan.targets[0].why == "No order, though the signal enters. It cannot be traded today: its bars are stale."
    account.next_session()
    assert [order.symbol for order in account.plan().orders] == ["A", "D"]


@pytest.mark.parametrize("bad", [{"A": -0.1}, {"A": 0.7, "B": 0.7}, {"A": np.inf}])
def test_short_or_levered_weights_are_refused(bad):
    with pytest.raises(StrategyError, match="long-only"):
        Account(tape_after(FLAT, FLAT)).plan(s=Signal(bad))


@pytest.mark.parametrize("bad", [{"risk": 0.021}, {"kelly_fraction": 0.26}, {"adds": (0.2, 0.3)}, {"adds": (0.3, 0.3)}])
def test_hard_limits_cannot_be_configured_away(bad):
    with pytest.raises(ValidationError):
        SizingSettings(**bad)
