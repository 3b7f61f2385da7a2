"""Makes returns, as fractions, of a table's numbers."""

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Floats
from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.options import Units


def scale_returns(columns: Columns, units: Units, flag: str) -> None:
    """Overwrites returns in `units` with fractions. Raises for a loss of more than everything."""
    for name, values, has_signs in zip(columns.names, columns.values, columns.have_signs, strict=True):
        if units == "percent" and not has_signs:
            values /= 100
        if (ruined := values < -1).any():
            hint = f" If it is in percent, pass {flag} percent." if units == "fraction" else ""
            raise DataError(
                f"{columns.source}: {name} loses more than 100% on {columns.dates[ruined.argmax()]}.{hint} "
                "If it was wiped out, write -100% there and leave its later cells blank."
            )


def difference_equity(columns: Columns, flag: str) -> None:
    """Overwrites each equity curve with its returns. The move across missing values falls on the next date with one."""
    for name, values in zip(columns.names, columns.values, strict=True):
        known = np.flatnonzero(~np.isnan(values))
        levels = values[known]
        if len(levels) and levels.min() <= 0:
            _check_ruin(columns, name, levels, known, flag)
        values[:] = np.nan
        with np.errstate(invalid="ignore"):
            values[known[1:]] = levels[1:] / levels[:-1] - 1


def _check_ruin(columns: Columns, name: str, levels: Floats, known: np.ndarray, flag: str) -> None:
    """Equity may fall to zero and stay there."""
    first = int((levels <= 0).argmax())
    if not levels[first:].any():
        return
    if first == 0:
        raise DataError(
            f"{columns.source}: {name} starts at zero or less, so it is no equity curve. Add the starting capital to "
            f"cumulative returns or profits, and leave dates before a start blank. For returns, pass {flag} returns."
        )
    raise DataError(
        f"{columns.source}: the equity of {name} is zero or less on {columns.dates[known[first]]}, and has no returns "
        f"after that. Write 0 there and leave its later cells blank. For returns, pass {flag} returns."
    )
