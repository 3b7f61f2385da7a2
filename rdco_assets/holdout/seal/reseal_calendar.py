"""When each reseal is due, and what it does. It reads dates and the registered policy, and never a result."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile

from rdco_assets.data.calendar import sessions_after
from rdco_assets.holdout.ledger.rows import Resealed
from rdco_assets.holdout.ledger.state import HoldoutState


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


def next_budget_date(state: HoldoutState, sessions: Sequence[date]) -> date | None:
    """The reseal that will seal a block that can answer, if the policy and the exchange's calendar stay as they are."""
    if not (state.epoch and state.blocks and sessions):
        return None
    settings, newest = state.policy.holdout, list(state.blocks.values())[-1]
    days = [*sessions, *sessions_after(sessions[-1], 2 * (settings.min_block_bars + settings.reseal_bars))]
    start, bars = (newest.start, newest.bars) if newest.state == "ACCRUING" else (None, 0)
    through, number = newest.end, state.reseals
    while through < days[-1]:
        number += 1
        day = reseal_date(state.epoch.as_of, number, through, days, settings.reseal_bars)
        first = bisect_right(days, through)
        start, bars, through = start or days[first], bars + bisect_right(days, day) - first, day
        if bars >= settings.min_block_bars:
            if state.burned_through is None or start > state.burned_through:
                return day
            start, bars = None, 0
    return None
