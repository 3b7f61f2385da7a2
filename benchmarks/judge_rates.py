"""How often `rdco judge` finds a survivor in noise, and a planted edge: `python -m benchmarks.judge_rates [FILES]`.

Each file has 500 variants, judged with a high prior, which has the lowest threshold. A variant is a beta of 0.2 to 1.2
times the market, plus noise of its own with Student's t(5) tails. The market has a Sharpe ratio of 0.5.
"""

import sys
from dataclasses import dataclass

import numpy as np

from rdco_assets.data.readers.backtests import Backtests
from rdco_assets.validation.calibration import wilson_interval
from rdco_assets.validation.outside.gates import judge_backtests

VARIANTS = 500
VOLATILITY = 0.16


@dataclass(frozen=True)
class Kind:
    """`shared` is the part of the noise's variance that all variants have in common. The edge is the first column's."""

    title: str
    years: int
    is_monthly: bool = False
    is_ragged: bool = False
    factors: int = 1
    shared: float = 0.0
    active: float = 1.0
    ir: float = 0.0


KINDS = (
    Kind("Daily, 10 years", 10),
    Kind("Daily, 2 years", 2),
    Kind("Daily, 10 years, ragged starts", 10, is_ragged=True),
    Kind("Daily, 10 years, correlated 0.8", 10, shared=0.8),
    Kind("Daily, 10 years, noise on 1% of days", 10, active=0.01),
    Kind("Monthly, 30 years", 30, is_monthly=True),
    Kind("Monthly, 30 years, ragged starts", 30, is_monthly=True, is_ragged=True),
    Kind("Monthly, 5 years, 5 factors", 5, is_monthly=True, factors=5),
    Kind("Daily, 10 years, one IR of 1.5", 10, ir=1.5),
    Kind("Daily, 10 years, one IR of 2", 10, ir=2.0),
    Kind("Monthly, 30 years, one IR of 1", 30, is_monthly=True, ir=1.0),
    Kind("Monthly, 30 years, ragged starts, one IR of 1.5", 30, is_monthly=True, is_ragged=True, ir=1.5),
)


def simulated(kind: Kind, random: np.random.Generator, variants: int = VARIANTS) -> Backtests:
    """With ragged starts, each variant lacks up to the first 60% of the dates."""
    per_year = 12 if kind.is_monthly else 252
    bars, scale = kind.years * per_year, VOLATILITY / np.sqrt(per_year)
    months = (np.datetime64("1990-02") + np.arange(bars)).astype("datetime64[D]") - 1
    dates = months if kind.is_monthly else np.busday_offset("1990-01-02", np.arange(bars))
    factors = (random.standard_normal((kind.factors, bars)) + 0.5 / np.sqrt(per_year)) * scale
    noise = random.standard_t(5, (variants + 1, bars)) * np.sqrt(3 / 5)
    own = np.sqrt(1 - kind.shared) * noise[1:] + np.sqrt(kind.shared) * noise[0]
    own *= random.random(own.shape) < kind.active
    own[0] += kind.ir / np.sqrt(per_year)
    returns = random.uniform(0.2, 1.2, (variants, kind.factors)) @ factors + own * scale / 2
    if kind.is_ragged:
        returns[np.arange(bars) < random.uniform(0, 0.6 * bars, (variants, 1))] = np.nan
    names, by_name = tuple(f"v{n}" for n in range(variants)), {f"f{n}": own for n, own in enumerate(factors)}
    frequency = "monthly" if kind.is_monthly else "daily"
    return Backtests(dates, frequency, per_year, names, ({},) * variants, returns, by_name, np.zeros(bars), True, ())


def share(count: int, total: int) -> str:
    low, high = wilson_interval(count, total)
    return f"{count / total:.1%} ({100 * low:.1f} to {100 * high:.1f})"


if __name__ == "__main__":
    files = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| File | Passes Gate 1 | Survives |")
    for number, kind in enumerate(KINDS):
        passed = survived = 0
        for file in range(files):
            reports = judge_backtests(simulated(kind, np.random.default_rng([number, file])), 0, "high").reports
            counting = [report for report in reports if report.column == 0 or not kind.ir]
            passed += any(report.dsr.passed for report in counting)
            survived += any(report.stop is None for report in counting)
        print(f"| {kind.title} | {share(passed, files)} | {share(survived, files)} |", flush=True)
