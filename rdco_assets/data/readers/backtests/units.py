"""Whether numbers are returns or equity, and fractions or percent, where they leave no reasonable doubt."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.errors import DataError
from rdco_assets.core.units import Floats
from rdco_assets.core.words import listed
from rdco_assets.data.readers.backtests.columns import Columns
from rdco_assets.data.readers.backtests.options import Units, Values
from rdco_assets.data.readers.returns import says_percent

# Yearly volatility while invested, as written. Under the first it would be below 0.45% if it were percent, which is
# a bill fund's. Over the second it would be above 300% if it were a fraction. Crypto and short bonds lie between.
SURELY_FRACTION = 0.45
SURELY_PERCENT = 3.0
# A benchmark is a fraction up to this volatility, and so are variants up to this multiple of its own.
_MARKET_FRACTION, _MOST_LEVERAGE = 0.6, 4

# Shorter series do not show whether one value carries over to the next.
_FEWEST_FOR_MEMORY = 12
_PERCENT_NAME = re.compile(r"[(\[]\s*(%|percent)\s*[)\]]|\bin (%|percent)|^returns? ?%$", re.IGNORECASE)


@dataclass(frozen=True)
class Profile:
    """One series in figures. `memory` is near 0 for returns and near 1 for a running total.

    `size` is the root mean square of the values other than zero, and `typical` the same as their mean magnitude
    implies it, which one outlier moves less. `early_step` is the median of its first few changes, and `ruins` counts
    the values under -1.
    """

    name: str
    count: int
    moves: int
    first: float
    early_step: float
    mean: float
    least: float
    largest: float
    memory: float
    size: float
    typical: float
    ruins: int

    @property
    def starts_near_zero(self) -> bool:
        return abs(self.first) <= 4 * self.early_step

    @property
    def is_equity(self) -> bool:
        starts_high = self.first >= 0.5 and not self.starts_near_zero
        has_memory = self.memory > 0.5 or self.count < _FEWEST_FOR_MEMORY
        stays_up = self.least > 0 or (self.memory > 0.8 and self.first > self.largest / 10)
        return starts_high and has_memory and stays_up

    @property
    def is_returns(self) -> bool:
        if self.count < _FEWEST_FOR_MEMORY:
            return self.least < 0 and self.first != 0
        return self.least <= 0 and self.memory < 0.5

    @property
    def is_cumulative(self) -> bool:
        return self.memory > 0.7 and self.starts_near_zero


def profiles(columns: Columns) -> list[Profile]:
    """The profile of each series that varies."""
    found = (_profile(name, values) for name, values in zip(columns.names, columns.values, strict=True))
    return [profile for profile in found if profile]


def values_shown(series: Sequence[Profile]) -> Values | None:
    """What half or more of the series plainly are, if none is plainly anything else."""
    equity, returns, cumulative = _groups(series)
    if returns and not (equity or cumulative) and 2 * len(returns) >= len(series):
        return "returns"
    if equity and not returns and 2 * len(equity) >= len(series) and 10 * len(cumulative) <= len(equity):
        return "equity"
    return None


def decide_values(columns: Columns, series: Sequence[Profile], flag: str) -> Values:
    """Returns or equity. Raises if the numbers do not show which."""
    if shown := values_shown(series):
        return shown
    equity, returns, cumulative = _groups(series)
    if returns and (equity or cumulative):
        others = listed((profile.name for profile in equity or cumulative), 3)
        raise DataError(
            f"{columns.source} mixes returns, such as {returns[0].name}, with levels: {others}. Keep one kind, "
            f"name a column of prices with --benchmark, or pass {flag} returns if all are returns."
        )
    if cumulative:
        raise DataError(
            f"{columns.source} looks like cumulative returns or profits, which start near 0. Add the starting capital "
            f"(1, or 100 in percent) and pass {flag} equity. If they are each period's own, pass {flag} returns."
        )
    raise DataError(
        f"{columns.source} does not show whether it holds returns or equity curves. Pass {flag} returns or "
        f"{flag} equity. A return of 1% must be written 0.01 or 1, and not 1.01."
    )


def units_shown(series: Sequence[Profile], per_year: float, *, expects_fraction: bool = False) -> Units | None:
    """The units, if the other reading is absurd. With `expects_fraction`, all but plain percent is a fraction."""
    if not series:
        return None
    root = math.sqrt(per_year)
    ruins, moves = sum(profile.ruins for profile in series), sum(profile.moves for profile in series)
    if ruins >= max(3, moves / 100) or np.median([profile.typical for profile in series]) * root > SURELY_PERCENT:
        calm = sum(profile.is_returns and profile.size * root < SURELY_FRACTION for profile in series)
        return "percent" if 10 * calm <= len(series) else None
    if any(profile.moves >= 20 and profile.typical * root > SURELY_PERCENT for profile in series):
        return None
    # A steady 1% a year, in percent, would pass for a calm fraction but for its mean.
    gains = [abs(profile.mean) - 3 * profile.size / math.sqrt(profile.count) for profile in series]
    if np.median(gains) * per_year > 0.9:
        return None
    size = np.median([profile.size for profile in series]) * root
    return "fraction" if expects_fraction or size < SURELY_FRACTION else None


def stated_units(columns: Columns) -> Units | None:
    """Percent, if the title or every column's name says so."""
    return "percent" if says_percent(columns.title) or all(map(_PERCENT_NAME.search, columns.names)) else None


def decide_units(
    columns: Columns,
    series: Sequence[Profile],
    per_year: float,
    given: Units | None,
    flag: str,
    markets: Sequence[Profile] = (),
) -> Units:
    """The units of the returns that have no percent sign, or percent if all have it. Raises if they are in doubt.

    `markets` are the benchmarks in the same table.
    """
    signed = {name for name, has_signs in zip(columns.names, columns.have_signs, strict=True) if has_signs}
    bare = [profile for profile in series if profile.name not in signed]
    if signed and not bare:
        if given == "fraction":
            raise DataError(f"{columns.source} has returns with a percent sign. Leave out {flag}.")
        return "percent"
    # vectorbt, which writes the parameters in header rows, writes fractions.
    is_sweep = all(len(params) > 1 for params in columns.params)
    size = statistics.median([profile.size for profile in bare] or [0.0])
    is_like_market = any(
        market.is_returns and size / _MOST_LEVERAGE < market.size < _MARKET_FRACTION / math.sqrt(per_year)
        for market in markets
    )
    shown = units_shown(bare, per_year, expects_fraction=is_sweep or is_like_market)
    if units := given or stated_units(columns) or shown:
        return units
    if not np.any(np.abs(columns.values) > 0):
        return "fraction"
    raise DataError(
        f"{columns.source} does not show whether 1% is written 0.01 or 1. Pass {flag} fraction or {flag} percent."
    )


def _groups(series: Sequence[Profile]) -> tuple[list[Profile], list[Profile], list[Profile]]:
    """The series that look like equity, returns and cumulative returns. Beside returns, a smooth small one is cash."""
    returns = [profile for profile in series if profile.is_returns]
    small = 3 * float(np.median([profile.size for profile in returns])) if returns else 0.0
    levels = [profile for profile in series if profile.largest > small]
    equity = [profile for profile in levels if profile.is_equity]
    return equity, returns, [profile for profile in levels if profile.is_cumulative]


def _profile(name: str, column: Floats) -> Profile | None:
    values = column[~np.isnan(column)]
    if len(values) < 2 or (least := values.min()) == (most := values.max()):
        return None
    largest, mean, moves = max(-least, most), values.mean(), int(np.count_nonzero(values))
    # Scaled, so that no square overflows.
    scaled = values / largest
    steps, centred = np.diff(scaled), scaled - mean / largest
    return Profile(
        name,
        count=len(values),
        moves=moves,
        first=float(values[0]),
        early_step=float(largest * statistics.median(np.abs(steps[steps != 0][:7]).tolist())),
        mean=float(mean),
        least=float(least),
        largest=float(largest),
        memory=float(1 - (steps @ steps) / (2 * (centred @ centred))),
        size=float(largest * math.sqrt(scaled @ scaled / moves)),
        typical=float(largest * np.abs(scaled).sum() / moves * math.sqrt(math.pi / 2)),
        ruins=int((values < -1).sum()) if least < -1 else 0,
    )
