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


def excess_returns(benchmark: Benchmark, periods: Periods, cash: Floats, options: Options) -> Floats:
    """The benchmark's return over cash in each period, NaN where it has none."""
    series, bill = benchmark.series, benchmark.bill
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


def refuse_shifted(returns: Floats, factors: Mapping[str, Floats]) -> None:
    """Raises if the variants plainly move with a benchmark's period before or after their own."""
    if returns.shape[1] < _FEWEST_FOR_LAG:
        return
    average = np.nan_to_num(returns[:: len(returns) // _VARIANTS_FOR_LAG + 1]).mean(axis=0)
    for name, factor in factors.items():
        if np.ptp(average[1:-1]) and all(np.ptp(np.roll(factor, lag)[1:-1]) for lag in (-1, 0, 1)):
            early, same, late = (np.corrcoef(average[1:-1], np.roll(factor, lag)[1:-1])[0, 1] for lag in (-1, 0, 1))
            if max(early, late) > max(0.5, abs(same) + 0.3, 4 / np.sqrt(len(average))):
                raise DataError(
                    f"The backtests move with the {'next' if early > late else 'previous'} period of {name}, not with "
                    "the same one, so their dates seem to be off by one. Pass --stamps start if each date opens its "
                    "period or --stamps end if it closes it, or correct the dates."
                )
