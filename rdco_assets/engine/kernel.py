"""The compiled loop over bars. Importing it loads Numba, and vectorbt too unless the machine code is cached."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numba.np.numpy_support import carray
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.engine import fills
from rdco_assets.engine.compilation import borrowed, compiled, fused, inlined, input_array, stack_slot, tuple_of
from rdco_assets.engine.fills import BUY, SELL

# A trade worth no more than this share of equity is not made, unless it closes a holding.
DUST = 1e-6

limit_price = inlined(fills.limit_price)
fill_price = inlined(fills.fill_price)


def _execute(cash: float, held: float, quantity: float, price: float, cost: float) -> tuple[float, float, float]:
    """Trades a signed quantity. Returns the cash and the shares after it, and the fee.

    vectorbt declines an order that it rounds to nothing, and the fee is then NaN.
    """
    raise TypeError("Only compiled code can call this.")


@overload(_execute, jit_options={"forceinline": True})
def _execute_in_vectorbt(cash, held, quantity, price, cost):  # type: ignore[no-untyped-def]
    """Implement `_execute` with vectorbt. This runs only when Numba compiles, so a cached loop skips the import."""
    from vectorbt.portfolio import nb
    from vectorbt.portfolio.enums import Direction, ExecuteOrderState

    buy, sell, long_only = borrowed(nb.buy_nb), borrowed(nb.sell_nb), Direction.LongOnly

    def execute(cash, held, quantity, price, cost):  # type: ignore[no-untyped-def]
        before = ExecuteOrderState(cash, held, 0.0, cash)
        if quantity > 0.0:
            after, order = buy(before, quantity, price, long_only, cost)
        else:
            after, order = sell(before, -quantity, price, long_only, cost)
        return after.cash, after.position, order.fees

    return execute


@fused
def _record(journal: Floats, row: int, bar: np.uint64, symbol: int, quantity: float, price: float, fee: float) -> int:
    """Write a fill to the journal if it has room, and return the new count of fills. A declined order is skipped."""
    if math.isnan(fee):
        return row
    if row < len(journal):
        journal[row, 0] = bar
        journal[row, 1] = symbol
        journal[row, 2] = quantity
        journal[row, 3] = price
        journal[row, 4] = fee
    return row + 1


@inlined
def _target(weight: float) -> float:
    return weight if weight > 0.0 else 0.0


@inlined
def _is_off(goal: float, value: float, band: float) -> bool:
    """Whether a holding's value is outside the band around its goal. An entry or an exit always is."""
    return abs(goal - value) > band * goal


@inlined
def _state(first: Any, symbols: int, lone: bool) -> Any:
    """An array with an entry for each symbol."""
    return carray(stack_slot(first), 1) if lone else np.full(symbols, first)


@fused
def _run_account(
    lone: bool,
    open_: Floats,
    high: Floats,
    low: Floats,
    close: Floats,
    dividend: Floats,
    cash_rate: Floats,
    last_bars: NDArray[np.int64],
    buyable: NDArray[np.bool_],
    tradable: NDArray[np.bool_],
    decision_days: NDArray[np.bool_],
    weights: Floats,
    start: int,
    cash: float,
    cost: float,
    offset: float,
    band: float,
    haircut: float,
    returns: Floats,
    income: Floats,
    journal: Floats,
) -> tuple[int, float, float]:
    """Runs one account from `cash` at the close of bar `start - 1`. Nothing here checks an index.

    Writes each later bar's net return and its interest plus dividends to `returns` and `income`, and as many fills as
    fit to `journal`: bar, symbol, signed shares, price, fee. Returns the number of fills, and the sums over bars of
    traded value and of invested value, each as a share of equity.
    """
    bars, symbols = len(close), 1 if lone else close.shape[1]
    shares = _state(0.0, symbols, lone)
    marks = _state(0.0, symbols, lone)  # The last close; zero before the first.
    targets = _state(0.0, symbols, lone)
    wanted = _state(False, symbols, lone)
    buyers = _state(0, symbols, lone)  # The day's fillable buys wait in these three for the sells.
    buy_quantities = _state(0.0, symbols, lone)
    buy_prices = _state(0.0, symbols, lone)

    for symbol in range(symbols):
        for earlier in range(start - 1, -1, -1):
            if not math.isnan(close[earlier, symbol]):
                marks[symbol] = close[earlier, symbol]
                break

    equity = cash
    fill_count = 0
    turnover = exposure = 0.0
    scored = 0
    while scored < bars - start:
        # Unsigned indices spare Numba's test for a negative one at every use.
        row, bar, before = np.uint64(scored), np.uint64(start + scored), np.uint64(start + scored - 1)
        # Until the bar is marked, `equity` and `marks` are those of the previous close, where orders are decided.
        deciding = scored == 0 or decision_days[before]
        dust = DUST * equity
        earned = cash * cash_rate[bar]
        traded = needed = 0.0
        buys = 0
        sell_unfilled = False

        for symbol in range(symbols):
            held, mark = shares[symbol], marks[symbol]
            if deciding:
                targets[symbol] = _target(weights[before, symbol])
                wanted[symbol] = _is_off(targets[symbol] * equity, held * mark, band)
            if held > 0.0:
                earned += held * dividend[bar, symbol]

            if start + scored > last_bars[symbol]:
                if held == 0.0:
                    continue
                quantity, price = -held, mark * (1.0 - haircut)
            elif wanted[symbol] and mark > 0.0:
                gap = targets[symbol] * equity - held * mark
                if targets[symbol] == 0.0:
                    quantity = -held
                elif abs(gap) > dust:
                    quantity = gap / mark
                else:
                    wanted[symbol] = False
                    continue
                side = BUY if quantity > 0.0 else SELL
                if side == BUY and not buyable[bar, symbol]:
                    wanted[symbol] = False
                    continue
                limit = limit_price(side, mark, offset)
                price = fill_price(
                    side, limit, open_[bar, symbol], high[bar, symbol], low[bar, symbol], close[bar, symbol]
                )
                if math.isnan(price) or not tradable[bar, symbol]:
                    sell_unfilled |= side == SELL
                    continue
                if side == BUY:
                    buyers[buys], buy_quantities[buys], buy_prices[buys] = symbol, quantity, price
                    buys += 1
                    needed += quantity * price * (1.0 + cost)
                    continue
            else:
                continue

            wanted[symbol] = False
            cash, shares[symbol], fee = _execute(cash, held, quantity, price, cost)
            fill_count = _record(journal, fill_count, bar, symbol, quantity, price, fee)
            traded -= quantity * price

        cash += earned
        funded = cash / needed if needed > cash else 1.0
        for buy in range(buys):
            symbol, price = buyers[buy], buy_prices[buy]
            quantity = funded * buy_quantities[buy]
            wanted[symbol] = sell_unfilled and (buy_quantities[buy] - quantity) * price > dust
            if quantity * price > dust:
                cash, shares[symbol], fee = _execute(cash, shares[symbol], quantity, price, cost)
                fill_count = _record(journal, fill_count, bar, symbol, quantity, price, fee)
                traded += quantity * price

        invested = 0.0
        for symbol in range(symbols):
            if not math.isnan(close[bar, symbol]):
                marks[symbol] = close[bar, symbol]
            invested += shares[symbol] * marks[symbol]

        # A full haircut can leave nothing, and an empty account returns nothing.
        previous, equity = equity, cash + invested
        returns[row] = equity / previous - 1.0 if previous > 0.0 else 0.0
        income[row] = earned
        if traded > 0.0:
            turnover += traded / previous
        if invested > 0.0:
            exposure += invested / equity
        scored += 1

        # The same steps in a tighter loop, for as long as a lone symbol has no order and no dividend.
        if lone and not wanted[0]:
            held, mark = shares[0], marks[0]
            while start + scored <= last_bars[0] and equity > 0.0:
                row, bar, before = np.uint64(scored), np.uint64(start + scored), np.uint64(start + scored - 1)
                if decision_days[before] and _is_off(_target(weights[before, 0]) * equity, held * mark, band):
                    break
                if dividend[bar, 0] != 0.0:
                    break
                earned = cash * cash_rate[bar]
                cash += earned
                mark = mark if math.isnan(close[bar, 0]) else close[bar, 0]
                previous, equity = equity, cash + held * mark
                returns[row], income[row] = equity / previous - 1.0, earned
                if held * mark > 0.0:
                    exposure += held * mark / equity
                scored += 1
            marks[0] = mark
    return fill_count, turnover, exposure


def _run_bars(arguments: Any) -> tuple[int, float, float]:
    """Run the loop compiled for one symbol, which keeps its state in registers, or the one for many."""
    if arguments[0].shape[1] == 1:
        return _run_account(True, *arguments)
    return _run_account(False, *arguments)


run_bars = compiled(
    _run_bars,
    (
        tuple_of(
            (
                *[input_array(types.float64, 2)] * 5,
                input_array(types.float64, 1),
                input_array(types.int64, 1),
                *[input_array(types.boolean, 2)] * 2,
                input_array(types.boolean, 1),
                input_array(types.float64, 2, "A"),  # Weights come from pandas in either order, and are not copied.
                types.int64,
                *[types.float64] * 5,
                types.float64[::1],
                types.float64[::1],
                types.float64[:, ::1],
            )
        ),
    ),
)
