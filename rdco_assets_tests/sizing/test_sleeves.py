"""Each sleeve's rules on paths worked by hand. The ATR stays at $2, so the first stop is $4 away."""

from dataclasses import replace
from datetime import date

import pytest

from rdco_assets.sizing import changes, kill_switch
from rdco_assets.sizing.signal import Signal, starts_period
from rdco_assets_tests.sizing.accounts import NO_CAPS, TODAY, Account, orders_of, strategy, tape_after, weights

FLAT = [100.0] * 20
CLIMB = [100.0, *range(100, 124)]
# Keeps the volatility target out of the way of the rule under test.
LOOSE = NO_CAPS | {"volatility_target": 1.0}
CORE = strategy("core", "conviction-core", "adopted")


def trades(account):
    return [(account.gauges.days.index(fill.day) - TODAY, round(fill.quantity, 3)) for fill in account.fills]


def test_a_stop_sells_at_a_marketable_limit_and_bars_the_symbol_for_a_week():
    account = Account(tape_after([100, 99, 97.5, 95.9, *[95.9] * 8]))
    plans = account.days(10, s=weights(A=0.05))
    assert [plan.targets[0].stop for plan in plans[1:3]] == pytest.approx([96, 96])
    assert orders_of(plans[3]) == [("sell", "A", 50, 91.11)]
    assert {plan.targets[0].bound for plan in plans[4:8]} == {"cool-off"}
    assert [day for day, _ in trades(account)] == [1, 4, 9]
    (warning,) = plans[8].wash_warnings
    assert (warning.shares, warning.disallowed) == pytest.approx((50, 205))


def test_the_trailing_stop_widens_with_profit_and_never_falls():
    account = Account(tape_after([*CLIMB[:10], 107, 106, 105]), adds=(), **LOOSE)
    stops = [plan.targets[0].stop for plan in account.days(12, s=weights(A=0.1))]
    # At $104 the profit is one unit and the distance 2.5 ATR. At $108 it is two units and 3 ATR.
    assert (stops[5], stops[9], stops[11]) == pytest.approx((99, 102, 102))


def test_adds_taper_to_half_again_and_raise_the_stop():
    account = Account(tape_after(CLIMB), trail_widening=5, widest_stop_atrs=20, **LOOSE)
    plans = account.days(24, s=weights(A=1))
    assert trades(account) == [(1, 250), (10, 75), (18, 50)]
    assert (plans[9].targets[0].stop, plans[17].targets[0].stop) == pytest.approx((100, 108))


def test_a_scale_out_sells_once_and_is_not_bought_back():
    account = Account(tape_after(CLIMB), scale_out=0.5, scale_out_at=1)
    account.days(24, s=weights(A=1))
    assert trades(account) == [(1, 100), (6, -50)]


def test_size_is_reviewed_weekly_and_only_outside_the_band():
    account = Account(tape_after(FLAT), kill_drawdown=1)
    account.days(1, s=weights(A=0.05))
    account.deposit(20_000)
    account.days(5, s=weights(A=0.05))  # 50 shares are within 20% of 60.
    account.deposit(20_000)
    account.days(6, s=weights(A=0.05))
    assert trades(account) == [(1, 50), (11, 20)]


def test_a_weekly_strategy_acts_on_its_decision_days_and_a_missing_signal_sells_nothing():
    account = Account(tape_after(FLAT), strategy(horizon="weekly"))
    account.days(1, s=weights(A=0.05))
    account.days(4, s=weights())
    account.days(2)
    account.days(2, s=weights())
    assert trades(account) == [(1, 50), (8, -50)]


@pytest.mark.parametrize(
    ("horizon", "last", "day", "expected"),
    [
        ("weekly", date(2024, 12, 30), date(2025, 1, 3), False),
        ("weekly", date(2025, 1, 17), date(2025, 1, 21), True),
        ("monthly", date(2024, 1, 2), date(2025, 1, 2), True),
        ("monthly", date(2025, 1, 2), date(2025, 1, 31), False),
        ("month-end", date(2024, 2, 29), date(2024, 3, 1), False),
        ("month-end", date(2024, 2, 29), date(2024, 3, 27), False),
        ("month-end", date(2024, 2, 29), date(2024, 3, 28), True),
        ("month-end", date(2024, 2, 29), date(2024, 4, 1), True),
        ("month-end", date(2024, 3, 28), date(2024, 3, 28), False),
        ("daily", date(2025, 1, 2), date(2025, 1, 2), False),
    ],
)
def test_periods_follow_the_calendar(horizon, last, day, expected):
    assert starts_period(horizon, last, day) == expected


def test_an_unfilled_order_is_repriced_the_next_day():
    tape = tape_after([100, 103, 103])
    tape.open[TODAY + 1], tape.low[TODAY + 1] = 102, 101
    plans = Account(tape, strategy(horizon="monthly")).days(2, s=weights(A=0.05))
    assert [orders_of(plan) for plan in plans] == [[("buy", "A", 50, 100)], [("buy", "A", 50, 103)]]


def test_an_adopted_satellite_has_a_stop_from_today_and_no_adds():
    account = Account(tape_after([*CLIMB[:14], *range(110, 100, -2)]), strategy(origin="adopted")).adopt(
        "s", "A", 40, cost=300
    )
    plans = account.days(18)
    assert plans[0].targets[0].stop == pytest.approx(96)
    assert trades(account) == [(18, -40)]


def overlaid(origin):
    mandates = (
        strategy(),
        strategy("o", "overlay", origin, horizon="monthly"),
        strategy("index", "index", "adopted"),
        CORE,
    )
    account = Account(tape_after(*[FLAT] * 4, apart=True), *mandates, benchmark="B")
    account.adopt("index", "B", 200).adopt("core", "C", 80)
    path = []
    for exposure in [1, 1, 0.5, 0.5, 0.5, 0.5, 1, 1, 0, 1, 1, 1, 1, 1, 1]:
        account.days(1, s=weights(A=1), o=weights(D=exposure))
        path.append(
            tuple(round(account.held(*key), 3) for key in [("s", "A"), ("index", "B"), ("core", "C"), ("o", "D")])
        )
    return path


def test_an_overlay_cuts_at_once_even_under_a_cap_and_returns_after_five_calm_days():
    full, half, none = (100, 200, 80, 100), (50, 100, 80, 50), (0, 0, 80, 0)
    assert overlaid("deployed") == [full] * 2 + [half] * 6 + [none] * 5 + [full] * 2


def test_heat_that_an_overlay_frees_is_not_spent_again():
    account = Account(tape_after(FLAT), strategy(), strategy("o", "overlay"), r_dollars=1e9, heat_cap=0.002)
    account.days(1, s=weights(A=1))
    account.days(12, s=weights(A=1), o=Signal({"A": 0.5}, decides=False))
    assert trades(account) == [(1, 50), (2, -25)]


def test_an_incubated_overlay_scales_only_itself():
    path = overlaid("incubated")
    assert {row[:3] for row in path} == {(100, 200, 80)}
    assert [row[3] for row in path] == [100] * 2 + [50] * 6 + [0] * 5 + [100] * 2


def test_a_retired_overlay_gives_the_exposure_back():
    account = Account(tape_after(FLAT), strategy("o", "overlay"), strategy("index", "index", "adopted")).adopt(
        "index", "A", 60
    )
    account.days(1, o=weights())
    account.book = changes.retire(account.book, "o")
    account.days(1)
    assert trades(account) == [(1, -60), (2, 60)]


def test_the_kill_switch_counts_the_starting_capital_and_spares_the_core():
    """The book loses 20% and then gains 12.5%."""
    mandates = strategy(origin="adopted"), strategy("t"), CORE
    account = Account(tape_after([100, 80, 90, 90, 90], [100] * 5), *mandates, cash=0, stop_atrs=20, heat_cap=1)
    account.adopt("s", "A", 300).adopt("core", "A", 700)
    calm, fall, rebound = account.days(1)[0], *account.days(2, t=weights(B=1))
    assert (calm.killed, fall.killed, rebound.killed, rebound.book.halted) == (False, True, False, True)
    assert (fall.limits[0].used, fall.limits[0].cap) == (20_000, 10_000)
    assert (orders_of(fall), orders_of(rebound)) == ([("sell", "A", 300, 76)], [])

    account.book = kill_switch.resume(account.book)
    assert account.book.peak == 300 * 80 + 700 * 90
    assert [order.symbol for order in account.plan(t=weights(B=1)).orders] == ["B"]


def test_a_missed_split_is_no_loss_no_stop_and_no_top_up():
    account = Account(tape_after([400, 400, 100, 100]), cash=4000, benchmark="A", **LOOSE)
    account.days(1, s=weights(A=1))
    account.plan(s=weights(A=1))
    settled = account.next_session(frozen={"A": "the broker missed a split"})
    plan = account.plan(s=weights(A=1))
    assert (settled.profits[0].pnl, plan.orders, plan.killed, account.book.equity) == (0, (), False, 4000)


def test_a_thesis_enters_adds_once_a_confirmation_and_exits_only_on_its_anchors():
    account = Account(tape_after(FLAT), strategy("t", "conviction-core"), name_cap_r=2.5)
    holds, days = weights(A=1), account.gauges.days
    account.days(2, t=holds)
    account.days(3, t=replace(holds, confirmed_on=days[TODAY + 2]))
    account.days(2, t=weights())
    capped = account.days(2, t=replace(holds, confirmed_on=days[TODAY + 7]))[0]
    account.days(3, t=replace(holds, exit=True))
    assert trades(account) == [(1, 50), (3, 50), (8, 25), (10, -125)]
    assert capped.targets[0].bound == "name"


def test_a_confirmation_waits_out_a_halt():
    account = Account(tape_after(FLAT), CORE).adopt("core", "A", 10)
    confirmed = Signal(confirmed_on=account.view.day)
    account.book = kill_switch.halt(account.book)
    account.days(2, core=confirmed)
    account.book = kill_switch.resume(account.book)
    account.days(2, core=confirmed)
    assert trades(account) == [(3, 50)]


def test_planning_a_day_again_counts_no_reading_or_confirmation_twice():
    account = Account(tape_after(FLAT, FLAT), CORE, strategy("o", "overlay")).adopt("core", "A", 10)
    signals = {"core": Signal(confirmed_on=account.view.day), "o": weights(B=0.5)}
    first, second = account.plan(**signals), account.plan(**signals)
    assert (second.book, second.orders) == (first.book, first.orders)
    assert len(first.orders) == 2


def test_the_owner_can_sell_the_core():
    account = Account(tape_after(FLAT), CORE).adopt("core", "A", 10)
    account.book = changes.retire(account.book, "core")
    account.days(2)
    assert (trades(account), account.book.holdings) == ([(1, -10)], ())
