import math
from dataclasses import fields
from datetime import date
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rdco_assets.execution.orders import Order, OrderError, decimal_text, is_placeable, rounded_quantity

DAY = date(2024, 3, 1)
quick = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.mark.parametrize(
    ("limit", "buy", "sell"),
    [
        (106.215, 106.21, 106.22),
        (0.60135, 0.6013, 0.6014),
        (0.1 + 0.2, 0.3, 0.3),
        (1.15, 1.15, 1.15),
        (4.35 * 100, 435, 435),
        (0.99995, 0.9999, 1),
        (1.0001, 1, 1.01),
        (np.float64(20.005), 20, 20.01),
    ],
)
def test_a_limit_is_rounded_to_a_tick_and_never_against_the_owner(limit, buy, sell):
    assert Order.of("b", DAY, "MU", "buy", 10, limit).limit == buy
    assert Order.of("b", DAY, "MU", "sell", 10, limit).limit == sell


def test_a_quantity_is_rounded_down_and_written_without_an_exponent():
    assert Order.of("b", DAY, "MU", "buy", 2 / 3, 10).quantity == 0.666666666
    assert [decimal_text(number) for number in (1e-05, 250.0, 1e-9)] == ["0.00001", "250", "0.000000001"]


@quick
@given(st.lists(st.integers(1, 10**13), min_size=1, max_size=8))
def test_a_position_built_from_fills_is_sold_exactly(billionths):
    held = sum(billionth / 1e9 for billionth in billionths)
    assert Fraction(decimal_text(rounded_quantity(held))) == Fraction(sum(billionths), 10**9)


def test_only_a_purchase_must_be_worth_a_dollar():
    assert is_placeable("buy", 0.01, 100)
    assert not is_placeable("buy", 0.009999999, 100)
    assert not is_placeable("buy", 0.3333, 3.009)
    assert is_placeable("sell", 1e-9, 100)
    assert not is_placeable("sell", 1e-10, 100)


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, 1e300, None])
def test_an_order_without_a_quantity_or_a_limit_cannot_be_built(bad):
    for quantity, limit in [(bad, 10), (10, bad)]:
        with pytest.raises(OrderError):
            Order.of("b", DAY, "MU", "sell", quantity, limit)
        with pytest.raises(OrderError):
            Order("id", DAY, "MU", "sell", quantity, limit)


def test_an_order_has_no_way_to_ask_for_the_market_or_the_auction():
    terms = {field.name for field in fields(Order)} - {"client_id", "decided_on", "contingent"}
    assert terms == {"symbol", "side", "quantity", "limit"}
    with pytest.raises(OrderError):
        Order.of("b", DAY, "MU", "short", 1, 10)


def test_client_ids_are_short_and_differ_by_book_day_and_symbol_only():
    books = ["0123456789ab", "a", "a-20240301-B", "x" * 60, "x" * 61]
    symbols = ["C", "B-20240301-C", "BRK.B", "BRK-B", "BRK B", "^VIX", "É", "S" * 31 + "A", "S" * 31 + "B"]
    keys = [(book, day, symbol) for book in books for day in (DAY, date(2024, 3, 4)) for symbol in symbols]
    ids = [Order.of(*key, "buy", 1, 10).client_id for key in keys]
    assert len(set(ids)) == len(keys)
    assert all(len(order_id) <= 48 and order_id.isascii() and " " not in order_id for order_id in ids)
    assert ids == [Order.of(*key, "sell", 2, 11).client_id for key in keys]
    assert ids[0] == "rdco-0123456789ab-20240301-C"
