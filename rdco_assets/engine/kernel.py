"""The compiled loop over bars. Importing it loads Numba and vectorbt, which takes seconds."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray
from vectorbt.portfolio.enums import Direction, ExecuteOrderState
from vectorbt.portfolio.nb import buy_nb, sell_nb

from rdco_assets.core.units import Floats
from rdco_assets.engine import fills
from rdco_assets.engine.compilation import compiled, inlined, input_array
from rdco_assets.engine.fills import BUY, SELL

# A trade worth no more than this share of equity is not made, unless it closes a holding.
DUST = 1e-6
LONG_ONLY = Direction.LongOnly

limit_price = inlined(fills.limit_price)
fill_price = inlined(fills.fill_price)


@inlined
def _execute(cash: float, held: float, quantity: float, price: float, cost: float) -> tuple[float, float, float]:
    """Trades a signed quantity. Returns the cash and the shares after it, and the fee.

    vectorbt declines an order that it rounds to nothing, and the fee is then NaN.
    """
    before = ExecuteOrderState(cash, held, 0.0, cash)
    if quantity > 0.0:
        after, order = buy_nb(before, quantity, price, LONG_ONLY, cost)
    else:
        after, order = sell_nb(before, -quantity, price, LONG_ONLY, cost)
    return after.cash, after.position, order.fees


@inlined
def _record(journal: Floats, row: int, bar: int, symbol: int, quantity: float, price: float, fee: float) -> int:
    """Returns the number of fills so far, which a declined order is not among."""
    if math.isnan(fee):
        return row
    if row < len(journal):
        journal[row, 0] = bar
        journal[row, 1] = symbol
        journal[row, 2] = quantity
        journal[row, 3] = price
        journal[row, 4] = fee
    return row + 1


def _run_bars(
    open_: Floats,
    high: Floats,
    low: Floats,
    close: Floats,
    dividend: Floats,
    cash_rate: Floats,
    last_bars: NDArray[np.int64],
    buyable: NDArray[np.bool_],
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
    bars, symbols = close.shape
    shares = np.zeros(symbols)
    marks = np.zeros(symbols)  # The last close; zero before the first.
    targets = np.zeros(symbols)
    wanted = np.zeros(symbols, dtype=np.bool_)
    buyers = np.empty(symbols, dtype=np.int64)  # The day's fillable buys wait in these three for the sells.
    buy_quantities = np.empty(symbols)
    buy_prices = np.empty(symbols)

    for symbol in range(symbols):
        for bar in range(start - 1, -1, -1):
            if not math.isnan(close[bar, symbol]):
                marks[symbol] = close[bar, symbol]
                break

    equity = cash
    fill_count = 0
    turnover = exposure = 0.0
    for bar in range(start, bars):
        # Until the bar is marked, `equity` and `marks` are those of the previous close, where orders are decided.
        deciding = bar == start or decision_days[bar - 1]
        dust = DUST * equity
        earned = cash * cash_rate[bar]
        traded = needed = 0.0
        buys = 0
        sell_unfilled = False

        for symbol in range(symbols):
            held, mark = shares[symbol], marks[symbol]
            if deciding:
                weight = weights[bar - 1, symbol]
                targets[symbol] = weight if weight > 0.0 else 0.0
                # The band is under 1, so an entry or an exit is always outside it.
                goal = targets[symbol] * equity
                wanted[symbol] = abs(goal - held * mark) > band * goal
            if held > 0.0:
                earned += held * dividend[bar, symbol]

            if bar > last_bars[symbol]:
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
                if math.isnan(price):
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
        returns[bar - start] = equity / previous - 1.0 if previous > 0.0 else 0.0
        income[bar - start] = earned
        if traded > 0.0:
            turnover += traded / previous
        if invested > 0.0:
            exposure += invested / equity
    return fill_count, turnover, exposure


run_bars = compiled(
    _run_bars,
    (
        *[input_array(types.float64, 2)] * 5,
        input_array(types.float64, 1),
        input_array(types.int64, 1),
        input_array(types.boolean, 2),
        input_array(types.boolean, 1),
        input_array(types.float64, 2, "A"),  # Weights come from pandas in either order, and are not copied.
        types.int64,
        *[types.float64] * 5,
        types.float64[::1],
        types.float64[::1],
        types.float64[:, ::1],
    ),
)
