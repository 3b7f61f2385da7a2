"""Chooses the dates of the first block, or says why there are too few."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.holdout.ledger.rows import FirstBlock
from rdco_assets.holdout.settings import HoldoutSettings


def first_block(
    sessions: Sequence[date], train_bars: int, served_through: date | None, settings: HoldoutSettings
) -> FirstBlock:
    """The newest bars of `sessions`, as many as leave TRAIN its `train_bars` and every date that it was served."""
    served_bars = bisect_right(sessions, served_through) if served_through else 0
    spare = len(sessions) - max(train_bars, served_bars) - settings.gap_bars
    if spare < settings.min_block_bars:
        raise RefusedError(_no_capacity(len(sessions), train_bars, served_bars, spare, settings))
    bars = min(spare, max(settings.first_block_bars, settings.min_block_bars))
    return FirstBlock(
        start=sessions[-bars],
        end=sessions[-1],
        bars=bars,
        budget=settings.budget(bars),
        train_end=sessions[-bars - settings.gap_bars - 1],
    )


def _no_capacity(bars: int, train_bars: int, served_bars: int, spare: int, settings: HoldoutSettings) -> str:
    train = (
        f"{served_bars:,} were already served to research"
        if served_bars > train_bars
        else f"the `[sweep]` settings need {train_bars:,} for TRAIN"
    )
    short = settings.min_block_bars - spare
    kind = "newer" if served_bars > train_bars else "more"
    advice = f"Import {short:,} {kind} bars (about {short / BARS_PER_YEAR:.1f} years)"
    if spare >= max(BARS_PER_YEAR, settings.bars_per_query):
        small = max(min(300, spare), settings.bars_per_query)
        advice += f", or accept a shorter, weaker block with `rdco seal --block-bars {small}`"
    return (
        f"There is no holdout capacity: of {bars:,} bars, {train} and the gap takes {settings.gap_bars}, which leaves "
        f"{max(spare, 0):,} where a block needs {settings.min_block_bars:,}. {advice}."
    )
