"""What cash earned in each of the variants' periods."""

import re
from contextlib import suppress
from numbers import Real

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.alignment import compounded
from rdco_assets.data.readers.backtests.benchmarks import return_series
from rdco_assets.data.readers.backtests.columns import Columns, has_values
from rdco_assets.data.readers.backtests.options import CashUnits, Options, Units
from rdco_assets.data.readers.backtests.other_tables import OtherTable
from rdco_assets.data.readers.backtests.periods import Periods, periods_of
from rdco_assets.data.readers.backtests.units import stated_units
from rdco_assets.data.readers.columns import FIELDS, find, key

# The yearly rates that one of several readings must give, on average, to be believed.
_PLAUSIBLE = (0.002, 0.2)
# In percent a year.
_POSSIBLE = (-10.0, 100.0)
# A monthly series of rates is carried for this long.
_CARRY = np.timedelta64(45, "D")
_YEARLY_NAME = re.compile("|".join((*FIELDS["rates"], "tb3ms|dtb4wk|dgs1mo|dff|effr|fedfunds(eff)?|sofr|irx|bill")))
_PERIOD_NAME = re.compile(r"rf|.*returns?")
_MEANINGS: dict[CashUnits, str] = {
    "percent-a-year": "a rate in percent a year",
    "fraction-a-year": "a yearly rate in fractions",
    "percent": "each period's return in percent",
    "fraction": "each period's return in fractions",
    "equity": "prices",
}


def fixed_rate(cash: object) -> float | None:
    """The rate in percent a year, if `cash` is a number or the text of one."""
    if isinstance(cash, Real | str) and not isinstance(cash, bool):
        with suppress(ValueError):
            return float(cash.strip().removesuffix("%") if isinstance(cash, str) else cash)
    return None


def fixed_cash(rate: float, periods: Periods, options: Options) -> Floats:
    if options.cash_units not in (None, "percent-a-year"):
        raise DataError("A number given for --cash is always in percent a year. Leave out --cash-units.")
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


def series_cash(column: Columns, periods: Periods, options: Options, units: Units | None) -> Floats:
    """Cash's returns from a column, NaN where it has none. `units` are those of the returns beside it, if any."""
    column = column.cut_to([0], has_values(column.values, [0]))
    name, values = column.names[0], column.values[0]
    if not len(values):
        raise DataError(f"{column.source} has no values in {name}. Check --cash.")
    meaning = options.cash_units or _meaning(column, options, units)
    options.note(f"Read the cash rate from {name} in {column.source}, as {_MEANINGS[meaning]}.")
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


def _meaning(column: Columns, options: Options, units: Units | None) -> CashUnits:
    """The one reading that the name gives, or that makes a plausible rate of the numbers."""
    name, values = key(column.names[0]), column.values[0]
    if _YEARLY_NAME.fullmatch(name) and not (values.any() and np.abs(values).max() < 0.002):
        return "percent-a-year"
    if not values.any():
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
    units = "fraction" if column.have_signs[0] else units or stated_units(column)
    if _PERIOD_NAME.fullmatch(name) and units and yearly[units] <= _PLAUSIBLE[1]:
        return units
    plausible = [meaning for meaning, rate in yearly.items() if _PLAUSIBLE[0] <= rate <= _PLAUSIBLE[1]]
    # Rates were near zero for years, so a small number may be a yearly one that is not plausible on average.
    if len(plausible) == 1 and not (plausible == ["fraction-a-year"] and not column.have_signs[0]):
        return plausible[0]
    raise DataError(
        f"{column.names[0]} in {column.source} does not show what its numbers mean. Pass --cash-units percent-a-year "
        "or fraction-a-year for a yearly rate, percent or fraction for each period's return, or equity for prices."
    )
