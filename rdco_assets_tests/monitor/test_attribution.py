"""Every figure here is worked out by hand. Trades cost nothing."""

from datetime import date

import pytest

from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.settlement import CASH, Profit, settle
from rdco_assets.monitor.attribution import roll_up
from rdco_assets.monitor.performance import BenchmarkReturns, Performance
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import Book, Leg
from rdco_assets_tests.sizing.accounts import FREE, Account, strategy, tape_after

MONDAY, TUESDAY = date(2024, 1, 8), date(2024, 1, 9)
ALL_CASH = Book.open("test", TUESDAY, 1000)


def owner(*closes):
    """$1,000 of cash, and 10 A that cost $60 each, adopted at the first close."""
    own = strategy("own", "conviction-core", "adopted")
    return Account(tape_after(closes), own, cash=1000.0).adopt("own", "A", 10, cost=60)


def session(account, quantity=0, price=0):
    """Settles the next close, with a trade in A."""
    account.rule += 1
    account.view = account.gauges.view(account.rule)
    legs = (Leg(mandate="own", symbol="A", quantity=quantity, price=price),) * bool(quantity)
    reports = {"A": OrderReport("id", "done", abs(quantity), price)} if quantity else {}
    settled = settle(account.book.but(legs=legs), reports, account.view, FREE, simulated=False)
    account.book = settled.book
    account.profits += settled.profits
    account.fills += settled.fills


def performance(account):
    found = Performance.of(account.profits, account.fills, account.book)
    assert found.total.value == pytest.approx(account.book.equity)
    return found


def columns(account):
    row = performance(account).row("own")
    return row.pnl, row.realised, row.unrealised, row.value


def forget_transfer_prices(account):
    """As an earlier release stored the book."""
    [holding] = account.book.holdings
    lots = tuple(lot.but(transfer_price=None) for lot in holding.lots)
    account.book = account.book.but(holdings=(holding.but(lots=lots),))


@pytest.mark.parametrize("is_old", [False, True])
def test_adopted_shares_count_from_their_adoption_whether_they_are_sold_or_held(is_old):
    account = owner(100, 110, 120, 125, 125)
    if is_old:
        forget_transfer_prices(account)
    assert columns(account) == (0, 0, 0, 1000)
    session(account)
    assert columns(account) == (100, 0, 100, 1100)

    session(account, -4, 115)
    assert columns(account) == (180, 4 * 15, 6 * 20, 720)
    row = performance(account).row("own")
    assert (row.realised_over_cost, row.unrealised_over_cost) == (4 * 55, 6 * 60)
    assert row.time_weighted_return == pytest.approx(0.18)

    session(account, 2, 122)
    assert columns(account) == (216, 60, 6 * 25 + 2 * 3, 1000)
    session(account, -8, 124)
    assert columns(account) == (208, 208, 0, 0)


def test_each_adoption_keeps_its_own_price_through_a_split_and_storage():
    account = owner(100, 110, 120)
    session(account)
    account.adopt("own", "A", 5, cost=0.01)
    assert columns(account) == (100, 0, 100, 1650)
    session(account, -10, 120)
    account.book = Book.model_validate_json(changes.split(account.book, "A", 4).model_dump_json())
    assert columns(account) == (250, 10 * 20, 5 * 10, 600)


def test_shares_that_leave_unsold_keep_their_profit_and_have_no_value():
    account = owner(100, 110, 120)
    session(account)
    account.book = changes.release(account.book, "own")
    assert columns(account) == (100, 100, 0, 0)
    session(account)
    assert columns(account) == (100, 100, 0, 0)


@pytest.mark.parametrize(("found", "expected"), [(15, (100, 0, 100, 1650)), (4, (100, 60, 40, 440))])
def test_resolving_a_break_is_no_profit(found, expected):
    account = owner(100, 110)
    session(account)
    account.book = changes.restate_quantity(account.book, "A", found)
    assert columns(account) == expected


def test_transfers_move_equity_and_are_no_return():
    account = owner(100, 110, 99)
    session(account)
    account.deposit(900)
    session(account)
    account.adopt("own", "A", 10, cost=1)
    found = performance(account)
    assert [(close.equity, close.pnl, close.transfer) for close in found.closes] == [
        pytest.approx(close) for close in [(2000, 0, 0), (3000, 100, 900), (3880, -110, 990)]
    ]
    assert found.total.time_weighted_return == pytest.approx(2100 / 2000 * 2890 / 3000 - 1)
    assert (found.total.pnl, found.row(CASH).pnl, found.row(CASH).value) == (-10, 0, 1900)


def test_rounded_rows_and_columns_still_add_up():
    amounts = zip("abcd", [0.334, 0.333, 0.333, -2.0], strict=True)
    rows = roll_up([Profit(MONDAY, name, pnl, income=pnl + 0.004, fees=0.004) for name, pnl in amounts], [], ALL_CASH)
    assert [row.pnl for row in rows] == [0.34, 0.33, 0.33, -2.0, 0]
    assert all((row.realised, row.unrealised, round(row.income - row.fees, 2)) == (0, 0, row.pnl) for row in rows)


def test_a_change_of_capital_is_no_return():
    days = [Profit(MONDAY, "s", 100, capital=1000), Profit(TUESDAY, "s", -250, capital=5000)]
    row, _ = roll_up(days, [], ALL_CASH.but(mandates=(strategy(capital=4750),)))
    assert (row.pnl, row.capital, row.return_on_capital) == (-150, 4750, pytest.approx(1.1 * 0.95 - 1))


def test_the_benchmark_is_taken_over_each_mandates_own_sessions():
    days = [Profit(MONDAY, "early", 0), Profit(TUESDAY, "early", 0), Profit(TUESDAY, "late", 0)]
    found = BenchmarkReturns.over(days, {date(2024, 1, 5): 9.0, MONDAY: 0.1, TUESDAY: -0.2})
    assert found == BenchmarkReturns(-0.2, -0.12, {"early": -0.12, "late": -0.2})
