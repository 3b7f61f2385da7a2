"""From a file or frame of backtests, with benchmarks and a cash rate, to returns on one set of dates."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.benchmarks import (
    Benchmark,
    Bill,
    bill_place,
    check_names,
    column_benchmark,
    mark_over_cash,
    table_benchmarks,
)
from rdco_assets.data.readers.backtests.cash import cash_column, fixed_cash, fixed_rate, series_cash
from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.factor_names import has_factors, is_long_short, says_over_cash
from rdco_assets.data.readers.backtests.factors import check_lags, covered_periods, excess_returns
from rdco_assets.data.readers.backtests.layout import read_columns
from rdco_assets.data.readers.backtests.options import CashUnits, Options, Stamps, Units, Values
from rdco_assets.data.readers.backtests.other_tables import OtherTable, open_table
from rdco_assets.data.readers.backtests.periods import Frequency
from rdco_assets.data.readers.backtests.sources import file_grids, is_portfolio, object_grid, one_grid
from rdco_assets.data.readers.backtests.variants import Variants, read_variants
from rdco_assets.data.readers.options import DateOrder, DecimalMark, ReadOptions


@dataclass(frozen=True, eq=False)
class Backtests:
    """The returns of several variants of a strategy, with their benchmarks and cash on the same dates.

    Parameters
    ----------
    dates : ndarray of datetime64[D]
        The end of each period, ascending and unique.
    frequency : {"daily", "weekly", "monthly"}
    per_year : float
        The periods in a year: 252 on an exchange's calendar, 365 on one that never closes, 52 or 12.
    names : tuple of str
        The variants' names, unique, in the table's order.
    params : tuple of mappings
        Each variant's parameters, empty if the table gives none.
    returns : ndarray, variants by dates
        Fractions, in C order. NaN where a variant has no return.
    factors : mapping of str to ndarray
        Each benchmark's returns over cash, in the order given. Never NaN.
    cash : ndarray
        What cash earned in each period, or zeros unless `has_cash`.
    has_cash : bool
    notes : tuple of str
        A sentence for each thing that was decided or left out.
    fingerprint : str
        A short id of the table's dates and numbers as read, the same whatever the benchmarks and cash.
    """

    dates: Dates
    frequency: Frequency
    per_year: float
    names: tuple[str, ...]
    params: tuple[Mapping[str, str | float], ...]
    returns: Floats
    factors: Mapping[str, Floats]
    cash: Floats
    has_cash: bool
    notes: tuple[str, ...]
    fingerprint: str = ""


def read_backtests(
    source: Any,
    benchmarks: Any = (),
    cash: Any = None,
    *,
    values: Values | None = None,
    units: Units | None = None,
    benchmark_values: Values | None = None,
    benchmark_units: Units | None = None,
    over_cash: Sequence[str] = (),
    total_return: Sequence[str] = (),
    cash_units: CashUnits | None = None,
    stamps: Stamps | None = None,
    sheet: str | None = None,
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
    basis: Literal["split", "total"] | None = None,
) -> Backtests:
    """Reads backtests that any tool made. Raises `DataError`, naming the flag to pass, for what is ambiguous.

    Parameters
    ----------
    source : path, pandas or Polars frame, pandas Series or vectorbt.Portfolio
    benchmarks : one, or a list or tuple of them
        Each is a column of `source`, a path, `PATH:COLUMN`, a frame or a series.
    cash : optional
        A rate in percent a year, or any form of a benchmark.

    The other parameters are the flags in `docs/judge-files.md`. None leaves one to the table.
    """
    notes: list[str] = []
    reading = ReadOptions(basis=basis, date_order=date_order, decimal=decimal, time_zone=time_zone, note=notes.append)
    if is_portfolio(source):
        values, units = "returns", "fraction"
    excess, total = ((names,) if isinstance(names, str) else tuple(names) for names in (over_cash, total_return))
    options = Options(reading, values, units, benchmark_values, benchmark_units, cash_units, stamps, excess, total)
    given = list(benchmarks) if isinstance(benchmarks, list | tuple) else [] if benchmarks is None else [benchmarks]
    rate = fixed_rate(cash, options)

    columns = _source_columns(source, sheet, [*given, cash], options)
    fingerprint, is_library = columns.fingerprint(), has_factors(columns.names)
    places = [_place(benchmark, columns) for benchmark in given]
    bill = bill_place(columns)
    cash_place = bill if cash is None else None if rate is not None else _place(cash, columns)
    own = {place: columns.copy_of([place]) for place in (*places, cash_place) if place is not None}
    judged = [at for at in range(len(columns.names)) if at not in own and at != bill]
    variants = read_variants(columns, judged, [place for place in places if place is not None], options)
    notes += columns.notes
    if bill is not None and bill not in own:
        notes.append(f"Left out {columns.names[bill]}, which is a cash rate and no variant.")

    found: list[Benchmark] = []
    for benchmark, place in zip(given, places, strict=True):
        if place is None:
            found += table_benchmarks(_other_table(benchmark, columns, "--benchmark", options), options)
        else:
            found.append(column_benchmark(own[place].copy_of([0]), variants, options, beside_factors=is_library))
    check_names(found, options)

    if rate is not None:
        earned: Floats | None = fixed_cash(rate, variants.periods, options)
    elif cash_place is not None:
        column = Bill(own[cash_place], variants.units, is_library and cash_place == bill)
        earned = series_cash(column, variants.periods, options)
    elif cash is not None:
        table = _other_table(cash, columns, "--cash", options)
        column = Bill(cash_column(table), None, has_factors(table.columns.names))
        earned = series_cash(column, variants.periods, options)
    else:
        bills = (series_cash(other.bill, variants.periods, options) for other in found if other.bill is not None)
        earned = next(bills, None)
    if is_library and bill is not None and earned is not None:
        _fund_factors(variants, earned, options)
    backtests = _on_shared_dates(variants, mark_over_cash(found, earned, options), earned, options)
    return replace(backtests, notes=tuple(dict.fromkeys(notes)), fingerprint=fingerprint)


def _source_columns(source: Any, sheet: str | None, others: Sequence[object], options: Options) -> Columns:
    if isinstance(source, str | os.PathLike):
        grid = one_grid(file_grids(source), sheet, Path(source).name, "--sheet")
    else:
        grid = one_grid({"": object_grid(source, "source", "backtest")}, sheet, "A frame", "--sheet")
    named = {other.casefold() for other in others if isinstance(other, str)}
    return read_columns(grid, options.reading, options.values, named)


def _place(given: object, columns: Columns) -> int | None:
    """The column that `given` names, if it names one. A `Path` never does."""
    return columns.find(str(given)) if isinstance(given, str | int) else None


def _other_table(given: Any, columns: Columns, flag: str, options: Options) -> OtherTable:
    table = open_table(given, columns, flag, options)
    for note in table.columns.notes:
        options.note(note)
    return table


def _fund_factors(variants: Variants, cash: Floats, options: Options) -> None:
    """Adds cash to the variants that are factors, since it will be taken from every variant."""
    names = variants.columns.names
    places = [at for at, name in enumerate(names) if is_long_short(name, beside_factors=True) or says_over_cash(name)]
    if variants.values == "returns" and places:
        variants.columns.values[places] += cash
        options.note(f"Added cash to {listed(names[at] for at in places)}, which the table gives over cash.")


def _on_shared_dates(
    variants: Variants, benchmarks: Sequence[Benchmark], earned: Floats | None, options: Options
) -> Backtests:
    periods = variants.periods
    cash = np.zeros(len(periods.ends)) if earned is None else earned
    factors = {
        benchmark.series.name: excess_returns(benchmark, periods, np.nan_to_num(cash), options)
        for benchmark in benchmarks
    }
    if names := [benchmark.series.name for benchmark in benchmarks if benchmark.is_over_cash]:
        options.note(f"Took {listed(names)} as already over cash.")
    if earned is not None and (names := [name for name in factors if name not in names]):
        options.note(f"Took cash off {listed(names, len(names))}. --over-cash names one that is over cash already.")
    covered = covered_periods(factors | {"the cash rate": cash}, periods, options)
    columns = variants.columns.cut_to(range(len(variants.columns.names)), covered)
    factors = {name: returns[covered] for name, returns in factors.items()}
    if flat := [name for name, returns in factors.items() if not np.ptp(returns)]:
        raise DataError(f"{flat[0]} never changes, so it is no benchmark. If it is a rate, pass it with --cash.")
    check_lags(columns.values, factors, periods, options)
    return Backtests(
        periods.ends[covered],
        periods.frequency,
        periods.per_year,
        columns.names,
        columns.params,
        columns.values,
        factors,
        cash[covered],
        has_cash=earned is not None,
        notes=(),
    )
