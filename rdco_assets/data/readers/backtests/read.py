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
from rdco_assets.data.readers.backtests.alignment import compounded
from rdco_assets.data.readers.backtests.benchmarks import (
    Benchmark,
    bill_place,
    check_names,
    column_benchmark,
    is_over_cash,
    table_benchmarks,
)
from rdco_assets.data.readers.backtests.cash import cash_column, fixed_cash, fixed_rate, series_cash
from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.factors import covered_periods, excess_returns, refuse_shifted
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
    excess = (over_cash,) if isinstance(over_cash, str) else tuple(over_cash)
    options = Options(reading, values, units, benchmark_values, benchmark_units, cash_units, stamps, excess)
    given = list(benchmarks) if isinstance(benchmarks, list | tuple) else [] if benchmarks is None else [benchmarks]
    rate = fixed_rate(cash)

    columns = _source_columns(source, sheet, [*given, cash], options)
    places = [_place(benchmark, columns) for benchmark in given]
    bill = bill_place(columns)
    cash_place = bill if cash is None else None if rate is not None else _place(cash, columns)
    own = {place: columns.copy_of([place]) for place in (*places, cash_place) if place is not None}
    variants = read_variants(columns, [at for at in range(len(columns.names)) if at not in own and at != bill], options)
    notes += columns.notes

    found: list[Benchmark] = []
    for benchmark, place in zip(given, places, strict=True):
        if place is None:
            found += table_benchmarks(_other_table(benchmark, columns, "--benchmark", options), options)
        else:
            found.append(column_benchmark(own[place].copy_of([0]), variants, options))
    check_names(found, options)

    if rate is not None:
        earned: Floats | None = fixed_cash(rate, variants.periods, options)
    elif cash_place is not None:
        earned = series_cash(own[cash_place], variants.periods, options, variants.units)
    elif cash is not None:
        table = _other_table(cash, columns, "--cash", options)
        earned = series_cash(cash_column(table), variants.periods, options, None)
    else:
        earned = _bills(found, variants, options)
    if bill is not None and earned is not None:
        _fund_factors(variants, earned, options)
    return replace(_on_shared_dates(variants, found, earned, options), notes=tuple(dict.fromkeys(notes)))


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


def _bills(benchmarks: Sequence[Benchmark], variants: Variants, options: Options) -> Floats | None:
    """The RF of the first table of factors that has one."""
    for benchmark in benchmarks:
        if benchmark.bill is not None:
            options.note(f"Cash earns the RF that comes with {benchmark.series.name}.")
            return compounded(benchmark.bill, variants.periods)
    return None


def _fund_factors(variants: Variants, cash: Floats, options: Options) -> None:
    """Adds cash to the variants that are factors, since it will be taken from every variant."""
    names = variants.columns.names
    if variants.values == "returns" and (places := [at for at, name in enumerate(names) if is_over_cash(name)]):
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
    covered = covered_periods(factors | {"the cash rate": cash}, periods, options)
    columns = variants.columns.cut_to(range(len(variants.columns.names)), covered)
    factors = {name: returns[covered] for name, returns in factors.items()}
    if flat := [name for name, returns in factors.items() if not np.ptp(returns)]:
        raise DataError(f"{flat[0]} never changes, so it is no benchmark. If it is a rate, pass it with --cash.")
    if periods.frequency != "daily" and options.stamps is None:
        refuse_shifted(columns.values, factors)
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
