"""Benchmarks and factors as series of returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.alignment import ReturnSeries
from rdco_assets.data.readers.backtests.columns import Columns, has_values
from rdco_assets.data.readers.backtests.conversion import difference_equity, scale_returns
from rdco_assets.data.readers.backtests.limits import MAX_BENCHMARKS
from rdco_assets.data.readers.backtests.options import Options, Units, Values
from rdco_assets.data.readers.backtests.other_tables import OtherTable
from rdco_assets.data.readers.backtests.periods import periods_of
from rdco_assets.data.readers.backtests.units import decide_units, decide_values, profiles, units_shown, values_shown
from rdco_assets.data.readers.backtests.variants import Variants
from rdco_assets.data.readers.columns import key

# French's and AQR's names for the returns of positions that take no capital.
_OVER_CASH = {"mktrf", "smb", "hml", "rmw", "umd", "wml", "strev", "ltrev", "bab", "qmj"}
# These count only as French spells them, since `mom` is also a user's own momentum strategy.
_OVER_CASH_AS_SPELLED = {"Mom", "CMA"}


@dataclass(frozen=True, eq=False)
class Benchmark:
    """`bill` is the RF of the benchmark's table, if it has one."""

    series: ReturnSeries
    is_over_cash: bool
    bill: ReturnSeries | None = None


def is_over_cash(name: str) -> bool:
    return key(name) in _OVER_CASH or name in _OVER_CASH_AS_SPELLED


def bill_place(columns: Columns) -> int | None:
    """The place of RF in a table of factors. Elsewhere, RF is a stock or a random forest."""
    return columns.find("RF") if any(key(name) in _OVER_CASH for name in columns.names) else None


def column_benchmark(column: Columns, variants: Variants, options: Options) -> Benchmark:
    """A column of the backtests' own table. It is in the variants' units, unless it plainly holds the other kind."""
    series, name = profiles(column), column.names[0]
    values = options.benchmark_values or values_shown(series) or variants.values
    units = options.benchmark_units
    if values == "returns":
        per_year = variants.periods.per_year
        if units is None and variants.units and not column.have_signs[0]:
            units = variants.units
            if units_shown(series, per_year) not in (None, units):
                raise DataError(
                    f"{column.source}: the variants are read in {units}, and {name} does not look so. "
                    "Pass --benchmark-units, and check --units."
                )
        units = decide_units(column, series, per_year, units, "--benchmark-units")
    options.note(f"Took the column {name} for a benchmark, as {_called(values, units)}.")
    return _benchmark(return_series(column, values, units, options), values, options)


def table_benchmarks(table: OtherTable, options: Options) -> list[Benchmark]:
    """The picked column of a table, or else each one other than RF."""
    columns, bill = table.columns, bill_place(table.columns)
    every = [place for place in range(len(columns.names)) if place != bill]
    places = every if table.picked is None else [table.picked]
    if len(places) > MAX_BENCHMARKS:
        raise DataError(
            f"{columns.source} has {len(places):,} series, over the limit of {MAX_BENCHMARKS} benchmarks. "
            "Pick one with --benchmark FILE:COLUMN."
        )
    # A library's factors share their units, so all of them serve as evidence.
    evidence = columns.copy_of(places if bill is None else every)
    series, units = profiles(evidence), None
    values = "equity" if table.are_bars else options.benchmark_values
    values = values or ("returns" if bill is not None else decide_values(evidence, series, "--benchmark-values"))
    dates = columns.dates[has_values(columns.values, places)]
    periods = periods_of(dates, columns.source, options.stamps)
    if values == "returns":
        units = decide_units(evidence, series, periods.per_year, options.benchmark_units, "--benchmark-units")
    names = listed(columns.names[place] for place in places)
    options.note(f"Read {names} from {columns.source} as {periods.frequency} {_called(values, units)}.")

    def read(place: int) -> ReturnSeries:
        return return_series(columns.copy_of([place]), values, units, options)

    rate = None if bill is None or values == "equity" else read(bill)
    return [replace(_benchmark(read(place), values, options), bill=rate) for place in places]


def return_series(
    column: Columns, values: Values, units: Units | None, options: Options, flag: str = "--benchmark"
) -> ReturnSeries:
    """One column's returns, on the dates that it has a value. It overwrites `column`."""
    name = column.names[0]
    column = column.cut_to([0], has_values(column.values, [0]))
    periods = periods_of(column.dates, f"{name} in {column.source}", options.stamps)
    if values == "equity":
        difference_equity(column, "--benchmark-values" if flag == "--benchmark" else "--cash-units")
        periods, returns = periods.between_levels(), np.where(periods.after_gap, np.nan, column.values[0])[1:]
    else:
        scale_returns(column, units or "fraction", f"{flag}-units")
        returns = column.values[0]
    if (ruined := returns <= -1).any():
        raise DataError(f"{column.source}: {name} loses everything on {periods.ends[ruined.argmax()]}. Check {flag}.")
    return ReturnSeries(name, periods, returns)


def check_names(benchmarks: Sequence[Benchmark], options: Options) -> None:
    """Raises if there are too many benchmarks, if two share a name, or if `over_cash` names none of them."""
    names = [benchmark.series.name for benchmark in benchmarks]
    if len(names) > MAX_BENCHMARKS:
        raise DataError(f"There are {len(names)} benchmarks, over the limit of {MAX_BENCHMARKS}. Pass fewer.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise DataError(f"Two benchmarks are named {repeated[0]}. Pass each --benchmark once, or rename one.")
    if unknown := [name for name in options.over_cash if name not in names]:
        raise DataError(f"--over-cash names {unknown[0]}, and the benchmarks are {listed(names) or 'none'}. Check it.")


def _benchmark(series: ReturnSeries, values: Values, options: Options) -> Benchmark:
    return Benchmark(series, series.name in options.over_cash or (values == "returns" and is_over_cash(series.name)))


def _called(values: Values, units: Units | None) -> str:
    return "prices" if values == "equity" else "returns in percent" if units == "percent" else "returns in fractions"
