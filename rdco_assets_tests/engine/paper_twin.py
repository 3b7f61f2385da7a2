"""Exact weights at one price in plain pandas, on returns and not shares. It needs every bar of every symbol."""

import pandas as pd


def paper_returns(tape, weights, deciding, start, at):
    close, opening, dividend, weights = map(pd.DataFrame, (tape.close, tape.open, tape.dividend, weights))
    price = close if at == "same_close" else opening.fillna(close)
    frames = price / close.shift(), close / price, dividend / close.shift(), weights.fillna(0.0)
    before, after, yields, weights = (frame.to_numpy() for frame in frames)
    decided = {start - 1} | {bar for bar in range(start, len(close)) if deciding[bar]}
    lag = 0 if at == "same_close" else 1

    held = weights[start - 1] * (lag == 0)
    cash, equity = 1 - held.sum(), [1.0]
    for bar in range(start, len(close)):
        cash = cash * (1 + tape.cash_rate[bar]) + (held * yields[bar]).sum()
        held = held * before[bar]
        if bar - lag in decided:
            total = cash + held.sum()
            held = total * weights[bar - lag]
            cash = total - held.sum()
        held = held * after[bar]
        equity.append(cash + held.sum())
    return pd.Series(equity).pct_change().to_numpy()[1:]
