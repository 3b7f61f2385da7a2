"""The rules of docs/engine.md, written a second time in pandas and plain Python. It imports nothing from the engine."""

from functools import cache
from types import SimpleNamespace

import exchange_calendars
import pandas as pd

PERIODS = {"daily": "D", "weekly": "W-SUN", "monthly": "M"}


@cache
def last_sessions():
    """Of each month. Since 1970 the exchange has never closed unexpectedly on one."""
    sessions = exchange_calendars.get_calendar("XNYS", start="1970-01-01", end="2040-12-31").sessions
    return sessions.to_series().groupby(sessions.to_period("M")).max()


def period_starts(days, horizon):
    if horizon == "month-end":
        return [days[days >= last][0] for last in last_sessions() if days[0] <= last <= days[-1]]
    return days[~days.to_period(PERIODS[horizon]).duplicated()]


def execution_price(quantity, limit, open_, high, low, close):
    if pd.isna(close):
        return None
    if pd.isna(open_):
        return close
    above, below = limit * (1 + 1e-12), limit * (1 - 1e-12)
    if quantity > 0:
        return open_ if open_ <= above else limit if low < below else None
    return open_ if open_ >= below else limit if high > above else None


def backtest(tape, weights, horizon, settings, start):
    """Returns, fills, turnover and exposure of an account of $1."""
    days = pd.DatetimeIndex(tape.dates)
    frames = {
        name: pd.DataFrame(getattr(tape, name), days, tape.symbols)
        for name in ("open", "high", "low", "close", "dividend")
    }
    quotes = {name: frame.to_dict("index") for name, frame in frames.items()}
    last_price = frames["close"].ffill().to_dict("index")
    ended = frames["close"].bfill().isna().to_dict("index")
    decisions = pd.DataFrame(weights, days, tape.symbols).fillna(0.0).to_dict("index")
    decision_days = {days[start - 1], *period_starts(days, horizon)}
    tradable = pd.DataFrame(tape.tradable, days, tape.symbols).to_dict("index")
    interest = dict(zip(days, tape.cash_rate, strict=True))
    cost, offset = settings.cost_bps / 10_000, settings.limit_offset_bps / 10_000

    cash, holdings, wanted = 1.0, {}, {}
    equity, invested, fills = [1.0], [], []
    for yesterday, today in zip(days[start - 1 : -1], days[start:], strict=True):
        # Yesterday's close: decide, then size and price whatever is wanted.
        price, dust = last_price[yesterday], 1e-6 * equity[-1]
        value = {symbol: shares * price[symbol] for symbol, shares in holdings.items()}
        if yesterday in decision_days:
            wanted = {
                symbol: target
                for symbol, target in decisions[yesterday].items()
                if (target > 0) != (symbol in holdings)
                or abs(value.get(symbol, 0) / equity[-1] - target) > settings.band * target
            }
        orders = {}
        for symbol, target in list(wanted.items()):
            if ended[today][symbol] or pd.isna(price[symbol]):
                continue
            dollars = target * equity[-1] - value.get(symbol, 0)
            if target == 0:
                orders[symbol] = -holdings[symbol]
            elif abs(dollars) > dust:
                orders[symbol] = dollars / price[symbol]
            else:
                del wanted[symbol]

        # Today.
        cash *= 1 + interest[today]
        cash += sum(shares * quotes["dividend"][today][symbol] for symbol, shares in holdings.items())
        prices = {
            symbol: execution_price(
                quantity,
                price[symbol] * (1 + offset if quantity > 0 else 1 - offset),
                *(quotes[name][today][symbol] for name in ("open", "high", "low", "close")),
            )
            for symbol, quantity in orders.items()
        }
        if tape.tradable is not None:
            prices = {symbol: price if tradable[today][symbol] else None for symbol, price in prices.items()}
        sell_missed = any(quantity < 0 and prices[symbol] is None for symbol, quantity in orders.items())
        sales = {symbol: -quantity for symbol, quantity in orders.items() if quantity < 0 and prices[symbol]}
        buys = {symbol: quantity for symbol, quantity in orders.items() if quantity > 0 and prices[symbol]}
        for symbol, shares in holdings.items():
            if ended[today][symbol]:
                sales[symbol], prices[symbol] = shares, price[symbol] * (1 - settings.delisting_haircut)

        for symbol, quantity in sales.items():
            cash += quantity * prices[symbol] * (1 - cost)
            holdings[symbol] -= quantity
            if holdings[symbol] == 0:
                del holdings[symbol]
            wanted.pop(symbol, None)
            fills.append(quantity * prices[symbol] / equity[-1])

        bill = sum(quantity * prices[symbol] for symbol, quantity in buys.items()) * (1 + cost)
        scale = min(1.0, cash / bill) if buys else 1.0
        for symbol, quantity in buys.items():
            dollars = quantity * prices[symbol]
            if not (sell_missed and dollars * (1 - scale) > dust):
                del wanted[symbol]
            if dollars * scale > dust:
                cash -= dollars * scale * (1 + cost)
                holdings[symbol] = holdings.get(symbol, 0) + quantity * scale
                fills.append(dollars * scale / equity[-1])

        stock = sum(shares * last_price[today][symbol] for symbol, shares in holdings.items())
        equity.append(cash + stock)
        invested.append(stock / equity[-1])

    return SimpleNamespace(
        returns=pd.Series(equity).pct_change().to_numpy()[1:],
        fills=len(fills),
        turnover=sum(fills) / (len(invested) / 252),
        exposure=sum(invested) / len(invested),
    )
