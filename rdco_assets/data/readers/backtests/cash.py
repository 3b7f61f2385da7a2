"""What cash earned in each of the variants' periods."""

import re
from dataclasses import replace
from numbers import Real

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.alignment import compounded
from rdco_assets.data.readers.backtests.benchmarks import Bill, return_series
from rdco_assets.data.readers.backtests.columns import Columns, has_values
from rdco_assets.data.readers.backtests.options import CashUnits, Options
from rdco_assets.data.readers.backtests.other_tables import OtherTable
from rdco_assets.data.readers.backtests.periods import Periods, periods_of
from rdco_assets.data.readers.backtests.units import stated_units
from rdco_assets.data.readers.columns import FIELDS, find, key

# The yearly rates that one of several readings must give, on average, to be believed.
_PLAUSIBLE = (0.002, 0.2)
# A yearly rate under this, as written, may be a fraction.
_SURELY_PERCENT = 0.2
# In percent a year.
_POSSIBLE = (-10.0, 100.0)
# A monthly series of rates is carried for this long.
_CARRY = np.timedelta64(45, "D")
_YEARLY_NAME = re.compile("|".join((*FIELDS["rates"], "tb3ms|dtb4wk|dgs1mo|dff|effr|fedfunds(eff)?|sofr|irx|bill")))
_PERIOD_NAME = re.compile(r"rf|riskfree|.*returns?")
_MEANINGS: dict[CashUnits, str] = {
    "percent-a-year": "a rate in percent a year",
    "fraction-a-year": "a yearly rate in fractions",
    "percent": "each period's return in percent",
    "fraction": "each period's return in fractions",
    "equity": "prices",
}


def fixed_rate(cash: object, options: Options) -> float | None:
    """The rate in percent a year, if `cash` is a number or the text of one."""
    if not isinstance(cash, Real | str) or isinstance(cash, bool):
        return None
    has_sign = isinstance(cash, str) and cash.strip().endswith("%")
    try:
        rate = float(cash.strip().removesuffix("%") if isinstance(cash, str) else cash)
    except ValueError:
        return None
    if options.cash_units == "fraction-a-year" and not has_sign:
        return 100 * rate
    if options.cash_units not in (None, "percent-a-year"):
        raise DataError(f"--cash {cash} is a yearly rate, so it is not {options.cash_units}. Leave out --cash-units.")
    if 0 < rate < _SURELY_PERCENT and not (has_sign or options.cash_units):
        raise DataError(
            f"--cash {rate:g} may mean {100 * rate:g}% or {rate:g}% a year. Pass --cash {100 * rate:g}% or "
            f"--cash {rate:g}%."
        )
    return rate


def fixed_cash(rate: float, periods: Periods, options: Options) -> Floats:
    if not _POSSIBLE[0] <= rate <= _POSSIBLE[1]:
        raise DataError(f"--cash {rate:g} is no rate in percent a year. Pass one like 4.5.")
    options.note(f"Cash earns {rate:g}% a year.")
    return np.full(len(periods.ends), rate / 100 / periods.per_year)


def cash_column(table: OtherTable) -> Columns:
    """The column that was picked, the only one, or the one that is named as the bill rate."""
    columns = table.columns
    named = find(columns.names, {"cash": (*FIELDS["rates"], "rf")}).get("cash", [])
    places = [table.picked] if table.picked is not None else named or list(range(len(columns.names)))
    if len(places) > 1:
        raise DataError(f"{columns.source} has several series: {listed(columns.names)}. Pass --cash FILE:COLUMN.")
    return columns.copy_of(places)


def series_cash(bill: Bill, periods: Periods, options: Options) -> Floats:
    """Cash's returns from a column, NaN where it has none."""
    column = bill.column.cut_to([0], has_values(bill.column.values, [0]))
    name, values = column.names[0], column.values[0]
    if not len(values):
        raise DataError(f"{column.source} has no values in {name}. Check --cash.")
    meaning = options.cash_units or _meaning(replace(bill, column=column), options)
    earned = _read_as(meaning, column, periods, options)
    if len(known := earned[~np.isnan(earned)]):
        options.note(
            f"Read the cash rate from {name} in {column.source}, as {_MEANINGS[meaning]}: "
            f"{known.mean() * periods.per_year:.2%} a year on average."
        )
    return earned


def _read_as(meaning: CashUnits, column: Columns, periods: Periods, options: Options) -> Floats:
    name, values = column.names[0], column.values[0]
    if meaning == "percent-a-year" or meaning == "fraction-a-year":
        rates = values if meaning == "fraction-a-year" or column.have_signs[0] else values / 100
        if 100 * rates.min() < _POSSIBLE[0] or 100 * rates.max() > _POSSIBLE[1]:
            raise DataError(f"{name} in {column.source} is not {_MEANINGS[meaning]}. Check --cash and --cash-units.")
        return _earned(column.dates, rates, periods)
    if meaning == "equity":
        series = return_series(column, "equity", None, options, "--cash")
    else:
        series = return_series(column, "returns", meaning, options, "--cash")
    return compounded(series, periods)


def _earned(dates: Dates, rates: Floats, periods: Periods) -> Floats:
    """A period earns the last yearly rate that is dated by its start, as in the engine, or else the first within it."""
    place = np.maximum(np.searchsorted(dates, periods.starts, "right") - 1, 0)
    is_known = (dates[place] <= periods.ends) & (periods.starts - dates[place] <= _CARRY)
    return np.where(is_known, rates[place] / periods.per_year, np.nan)


def _meaning(bill: Bill, options: Options) -> CashUnits:
    """The one reading that the name gives, or that makes a plausible rate of the numbers."""
    column = bill.column
    name, values = key(column.names[0]), column.values[0]
    largest = np.abs(values).max()
    if _YEARLY_NAME.fullmatch(name) and largest >= _PLAUSIBLE[0]:
        if largest < _SURELY_PERCENT and not column.have_signs[0]:
            raise _in_doubt(column)
        return "percent-a-year"
    if not largest:
        return "percent-a-year"
    per_year = periods_of(column.dates, f"{column.names[0]} in {column.source}", options.stamps).per_year
    if values.min() > 0.5:
        growth = values[1:] / values[:-1] - 1
        if values.min() > _POSSIBLE[1] / 2 or (np.median(growth) > 0 and np.abs(growth).max() * per_year < 0.5):
            return "equity"
    mean = abs(values.mean())
    yearly: dict[CashUnits, float] = {"fraction": mean * per_year, "fraction-a-year": mean}
    if not column.have_signs[0]:
        yearly |= {"percent": mean * per_year / 100, "percent-a-year": mean / 100}
    plausible = [meaning for meaning, rate in yearly.items() if _PLAUSIBLE[0] <= rate <= _PLAUSIBLE[1]]
    yearlies = [yearly[meaning] for meaning in plausible if meaning.endswith("a-year")]
    units = "fraction" if column.have_signs[0] else bill.units or stated_units(column)
    if units and bill.beside_factors and yearly[units] <= _PLAUSIBLE[1]:
        return units
    # Percent that is rounded to a few hundredths, in years of low rates, would pass for fractions.
    is_coarse = not units and np.allclose(values, values.round(3), rtol=0, atol=1e-9)
    readings: list[CashUnits] = [units] if units and _PERIOD_NAME.fullmatch(name) else plausible
    periodic = [
        meaning
        for meaning in readings
        if meaning in ("fraction", "percent")
        and yearly[meaning] * largest <= _PLAUSIBLE[1] * mean
        and not (meaning == "fraction" and is_coarse)
    ]
    if _PERIOD_NAME.fullmatch(name) and len(periodic) == 1:
        # A low yearly rate is no rival to an ordinary return, and none is to a series that looks like French's own.
        varies = bool(np.ptp(values))
        is_frenchs = varies and column.names[0] == "RF" and yearly[periodic[0]] <= 0.1
        if is_frenchs or max(yearlies, default=0) < (0.01 if varies else 0.005):
            return periodic[0]
    # Rates were near zero for years, so a small number may be a yearly one that is not plausible on average.
    usual = "fraction-a-year" if column.have_signs[0] else "percent-a-year"
    if len(plausible) == 1 and plausible[0] in (*periodic, usual):
        return plausible[0]
    raise _in_doubt(column)


def _in_doubt(column: Columns) -> DataError:
    return DataError(
        f"{column.names[0]} in {column.source} does not show what its numbers mean. Pass --cash-units percent-a-year "
        "or fraction-a-year for a yearly rate, percent or fraction for each period's return, or equity for prices."
    )
