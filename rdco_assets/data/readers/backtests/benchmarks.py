"""Benchmarks and factors as series of returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from shlex import quote

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.ids import array_id
from rdco_assets.core.units import Floats
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.backtests.alignment import ReturnSeries
from rdco_assets.data.readers.backtests.columns import Columns, has_values
from rdco_assets.data.readers.backtests.conversion import difference_equity, scale_returns
from rdco_assets.data.readers.backtests.factor_names import has_factors, is_long_short, says_over_cash, says_total
from rdco_assets.data.readers.backtests.limits import MAX_BENCHMARKS
from rdco_assets.data.readers.backtests.options import Options, Units, Values
from rdco_assets.data.readers.backtests.other_tables import OtherTable
from rdco_assets.data.readers.backtests.periods import periods_of
from rdco_assets.data.readers.backtests.units import decide_units, decide_values, profiles, units_shown, values_shown
from rdco_assets.data.readers.backtests.variants import Variants
from rdco_assets.data.readers.columns import key

_BILL_NAMES = ("RF", "risk_free", "riskfree", "risk_free_rate", "rf_rate")


@dataclass(frozen=True, eq=False)
class Bill:
    """A table's RF as it is written, with the units of the returns beside it."""

    column: Columns
    units: Units | None
    beside_factors: bool


@dataclass(frozen=True, eq=False)
class Benchmark:
    """`values` are what its table held. `bill` is that table's RF, and `bill_returns` the same if it is a library's."""

    series: ReturnSeries
    values: Values
    beside_factors: bool
    bill: Bill | None = None
    bill_returns: ReturnSeries | None = None
    is_over_cash: bool = False


def bill_place(columns: Columns) -> int | None:
    """The place of RF, unless it moves as a stock or a random forest would and is in no table of factors."""
    place = next((found for name in _BILL_NAMES if (found := columns.find(name)) is not None), None)
    if place is None or len(columns.names) == 1:
        return None
    if has_factors(columns.names):
        return place
    values = columns.values[place][~np.isnan(columns.values[place])]
    own, beside = (values_shown(profiles(columns.copy_of([at]))) for at in (place, place - 1))
    is_risky = (own == "returns" and values.min() < 0) or (own == "equity" == beside and np.diff(values).min() < 0)
    return None if is_risky or not values.any() else place


def column_benchmark(column: Columns, variants: Variants, options: Options, *, beside_factors: bool) -> Benchmark:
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
    return Benchmark(return_series(column, values, units, options), values, beside_factors)


def table_benchmarks(table: OtherTable, options: Options) -> list[Benchmark]:
    """The picked column of a table, or else each one other than RF."""
    columns, bill = table.columns, bill_place(table.columns)
    every = [place for place in range(len(columns.names)) if place != bill]
    places = _distinct(columns, every) if table.picked is None else [table.picked]
    is_library = bill is not None and has_factors(columns.names)
    if table.picked is None and len(places) < len(every):
        options.note(f"Left out {counted(len(every) - len(places), 'column')} of {columns.source} equal to another.")
        if len(places) == 1 and columns.params[places[0]]:
            columns = replace(columns, names=("benchmark",) * len(columns.names))
    if len(places) > MAX_BENCHMARKS:
        raise DataError(
            f"{columns.source} has {len(places):,} series, over the limit of {MAX_BENCHMARKS} benchmarks. "
            "Pick one with --benchmark FILE:COLUMN."
        )
    # A library's factors share their units, so all of them serve as evidence.
    evidence = columns.copy_of(every if is_library else places)
    series, units = profiles(evidence), None
    values = "equity" if table.are_bars else options.benchmark_values
    values = values or ("returns" if is_library else decide_values(evidence, series, "--benchmark-values"))
    dates = columns.dates[has_values(columns.values, places)]
    periods = periods_of(dates, columns.source, options.stamps)
    if values == "returns":
        units = decide_units(evidence, series, periods.per_year, options.benchmark_units, "--benchmark-units")
    names = listed(columns.names[place] for place in places)
    options.note(f"Read {names} from {columns.source} as {periods.frequency} {_called(values, units)}.")

    def read(place: int) -> ReturnSeries:
        return return_series(columns.copy_of([place]), values, units, options)

    rate = None if bill is None else Bill(columns.copy_of([bill]), units, is_library)
    earned = read(bill) if bill is not None and is_library and values == "returns" else None
    return [Benchmark(read(place), values, has_factors(columns.names), rate, earned) for place in places]


def _distinct(columns: Columns, places: Sequence[int]) -> list[int]:
    """The first of each set of equal columns. vectorbt repeats its prices for every variant."""
    firsts: dict[str, int] = {}
    for place in places:
        firsts.setdefault(array_id(columns.values[place]), place)
    return list(firsts.values())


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
    """Raises if there are too many benchmarks, if two share a name, or if a flag names none of them."""
    names = [benchmark.series.name for benchmark in benchmarks]
    if len(names) > MAX_BENCHMARKS:
        raise DataError(f"There are {len(names)} benchmarks, over the limit of {MAX_BENCHMARKS}. Pass fewer.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise DataError(f"Two benchmarks are named {repeated[0]}. Pass each --benchmark once, or rename one.")
    for flag, given in (("--over-cash", options.over_cash), ("--total-return", options.total_return)):
        if unknown := [name for name in given if name not in names]:
            raise DataError(f"{flag} names {unknown[0]}, and the benchmarks are {listed(names) or 'none'}. Check it.")
    if both := [name for name in options.over_cash if name in options.total_return]:
        raise DataError(f"--over-cash and --total-return both name {both[0]}. Pass one of them.")


def mark_over_cash(benchmarks: Sequence[Benchmark], cash: Floats | None, options: Options) -> list[Benchmark]:
    """Marks those that are already over cash. Raises if that is in doubt and matters, or if a market lacks its cash."""
    any_factors, marked = has_factors(benchmark.series.name for benchmark in benchmarks), []
    for benchmark in benchmarks:
        name, are_returns = benchmark.series.name, benchmark.values == "returns"
        is_spread = are_returns and is_long_short(name, beside_factors=any_factors or benchmark.beside_factors)
        is_over = name not in options.total_return and (name in options.over_cash or is_spread or says_over_cash(name))
        if is_over and not is_spread and cash is None:
            raise DataError(
                f"{name} is over cash, and there is no cash rate to take from the backtests, so interest would pass "
                "for skill. Pass --cash, or --cash 0 if the backtests are over cash too."
            )
        # AQR's MKT is over cash, and many a user's is not.
        may_be_factor = are_returns and (benchmark.beside_factors or (any_factors and key(name) == "mkt"))
        is_settled = is_over or name in options.total_return or says_total(name)
        if may_be_factor and not is_settled and (cash is None or np.nan_to_num(cash).any()):
            raise DataError(
                f"{name} comes with factors that are over cash, and its name does not show whether it is too. "
                f"Pass --over-cash {quote(name)} if it is, as AQR's MKT is, or else --total-return {quote(name)}."
            )
        marked.append(replace(benchmark, is_over_cash=is_over))
    return marked


def _called(values: Values, units: Units | None) -> str:
    return "prices" if values == "equity" else "returns in percent" if units == "percent" else "returns in fractions"
