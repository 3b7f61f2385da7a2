"""Prints the table of costs in `docs/tax.md`: `python -m benchmarks.tax_cost`."""

from functools import partial
from timeit import repeat

import numpy as np

from rdco_assets.core.tape import Tape
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.engine.simulate import simulate


def close_only_tape(close):
    """The closes on weekdays from 2000, with a dividend every quarter and cash at 2%."""
    bars, symbols = close.shape
    dividend, blank = np.zeros_like(close), np.full_like(close, np.nan)
    dividend[::63] = 0.004 * close[::63]
    dates = np.busday_offset("2000-01-03", np.arange(bars))
    names = tuple(f"S{column}" for column in range(symbols))
    return Tape(dates, names, blank, blank, blank, close, dividend, cash_rate=np.full(bars, 0.02 / 252))


def main():
    for symbols, repeats in ((1, 200), (20, 20), (500, 4)):
        rng = np.random.default_rng(0)
        close = 100 * np.exp(rng.normal(0.0003, 0.012, (6000, symbols)).cumsum(axis=0))
        tape = close_only_tape(close)
        rules = {"Trend": close > np.roll(close, 126, axis=0), "Coin toss": rng.random(close.shape) < 0.5}
        for rule, horizon in (("Trend", "monthly"), ("Trend", "daily"), ("Coin toss", "daily")):
            runs = [
                partial(simulate, tape, rules[rule] / symbols, horizon, EngineSettings(tax={"account": account}), 252)
                for account in ("tax-free", "taxable")
            ]
            free, taxed = (1000 * min(repeat(run, number=1, repeat=repeats)) for run in runs)
            print(f"| {symbols} | {rule}, {horizon} | {runs[0]().fills:,} | {free:.3g} | {taxed:.3g} |")


if __name__ == "__main__":
    main()
