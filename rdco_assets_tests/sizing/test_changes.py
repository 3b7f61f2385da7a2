from datetime import date

import pytest

from rdco_assets.core.errors import RefusedError
from rdco_assets.sizing import changes, kill_switch
from rdco_assets.sizing.book import Book, Lot, apportion
from rdco_assets_tests.sizing.accounts import Account, strategy, tape_after, weights

# A stored book. Every later version must still read it.
STORED = """{"id": "simulator", "settled_on": "2024-03-01", "cash": 5000.0, "peak": 10000.0, "halted": false,
"planned_on": "2024-03-01",
"mandates": [
 {"id": "s", "sleeve": "satellite", "origin": "deployed", "horizon": "weekly", "retired": false, "kelly": null,
  "decided_on": "2024-02-26", "confirmed_on": null, "readings": [], "exposure": 1.0},
 {"id": "own", "sleeve": "conviction-core", "origin": "adopted"}],
"holdings": [
 {"mandate": "s", "symbol": "A", "lots": [{"bought_on": "2024-02-27", "quantity": 4.0, "price": 380.0}], "mark": 400.0,
  "weight": 0.5, "adopted": 0.0, "stopped_on": null, "goal": 5.0, "cause": "entry", "bound": "risk",
  "stop": {"price": 360.0, "entry": 380.0, "risk": 20.0, "high": 400.0, "adds": 0, "scaled_out": false}},
 {"mandate": "own", "symbol": "A", "lots": [{"bought_on": "2020-01-02", "quantity": 6.0, "price": 100.0}],
  "mark": 400.0, "adopted": 6.0}],
"legs": [{"mandate": "s", "symbol": "A", "quantity": 1.0, "price": 400.0}],
"losses": [{"symbol": "A", "sold_on": "2024-02-15", "quantity": 2.0, "loss": 30.0}]}"""
WORKING = Book.model_validate_json(STORED)
BOOK = WORKING.but(legs=())
LOT = Lot(bought_on=date(2019, 5, 1), quantity=30, price=20)


def test_a_stored_book_is_read():
    assert (WORKING.equity, WORKING.positions) == (9000, {"A": 10})
    assert Book.model_validate_json(WORKING.model_dump_json()) == WORKING


def test_a_split_changes_no_value():
    book = changes.split(WORKING, "A", 4)
    held = book.holdings[0]
    assert (book.equity, book.peak, book.positions) == (9000, 10_000, {"A": 40})
    assert (held.lots[0].price, held.stop.price, held.stop.risk, held.goal) == (95, 90, 5, 20)
    assert (book.legs[0].quantity, book.legs[0].price, book.losses[0].quantity, book.holdings[1].adopted) == (
        4,
        100,
        8,
        24,
    )


def test_a_reverse_split_leaves_the_brokers_count():
    assert changes.split(BOOK, "A", 1 / 3).positions == {"A": 3.333333333}


@pytest.mark.parametrize(
    ("change", "equity", "positions"),
    [
        (lambda book: changes.adopt(book, "own", "B", [LOT], 300), 18_000, {"A": 10, "B": 30}),
        (lambda book: changes.restate_quantity(book, "A", 5), 7000, {"A": 5}),
        (lambda book: changes.restate_quantity(book, "A", 0), 5000, {}),
        (lambda book: changes.restate_cash(book, 500), 4500, {"A": 10}),
        (lambda book: changes.release(book, "own"), 6600, {"A": 4}),
    ],
)
def test_a_transfer_keeps_the_drawdown(change, equity, positions):
    book = change(BOOK)
    assert (book.equity, book.positions) == (equity, positions)
    assert book.equity / book.peak == pytest.approx(0.9)


def test_adopted_and_restated_shares_bring_no_profit():
    account = Account(tape_after([100, 100, 100]), strategy("own", "index", "adopted")).adopt("own", "A", 30, cost=20)
    account.days(1)
    account.book = changes.restate_quantity(account.book, "A", 12)
    account.days(1)
    assert ({profit.pnl for profit in account.profits}, account.fills) == ({0}, [])


def test_released_shares_are_never_traded():
    account = Account(tape_after([100, 100, 50, 50]))
    account.days(1, s=weights(A=1))
    account.book = changes.release(account.book, "s")
    assert not any(plan.orders or plan.killed for plan in account.days(2, s=weights(A=1)))


def test_appointing_again_keeps_the_state_unless_retired():
    again = changes.add_mandate(changes.set_kelly(BOOK, "s", 2.0), strategy(origin="incubated")).mandate("s")
    assert (again.origin, again.kelly, again.decided_on) == ("incubated", 2.0, date(2024, 2, 26))
    assert changes.add_mandate(changes.release(BOOK, "s"), strategy()).mandate("s") == strategy()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: changes.retire(BOOK, "owm"), "Did you mean own"),
        (lambda: kill_switch.resume(BOOK), "not halted"),
        (lambda: changes.release(WORKING, "s"), "not settled"),
        (lambda: changes.restate_quantity(WORKING, "A", 3), "not settled"),
        (lambda: changes.restate_quantity(BOOK, "B", 3), "rdco adopt"),
        (lambda: changes.restate_quantity(BOOK, "A", -1), "zero or more"),
        (lambda: changes.restate_cash(BOOK, float("nan")), "a number"),
        (lambda: changes.split(BOOK, "A", 0), "positive"),
        (lambda: changes.adopt(BOOK, "own", "B", [LOT], float("nan")), "positive"),
        (lambda: changes.adopt(BOOK, "own", "B", [], 10), "no lots"),
        (lambda: changes.adopt(changes.retire(BOOK, "own"), "own", "B", [LOT], 10), "retired"),
        (lambda: changes.add_mandate(BOOK, strategy("own")), "conviction-core sleeve"),
        (lambda: changes.add_mandate(changes.retire(BOOK, "s"), strategy()), "still being sold"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(RefusedError, match=message):
        change()


def test_apportioned_shares_add_up():
    assert sorted(apportion(1, [1, 0, 1, 1])) == [0, 0.333333333, 0.333333333, 0.333333334]
