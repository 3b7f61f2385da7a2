"""Measures how often the drift alarm trips, and Kelly is earned, when an edge lasts, ends or reverses at deployment.

    python benchmarks/drift_rates.py [--worlds 100] [--ir 1.0]

Each world is the calibration's reference world, traded by the rule that has its edge. The bands come from its as-traded
backtest on TRAIN. A fresh account then trades three futures that share their surprises and differ in their edge.
"""

import argparse
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.stats import binomtest

from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.data import synthetic
from rdco_assets.data.calendar import sessions_after
from rdco_assets.data.surface import build_surface
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.execution.as_traded import AsTraded, backtest_as_traded
from rdco_assets.monitor.drift import fit_bands, measure_drift
from rdco_assets.monitor.kelly import calibrate_on_paper
from rdco_assets.monitor.settings import DriftSettings
from rdco_assets.sizing.settings import SizingSettings
from rdco_assets.validation.stats.residuals import Factors

# What is left of the edge on paper.
FUTURES = {"lasts": 1.0, "ends": 0.0, "reverses": -1.0}
YEARS = (0.5, 1, 2, 3, 5)
MONTH = 21


@dataclass(frozen=True)
class Outcome:
    """The first session on paper with an alarm, and the first month's end with Kelly. Infinite for never."""

    alarm: float
    kelly: float


def trade(closes: Floats, start: int, random: np.random.Generator) -> tuple[AsTraded, Factors]:
    dates = sessions_after(date(1995, 12, 31), len(closes))
    rows = synthetic.bar_rows(dates, closes, random)
    features = pl.DataFrame({"date": dates}).with_columns(cash_rate=synthetic.CASH_RATE / BARS_PER_YEAR, vix=np.nan)
    surface = build_surface({"A": rows}, rows, features, start, {})
    close = surface.market.close
    weights = (close > close.shift(synthetic.TREND_BARS)).to_numpy(dtype=np.float64)
    returns = surface.equal_weight_returns()[start:]
    traded = backtest_as_traded(surface, weights, "daily", "satellite", SizingSettings(), EngineSettings())
    return traded, Factors(surface.tape.cash_rate[start:], returns, returns)


def run_world(seed: int, true_ir: float, train_bars: int, paper_bars: int) -> tuple[float, dict[str, Outcome]]:
    """The IR of the as-traded backtest, and what became of each future."""
    random, settings = np.random.default_rng(seed), DriftSettings()
    start = BARS_PER_YEAR + train_bars
    surprises = synthetic.garch_surprises(start + paper_bars, random)
    drift = np.full(len(surprises), synthetic.DRIFT_FOR_IR[true_ir] * synthetic.VOLATILITY / BARS_PER_YEAR)
    backtest, factors = trade(synthetic.ruled_closes(surprises, drift)[:start], BARS_PER_YEAR, random)
    bands = fit_bands(backtest.signal_returns, factors, settings)
    assert bands is not None

    outcomes = {}
    for name, kept in FUTURES.items():
        drift[start:] = kept * drift[0]
        paper, factors = trade(synthetic.ruled_closes(surprises, drift), start, random)
        fill_bars = np.searchsorted(paper.dates, np.array([fill.day for fill in paper.fills], dtype="datetime64[D]"))
        alarm, kelly = measure_drift(bands, paper.signal_returns, factors).tripped_at, np.inf
        for bars in range(MONTH, paper_bars + 1, MONTH):
            so_far = Factors(factors.cash[:bars], factors.index[:bars], factors.surface[:bars])
            fills = int((fill_bars < bars).sum())
            if calibrate_on_paper(bands, paper.signal_returns[:bars], so_far, fills, settings).kelly:
                kelly = bars
                break
        outcomes[name] = Outcome(np.inf if alarm is None else alarm + 1, kelly)
    return bands.information_ratio, outcomes


def rate(happened: list[bool]) -> str:
    interval = binomtest(sum(happened), len(happened)).proportion_ci(method="wilson")
    return f"{np.mean(happened):.0%} ({100 * interval.low:.0f}-{100 * interval.high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=100)
    parser.add_argument("--ir", type=float, default=1.0, choices=sorted(synthetic.DRIFT_FOR_IR))
    arguments = parser.parse_args()
    worlds = [run_world(seed, arguments.ir, 15 * BARS_PER_YEAR, 5 * BARS_PER_YEAR) for seed in range(arguments.worlds)]
    print(f"True IR {arguments.ir}; the as-traded backtests' mean IR is {np.mean([ir for ir, _ in worlds]):.2f}.")
    print("| Event | The edge |", " | ".join(f"{years:g} y" for years in YEARS), "|")
    for event in ("alarm", "kelly"):
        for name in FUTURES:
            firsts = [getattr(outcomes[name], event) for _, outcomes in worlds]
            rates = [rate([first <= years * BARS_PER_YEAR for first in firsts]) for years in YEARS]
            print(f"| {event} | {name} |", " | ".join(rates), "|")


if __name__ == "__main__":
    main()
