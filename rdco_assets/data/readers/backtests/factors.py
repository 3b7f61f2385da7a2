"""The benchmarks' returns over cash, on the periods that all of them cover."""

from collections.abc import Mapping

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Floats, Mask
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.backtests.alignment import ReturnSeries, compounded
from rdco_assets.data.readers.backtests.benchmarks import Benchmark
from rdco_assets.data.readers.backtests.options import Options
from rdco_assets.data.readers.backtests.periods import Periods

# The share of the variants' periods that must be left to judge.
LEAST_COVERAGE = 0.75

_FEWEST_FOR_LAG = 24
_VARIANTS_FOR_LAG = 200
# A correlation with a neighbouring period counts from this size, and from this many standard errors.
_LEAST_LAG, _LAG_ERRORS = 0.15, 4.5
# Stale prices, such as a bond fund's, can follow the previous period this closely.
_MOST_STALE = 0.25


def excess_returns(benchmark: Benchmark, periods: Periods, cash: Floats, options: Options) -> Floats:
    """The benchmark's return over cash in each period, NaN where it has none."""
    series, bill = benchmark.series, benchmark.bill_returns
    # Two tables that are dated alike line up whichever end of its period a date is.
    if not (periods.may_be_starts and series.periods.may_be_starts and series.periods.frequency == periods.frequency):
        periods.require_certain("The table of backtests")
        series.periods.require_certain(series.name)
    returns, is_finer = compounded(series, periods), series.periods.frequency != periods.frequency
    if is_finer:
        nearest = ", by the weeks that end nearest to each month's end" if series.periods.frequency == "weekly" else ""
        options.note(f"Compounded {series.name} to {periods.frequency} returns{nearest}.")
    elif periods.frequency == "daily":
        closed = int((~np.isin(periods.ends, series.periods.ends) & ~np.isnan(returns)).sum())
        if closed:
            options.note(f"{series.name} has no value on {counted(closed, 'date')}, and counts as closed on those.")
    if not benchmark.is_over_cash:
        return returns - cash
    if is_finer and bill is not None and np.array_equal(bill.periods.ends, series.periods.ends):
        # Excess returns do not compound: the position and the bills do, each by itself.
        funded = ReturnSeries(series.name, series.periods, series.returns + bill.returns)
        return compounded(funded, periods) - compounded(bill, periods)
    return returns


def covered_periods(series: Mapping[str, Floats], periods: Periods, options: Options) -> Mask:
    """The periods in which each of `series` has a return. Raises if they are too few."""
    lacking = [name for name, returns in series.items() if np.isnan(returns).any()]
    covered: Mask = ~np.isnan(np.array(list(series.values()))).any(axis=0)
    total, count = len(covered), int(covered.sum())
    if count < LEAST_COVERAGE * total:
        raise DataError(
            f"Only {count:,} of the backtests' {total:,} periods, {periods.ends[0]} to {periods.ends[-1]}, are covered "
            f"by {listed(lacking)}, and {LEAST_COVERAGE:.0%} must be. Pass a longer history with --benchmark or "
            "--cash, or cut the backtests to its dates."
        )
    if lacking:
        first, last = periods.ends[covered][[0, -1]]
        options.note(
            f"Left out {counted(total - count, 'period')} not covered by {listed(lacking)}, "
            f"which leaves {count:,} from {first} to {last}."
        )
    return covered


def check_lags(returns: Floats, factors: Mapping[str, Floats], periods: Periods, options: Options) -> None:
    """Raises if the variants move with a benchmark's next or previous period only. Notes it if with their own too."""
    if returns.shape[1] < _FEWEST_FOR_LAG or not factors:
        return
    sample = np.nan_to_num(returns[:: len(returns) // _VARIANTS_FOR_LAG + 1, 1:-1])
    variants = _standardised(np.vstack([sample.mean(axis=0), sample]))
    every = np.array(list(factors.values()))
    late, same, early = (_standardised(cut) for cut in (every[:, :-2], every[:, 1:-1], every[:, 2:]))
    # One factor may lead another, so only what the same period's factors leave unexplained is evidence.
    residuals = variants - variants @ np.linalg.pinv(same) @ same
    error = 1 / np.sqrt(variants.shape[1])
    for side, neighbours in (("next", early), ("previous", late)):
        for name, own, neighbour in zip(factors, same, neighbours, strict=True):
            lags = residuals @ neighbour
            # The average variant, or the median one where longs and shorts cancel in the average.
            row = max(0, 1 + int(np.argsort(np.abs(lags[1:]))[len(sample) // 2]), key=lambda at: abs(lags[at]))
            if abs(lags[row]) < max(_LEAST_LAG, _LAG_ERRORS * error):
                continue
            rest = variants[row] - (variants[row] @ neighbour) * neighbour
            moves_with_own = abs(rest @ own) > max(abs(lags[row]) / 8, 2.5 * error * np.linalg.norm(rest))
            if not moves_with_own and (side == "next" or abs(lags[row]) > _MOST_STALE):
                raise _shifted(name, side, periods)
            options.note(
                f"The backtests also move with the {side} period of {name}, as across time zones. That part of their "
                "exposure can pass for skill: judge longer periods, or use a benchmark that closes when they do."
            )


def _standardised(rows: Floats) -> Floats:
    """Rows whose products are correlations. Their tails are clipped, so that one crash decides nothing."""
    clipped = np.clip(rows, *np.quantile(rows, [0.025, 0.975], axis=1, keepdims=True))
    centred = clipped - clipped.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12))


def _shifted(name: str, side: str, periods: Periods) -> DataError:
    advice = (
        "Date each return by the day on which it was earned: `signal.shift(1) * returns`, not "
        "`signal * returns.shift(-1)`. If the markets close at different hours, judge weekly returns."
        if periods.frequency == "daily"
        else "Pass --stamps start if each date opens its period or --stamps end if it closes it, or correct the dates."
    )
    return DataError(
        f"The backtests move with the {side} period of {name}, not with the same one, so their dates seem to be off "
        f"by one. {advice}"
    )
