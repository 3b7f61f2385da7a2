"""What must hold on any day, with every kind of mandate in one book, awkward prices and partial fills."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.engine.schedule import schedule_of
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.planner import plan_day
from rdco_assets.monitor.attribution import roll_up
from rdco_assets.sizing import kill_switch
from rdco_assets.sizing.book import Book
from rdco_assets.sizing.signal import Signal
from rdco_assets_tests.engine.markets import random_tape, random_weights
from rdco_assets_tests.sizing.accounts import Account, strategy

FIRST, LAST, BARS = 40, 125, 140
SLACK = 1e-4

random_days = settings(max_examples=8, deadline=None, derandomize=True, database=None)
worlds = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 10_000),
        "cash": st.sampled_from([3000.0, 100_000.0, 2e6]),
        "kelly": st.floats(0, 3),
        "offset": st.sampled_from([0, 150, -30]),
        "heat_cap": st.sampled_from([0.02, 0.08]),
        "kill_drawdown": st.sampled_from([0.01, 0.1]),
        "cluster_correlation": st.sampled_from([0.02, 0.5]),
        "scale_out": st.sampled_from([0, 0.3]),
    }
)


def trade(seed, cash, kelly, offset, **sizing):
    """Yields the account, the book before each plan, the signals and the plan."""
    random, tape = np.random.default_rng(seed), random_tape(seed, bars=BARS)
    mandates = [
        strategy("daily", kelly=kelly),
        strategy("weekly", horizon="weekly"),
        strategy("overlay", "overlay"),
        strategy("thesis", "conviction-core"),
        strategy("core", "conviction-core", "adopted"),
        strategy("index", "index", "adopted"),
        strategy("punt", origin="adopted"),
    ]
    engine = EngineSettings(limit_offset_bps=offset, delisting_haircut=0.3)
    account = Account(tape, *mandates, cash=cash, engine=engine, benchmark="S0", bar=FIRST, add_every=0.5, **sizing)
    for mandate, symbol in [("core", "S6"), ("index", "S0"), ("index", "S7"), ("punt", "S6")]:
        account.adopt(mandate, symbol, round(random.uniform(500, 9000) / account.view.quote(symbol).price, 3))
    account.opening_equity = account.book.equity
    tables = {m.id: random_weights(seed + n, tape.close.shape) for n, m in enumerate(mandates[:4])}
    tables["thesis"][:, :6] = 0

    for bar in range(FIRST, LAST):
        confirmed_on = account.gauges.days[bar - bar % 20]
        signals = {
            id: Signal(dict(zip(tape.symbols, table[bar], strict=True)), confirmed_on=confirmed_on)
            for id, table in tables.items()
            if random.random() < 0.95
        }
        if account.book.halted and random.random() < 0.2:
            account.book = kill_switch.resume(account.book)
        before, plan = account.book, plan_day(account.book, account.view, signals, account.settings, engine)
        yield account, before, signals, plan

        account.book = plan.book
        for order in plan.orders:
            part = replace(order, quantity=round(order.quantity * random.choice([1, 1, 0.37]), 9) or order.quantity)
            report = account.broker.send(part)
            assert report.state == "open" or (part != order and report.detail == "the order is too small")
        ended = {
            s for s, last in zip(tape.symbols, schedule_of(tape).last_bars, strict=True) if last < min(bar + 1, 110)
        }
        account.next_session(barred={"S8"} if bar % 30 < 10 else (), delisted=ended)


@random_days
@given(worlds)
def test_no_order_takes_a_position_past_a_cap_or_quarter_kelly(world):
    for account, before, _, plan in trade(**world):
        view, held = account.view, before.positions
        buys = {order.symbol: order for order in plan.orders if order.side == "buy"}
        equity = before.equity
        after = {s: (held.get(s, 0) + order.quantity) * order.limit for s, order in buys.items()}
        after = {s: quantity * view.quote(s).price for s, quantity in held.items()} | after
        assert len({order.symbol for order in plan.orders}) == len(plan.orders)
        assert not any(view.obstacle(order.symbol) for order in plan.orders)
        assert all(after[symbol] <= 10_000 + SLACK for symbol in buys if symbol != "S0")
        for cluster in plan.clusters:
            assert not buys.keys() & cluster or sum(after.get(symbol, 0) for symbol in cluster) <= 20_000 + SLACK
        if buys:
            assert not plan.book.halted
            assert not buys.keys() & view.barred
            assert sum(order.quantity * order.limit for order in buys.values()) * 1.0005 <= before.cash + SLACK
            heat = 0
            for target in plan.targets:
                risk = 2 * view.quote(target.symbol).atr if target.stop is None else max(target.price - target.stop, 0)
                heat += max(target.held, target.wanted) * np.nan_to_num(risk)
            assert heat <= world["heat_cap"] * equity + SLACK
        for target, holding in zip(plan.targets, plan.book.holdings, strict=True):
            assert target.why
            if target.mandate == "daily" and target.wanted > target.held:
                assert target.wanted * target.price <= 0.25 * world["kelly"] * holding.weight * equity + SLACK


@random_days
@given(worlds)
def test_neither_the_overlay_nor_any_price_path_reduces_the_core(world):
    most = {}
    for _, _, _, plan in trade(**world):
        now = {(t.mandate, t.symbol): t for t in plan.targets if t.sleeve == "conviction-core"}
        assert all(now[key].held >= held for key, held in most.items())
        assert all(target.wanted >= target.held for target in now.values())
        most = {key: target.held for key, target in now.items() if target.held}
    assert ("core", "S6") in most


@random_days
@given(worlds)
def test_profits_add_up_to_the_brokers_to_the_cent(world):
    for account, before, _, _ in trade(**world):
        at_broker = account.broker.account()
        equity = at_broker.cash + sum(held * account.view.quote(s).price for s, held in at_broker.positions.items())
        assert before.positions == at_broker.positions
        assert before.cash == pytest.approx(at_broker.cash, abs=1e-6)
        assert at_broker.cash > -1e-3
        assert sum(profit.pnl for profit in account.profits) == pytest.approx(equity - account.opening_equity, abs=1e-5)
    rows = roll_up(account.profits, account.fills, account.book)
    assert round(sum(row.pnl for row in rows), 2) == round(account.book.equity - account.opening_equity, 2)
    assert round(sum(row.value for row in rows), 2) == round(account.book.equity, 2)
    for row in rows:
        assert round(row.realised + row.unrealised + row.income - row.fees, 2) == row.pnl
        # Each lot was adopted at its cost, so the two bases agree.
        assert (row.realised, row.unrealised) == pytest.approx(
            (row.realised_over_cost, row.unrealised_over_cost), abs=0.011
        )


@settings(random_days, max_examples=2)
@given(worlds)
def test_a_stored_book_plans_the_same(world):
    for account, before, signals, plan in trade(**world):
        stored = Book.model_validate_json(before.model_dump_json())
        assert plan_day(stored, account.view, signals, account.settings, account.engine).book == plan.book
