"""Takes out of Bar 1 what the owner already knew from watching other candidates' P&L."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rdco_assets.core.units import Floats, Mask
from rdco_assets.validation.stats.residuals import Factors

# With fewer bars than this for each slope, a regression fits noise.
BARS_PER_SLOPE = 10


@dataclass(frozen=True, eq=False)
class Watched:
    """The bars on which a candidate's P&L was seen, and its net returns on every bar. None if they cannot be had."""

    seen: Mask
    returns: Floats | None

    def where(self, kept: Mask) -> "Watched":
        return Watched(self.seen[kept], None if self.returns is None else self.returns[kept])


def hedged(residuals: Floats, factors: Factors, watched: Sequence[Watched]) -> Floats:
    """The residuals less the gain that watched returns explain, spread over the watched bars.

    Only the mean is hedged. Taking the noise out too would let a copy pass on any steady sliver, such as a lower cost,
    and crediting an explained loss would let it pass for being less bad than something that was watched.
    """
    if not watched:
        return residuals
    seen = np.column_stack([watch.seen for watch in watched])
    gain = 0.0
    for active in np.unique(seen[seen.any(axis=1)], axis=0):
        together = [watch for watch, is_active in zip(watched, active, strict=True) if is_active]
        gain += _explained_gain(residuals, factors, together, (seen == active).all(axis=1))
    known = seen.any(axis=1)
    return residuals - np.where(known, max(gain, 0.0) / max(int(known.sum()), 1), 0.0)


def _explained_gain(residuals: Floats, factors: Factors, watched: Sequence[Watched], bars: Mask) -> float:
    """All but the intercept, over bars on which the same candidates were watched. All of it, if none can be fitted.

    The factors are fitted too: a watched return is partly market, which the residuals have already shed.
    """
    series = [factors.index, factors.surface, *(watch.returns for watch in watched if watch.returns is not None)]
    if any(watch.returns is None for watch in watched) or bars.sum() < BARS_PER_SLOPE * len(series):
        return float(residuals[bars].sum())
    excess = np.column_stack(series)[bars] - factors.cash[bars, None]
    slopes = np.linalg.lstsq(excess - excess.mean(axis=0), residuals[bars], rcond=1e-4)[0]
    return float(excess.sum(axis=0) @ slopes)
