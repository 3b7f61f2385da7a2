"""The variants' returns, and their periods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.words import counted, listed
from rdco_assets.data.readers.backtests.columns import Columns, has_values
from rdco_assets.data.readers.backtests.conversion import difference_equity, scale_returns
from rdco_assets.data.readers.backtests.limits import MAX_VARIANTS, too_many_variants
from rdco_assets.data.readers.backtests.options import Options, Units, Values
from rdco_assets.data.readers.backtests.periods import Periods, periods_of
from rdco_assets.data.readers.backtests.units import decide_units, decide_values, profiles
from rdco_assets.data.readers.columns import field_of

# If more of the dates than this are empty throughout, they are no periods: weekends, say.
_MOST_EMPTY_DATES = 0.2


@dataclass(frozen=True, eq=False)
class Variants:
    """`columns` hold returns as fractions, one for each of `periods`. The file had `values`, in `units` if returns."""

    columns: Columns
    periods: Periods
    values: Values
    units: Units | None


def read_variants(columns: Columns, places: Sequence[int], benchmarks: Sequence[int], options: Options) -> Variants:
    """The series at `places` as returns. Those at `benchmarks` may show their units. It overwrites `columns`."""
    _check_variants(columns, places)
    markets = profiles(columns.copy_of([place for place in benchmarks if not columns.have_signs[place]]))
    columns = _without_empty_dates(columns, places, options)
    periods = periods_of(columns.dates, columns.source, options.stamps)
    series = [] if options.values == "equity" or (options.values and options.units) else profiles(columns)
    are_returns = options.values is None and not series and (options.units or not (np.abs(columns.values) > 0).any())
    values = options.values or ("returns" if are_returns else decide_values(columns, series, "--values"))

    units, gaps = None, periods.ends[periods.after_gap]
    if values == "equity":
        if options.units and not options.values:
            raise DataError(
                f"{columns.source} looks like equity curves, which have no units. Leave out --units, "
                "or pass --values returns."
            )
        difference_equity(columns, "--values")
        columns = columns.cut_to(range(len(places)), np.arange(len(columns.dates)) > 0)
        periods, what = periods.between_levels(), "equity curves"
    else:
        units = decide_units(columns, series, periods.per_year, options.units, "--units", markets)
        scale_returns(columns, units, "--units")
        what = "returns in percent" if units == "percent" else "returns in fractions"

    options.note(f"Read as {periods.frequency} {what}.")
    if periods.frequency == "daily" and periods.per_year != 252:
        options.note(f"Its calendar has {periods.per_year:g} days a year.")
    if periods.were_starts:
        options.note("Took each date for the start of its period, and moved it to the end. --stamps end keeps it.")
    if len(gaps):
        options.note(f"Whole periods are missing before {listed(map(str, gaps), 3)}.")
    _note_blanks(columns, values, options)
    return Variants(columns, periods, values, units)


def _check_variants(columns: Columns, places: Sequence[int]) -> None:
    if not places:
        raise DataError(f"{columns.source} has no column left to judge. Check --benchmark and --cash.")
    if len(places) > MAX_VARIANTS:
        raise too_many_variants(columns.source)
    if len(places) < 20 and {field_of(columns.names[place]) for place in places} >= {"open", "high", "low", "close"}:
        raise DataError(
            f"{columns.source} holds price bars, not backtests. Pass it with --benchmark, or keep only its closes."
        )


def _without_empty_dates(columns: Columns, places: Sequence[int], options: Options) -> Columns:
    """Leaves out the empty dates at either end, and those between if they are too many to be holes."""
    filled = has_values(columns.values, places)
    if not filled.any():
        raise DataError(f"{columns.source} has dates but no values. Export it again.")
    kept = np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]
    if (kept & ~filled).sum() > _MOST_EMPTY_DATES * kept.sum():
        kept = filled
    if not kept.all():
        options.note(f"Left out {counted(int((~kept).sum()), 'date')} on which no variant has a value.")
    return columns.cut_to(places, kept)


def _note_blanks(columns: Columns, values: Values, options: Options) -> None:
    empty, holed, ragged = [], [], 0
    for name, returns in zip(columns.names, columns.values, strict=True):
        known = np.flatnonzero(~np.isnan(returns))
        if not len(known):
            empty.append(name)
            continue
        span = known[-1] - known[0] + 1
        ragged += span < len(returns)
        if len(known) < span:
            holed.append(name)
    if ragged:
        options.note(f"A late start or an early end leaves {counted(int(ragged), 'variant')} with fewer dates.")
    if holed:
        meaning = "is no return, not a zero" if values == "returns" else "adds its move to the next value's return"
        options.note(f"Values are missing inside {listed(holed, 3)}: a blank {meaning}.")
    if empty:
        options.note(f"Kept {counted(len(empty), 'variant')} with no returns, to count as tried: {listed(empty, 3)}.")
