"""Lots, wash sales and qualified dividends: published examples, edge cases, and the slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.engine.tax_calendar import tax_calendar_of
from rdco_assets.engine.wash_sales import EXACT_PIECES, LONG, OPEN_LONG, OPEN_SHORT, QUALIFIED, SHORT, yearly_gains
from rdco_assets_tests.engine import tax_twin
from rdco_assets_tests.engine.markets import random_tape, tape_of

DAYS = np.arange("2023-01-01", "2028-01-01", dtype="datetime64[D]")
YEARS = range(2023, 2028)


def books(trades, dividends=(), last_price=0.0):
    """A tape of every day, and the journal of `trades`: day, signed shares, price, and perhaps a fee."""
    tape = replace(tape_of(np.full(len(DAYS), last_price)), dates=DAYS)
    for day, amount in dividends:
        tape.dividend[np.datetime64(day) == DAYS] = amount
    rows = [(DAYS.searchsorted(np.datetime64(day)), 0, *(*rest, 0)[:3]) for day, *rest in trades]
    return tape, np.array(rows, dtype=float).reshape(-1, 5)


def gains(*trades, **market):
    """By year. Whatever is left is sold for `last_price` at the end of 2027. The twin must find the same."""
    tape, journal = books(trades, **market)
    found = yearly_gains(journal, tax_calendar_of(tape))
    np.testing.assert_allclose(found, tax_twin.yearly_gains(tape, journal), rtol=0, atol=1e-7)
    return dict(zip(YEARS, found, strict=True))


def realised(*trades, **market):
    """Short-term and long-term, to the cent, for the years that have either."""
    rounded = {year: tuple(row[[SHORT, LONG]].round(2)) for year, row in gains(*trades, **market).items()}
    return {year: pair for year, pair in rounded.items() if any(pair)}


def bases(trades, *lots):
    """The basis of each successive number of shares left by `trades`: what is lost by giving them away in 2026."""
    lost = [-gains(*trades, ("2026-06-01", -shares, 0))[2026][[SHORT, LONG]].sum() for shares in np.cumsum(lots)]
    return np.diff(lost, prepend=0).round(2).tolist()


def test_a_loss_joins_the_basis_of_its_replacement():
    trades = [("2024-01-10", 100, 10), ("2024-06-03", -100, 7.5), ("2024-06-20", 100, 8)]
    assert 2024 not in realised(*trades)
    assert bases(trades, 100) == [1050]


def test_purchases_before_the_sale_replace_part_of_it_across_a_year_end():
    trades = [("2024-09-20", 100, 50), ("2024-12-13", 50, 55), ("2024-12-20", 25, 45), ("2025-01-03", -100, 40)]
    assert realised(*trades)[2025] == (-250, 0)
    assert bases(trades, 50, 25) == [3250, 1375]


def test_the_earliest_purchases_are_the_replacements():
    trades = [("2024-09-16", 100, 50), ("2025-01-29", -100, 40), *[(f"2025-02-0{day}", 50, 40) for day in (3, 4, 5, 6)]]
    assert 2025 not in realised(*trades)
    assert bases(trades, 50, 50, 50, 50) == [2500, 2500, 2000, 2000]


def test_gains_in_the_same_sale_do_not_shrink_a_disallowed_loss():
    old = [("2023-02-01", 100, 158), ("2023-04-03", 100, 100), ("2023-06-01", 100, 95)]
    trades = [*old, ("2024-12-27", -300, 125), ("2025-01-10", 250, 125)]
    assert realised(*trades)[2024] == (0, 5500)
    assert bases(trades, 250) == [250 * 125 + 3300]


def test_a_loss_is_not_disallowed_twice():
    trades = [("2024-01-10", 100, 100), ("2024-06-03", -100, 75), ("2024-06-10", 60, 75), ("2024-06-17", 60, 75)]
    assert 2024 not in realised(*trades)
    assert bases(trades, 60, 60) == [60 * 75 + 1500, 60 * 75 + 1000]


def test_a_replacement_share_absorbs_only_the_earliest_loss():
    trades = [("2024-01-10", 200, 100), ("2024-06-03", -100, 90), ("2024-06-04", -100, 70), ("2024-06-10", 100, 80)]
    assert realised(*trades)[2024] == (-3000, 0)
    assert bases(trades, 100) == [9000]


def test_the_rest_of_the_same_purchase_is_no_replacement():
    assert realised(("2024-06-03", 100, 10), ("2024-06-10", -40, 8))[2024] == (-80, 0)


def test_shares_sold_together_do_not_replace_each_other():
    trades = [("2024-01-10", 100, 10), ("2024-06-03", 100, 9), ("2024-06-10", -170, 8)]
    # The 30 shares that remain replace 30 of the first lot, and none of their own.
    assert realised(*trades)[2024] == (-70 * 2 - 70 * 1, 0)
    assert bases(trades, 30) == [30 * 9 + 30 * 2]


@pytest.mark.parametrize(("days", "allowed"), [(-31, -200), (-30, 0), (30, 0), (31, -200)])
def test_the_wash_window_is_thirty_days_each_way(days, allowed):
    sale = np.datetime64("2024-12-20")
    trades = sorted(
        [(sale - np.timedelta64(200, "D"), 100, 10), (sale, -100, 8), (sale + np.timedelta64(days, "D"), 100, 8)]
    )
    assert gains(*trades)[2024][SHORT] == allowed


@pytest.mark.parametrize(("sold", "expected"), [("2024-01-30", (500, 0)), ("2024-01-31", (0, 500))])
def test_holding_time_is_carried_without_the_gap(sold, expected):
    # The anniversary of January 10 moves by the 20 days out of the market.
    trades = [("2023-01-10", 100, 10), ("2023-11-01", -100, 8), ("2023-11-21", 100, 8), (sold, -100, 15)]
    assert realised(*trades) == {2024: expected}


@pytest.mark.parametrize(
    ("bought", "sold", "term"),
    [
        ("2024-01-31", "2025-01-29", SHORT),
        ("2024-01-31", "2025-01-31", SHORT),
        ("2024-01-31", "2025-02-01", LONG),
        ("2024-01-31", "2025-02-06", LONG),
        ("2023-02-28", "2024-02-29", SHORT),
        ("2023-02-28", "2024-03-01", LONG),
        ("2023-02-27", "2024-02-28", LONG),
        ("2024-02-29", "2025-02-28", SHORT),
        ("2024-02-29", "2025-03-01", LONG),
        ("2023-03-01", "2024-03-01", SHORT),
    ],
)
def test_the_calendar_decides_the_term(bought, sold, term):
    assert gains((bought, 1, 10), (sold, -1, 11))[int(sold[:4])][term] == 1


@pytest.mark.parametrize(
    ("bought", "sold", "qualified"),
    [
        ("2025-07-08", "2025-08-11", 0),
        ("2025-07-15", "2025-09-16", 500),
        ("2025-07-15", "2025-09-14", 500),
        ("2025-07-15", "2025-09-13", 0),
        ("2025-07-16", "2026-07-16", 0),
        ("2024-01-10", "2025-07-16", 500),
        ("2024-01-10", "2025-07-15", 0),
        ("2024-01-10", "2027-01-11", 500),
    ],
)
def test_a_dividend_qualifies_after_sixty_one_days(bought, sold, qualified):
    found = gains((bought, 5000, 10), (sold, -5000, 10), dividends=[("2025-07-16", 0.1)])
    assert [row[QUALIFIED] for row in found.values()] == pytest.approx([0, 0, qualified, 0, 0])


def test_the_oldest_shares_are_sold_first_and_the_rest_at_the_end():
    trades = [("2023-01-10", 10, 10), ("2024-01-10", 10, 20), ("2024-06-03", -15, 30)]
    assert realised(*trades, last_price=50) == {2024: (50, 200), 2027: (0, 150)}


def test_fees_raise_the_basis_and_lower_the_proceeds():
    assert realised(("2024-01-10", 100, 10, 4), ("2024-06-03", -50, 12, 3))[2024] == (100 - 2 - 3, 0)


def test_a_loss_that_waits_for_its_replacement_is_open_at_the_year_end():
    found = gains(("2024-06-03", 100, 10), ("2024-12-20", -100, 8), ("2025-01-10", 100, 8), last_price=11)
    assert found[2024].tolist() == [0, 0, -200, 0, 0]
    assert found[2025][[OPEN_SHORT, OPEN_LONG]].tolist() == [0, 100]


def random_journal(seed, tape, fills):
    """Buys, partial sales and exits of any symbol, some days apart and some months."""
    rng = np.random.default_rng([seed, 2])
    held, rows = np.zeros(len(tape.symbols)), []
    for bar, column in np.argwhere(~np.isnan(tape.close)):
        if rng.random() < fills / tape.close.size * (1.9 if bar // 80 % 2 else 0.1):
            sale = held[column] > 0 and rng.random() < 0.45
            shares = -held[column] * rng.choice([1, rng.random(), rng.random() / 4]) if sale else rng.uniform(1, 100)
            held[column] += shares
            rows.append((bar, column, shares, tape.close[bar, column], rng.uniform(0, 0.01) * abs(shares)))
    return np.array(rows)


def total_gain(tape, journal):
    held = np.bincount(journal[:, 1].astype(int), journal[:, 2], len(tape.symbols))
    last = [prices[~np.isnan(prices)][-1] for prices in tape.close.T]
    return held @ last - journal[:, 2] @ journal[:, 3] - journal[:, 4].sum()


@pytest.mark.parametrize("seed", range(20))
def test_random_trades_match_the_twin(seed):
    tape = random_tape(seed, bars=900)
    journal = random_journal(seed, tape, fills=400)
    expected = tax_twin.yearly_gains(tape, journal)
    assert expected.any(axis=0).all()
    np.testing.assert_allclose(yearly_gains(journal, tax_calendar_of(tape)), expected, rtol=0, atol=1e-7)


GAPS = st.sampled_from([0, 1, 2, 14, 15, 29, 30, 31, 60, 61, 120, 335, 365, 366])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.tuples(GAPS, st.integers(-8, 8), st.integers(1, 6)), max_size=EXACT_PIECES))
def test_any_trades_match_the_twin_and_conserve_their_gain(steps):
    bar, held, trades = 340, 0, []
    for gap, shares, price in steps:
        bar, shares = min(bar + gap, len(DAYS) - 1), max(shares, -held)
        if shares:
            trades.append((DAYS[bar], shares, price))
            held += shares
    found = gains(*trades, dividends=[(day, 0.25) for day in DAYS[::45]], last_price=3)
    profit = 3 * held - sum(shares * price for _, shares, price in trades)
    assert sum(row[SHORT] + row[LONG] for row in found.values()) == pytest.approx(profit)


@pytest.mark.parametrize("seed", range(5))
def test_heavy_trading_conserves_the_gain_at_every_year_end(seed):
    tape = random_tape(seed, bars=900)
    journal = random_journal(seed, tape, fills=4000)
    calendar = tax_calendar_of(tape)
    found = yearly_gains(journal, calendar)
    to_date = found[:, [SHORT, LONG]].sum(axis=1).cumsum() + found[:, [OPEN_SHORT, OPEN_LONG]].sum(axis=1)
    expected = []
    for end in calendar.year_ends:
        marks = np.vstack([np.zeros(len(tape.symbols)), tape.close[: end + 1]])
        expected.append(total_gain(replace(tape, close=marks), journal[journal[:, 0] <= end]))
    np.testing.assert_allclose(to_date, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("singles", "rebought", "kept"), [(EXACT_PIECES, 100, 1), (EXACT_PIECES + 1, 100, 1.5), (EXACT_PIECES + 1, 20, 1)]
)
def test_a_crowded_lot_pools_its_small_pieces(singles, rebought, kept):
    # Single shares lose a dollar less each, down to $1. One purchase replaces them all, and keeps the last piece.
    trades = [(DAYS[lot], 1, 10 + singles - lot) for lot in range(singles)]
    trades += [("2023-06-01", -singles, 10), ("2023-06-02", rebought, 10), ("2024-06-03", 1 - singles, 10)]
    tape, journal = books(trades, last_price=10)
    assert yearly_gains(journal, tax_calendar_of(tape))[-1, LONG] == pytest.approx(-kept)
