"""Which dates are sealed when. It reads dates and the registered policy, and never a result."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.data.calendar import sessions_after
from rdco_assets.holdout.ledger.rows import FirstBlock, Resealed
from rdco_assets.holdout.ledger.state import HoldoutState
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


def reseal_date(epoch: date, number: int, blocked_through: date, sessions: Sequence[date], bars: int) -> date:
    """The later of the first trading day after the epoch's `number`-th anniversary, and the `bars`-th not in a block.

    Trading days are `sessions` as far as those go, and the exchange calendar's after that.
    """
    anniversary = _anniversary(epoch, number)
    return max(_nth_after(sessions, anniversary, 1), _nth_after(sessions, blocked_through, bars))


def projected_calendar(epoch: date, sessions: Sequence[date], bars: int, years: int) -> list[date]:
    """The first reseals after an epoch."""
    days = [epoch]
    for number in range(1, years + 1):
        days.append(reseal_date(epoch, number, days[-1], sessions, bars))
    return days[1:]


def next_reseal_date(state: HoldoutState, sessions: Sequence[date]) -> date | None:
    if not (state.epoch and state.blocks):
        return None
    newest = list(state.blocks.values())[-1]
    return reseal_date(state.epoch.as_of, state.reseals + 1, newest.end, sessions, state.policy.holdout.reseal_bars)


def due_reseal(state: HoldoutState, sessions: Sequence[date]) -> Resealed | None:
    """The next reseal, if its day is among `sessions`. One that is caught up late is the same as one made on time."""
    day = next_reseal_date(state, sessions)
    if day is None or not sessions or day > sessions[-1]:
        return None
    if state.train_end and sessions[0] > state.train_end:
        return None  # The older bars were lost and are not back yet, so the gap cannot be counted.
    settings = state.policy.holdout
    older = [block for block in state.blocks.values() if block.id != state.growing_id]
    first, fresh = (bisect_right(sessions, block.end) for block in (older[-1], list(state.blocks.values())[-1]))
    through = bisect_right(sessions, day)
    leaving = ("RETIRED", "SEALED") if through - first >= settings.min_block_bars else ("RETIRED",)
    # TRAIN is one unbroken run of dates, so a retired block waits behind an older one that still answers.
    outside = [block for block in older if block.state != "TRAIN"]
    promoted = list(takewhile(lambda block: block.state in leaving, outside))
    wall = outside[len(promoted)].start if len(promoted) < len(outside) else sessions[first]
    before_gap = sessions[bisect_left(sessions, wall) - settings.gap_bars - 1]
    return Resealed(
        number=state.reseals + 1,
        on=day,
        block_id=state.growing_id,
        start=sessions[first],
        bars=through - first,
        bars_added=through - fresh,
        promoted=tuple(block.id for block in promoted),
        train_end=state.train_end if state.train_end and not promoted else before_gap,
        released=tuple(block.id for block in state.symbol_blocks.values() if block.state == "RETIRED"),
    )


def _anniversary(day: date, years: int) -> date:
    """29 February's is 28 February."""
    if (day.month, day.day) == (2, 29):
        return date(day.year + years, 3, 1) - timedelta(days=1)
    return day.replace(year=day.year + years)


def _nth_after(sessions: Sequence[date], day: date, count: int) -> date:
    known = sessions[bisect_right(sessions, day) :]
    if len(known) >= count:
        return known[count - 1]
    return sessions_after(known[-1] if known else day, count - len(known))[-1]


def _no_capacity(bars: int, train_bars: int, served_bars: int, spare: int, settings: HoldoutSettings) -> str:
    train = (
        f"{served_bars:,} were already served to research"
        if served_bars > train_bars
        else f"TRAIN needs {train_bars:,}"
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
