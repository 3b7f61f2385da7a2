"""When the calendar will next bring a block with budget."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date

from rdco_assets.data.calendar import sessions_after
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.seal.reseal_calendar import reseal_date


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
        day, first = (
            reseal_date(state.epoch.as_of, number, through, days, settings.reseal_bars),
            bisect_right(days, through),
        )
        start, bars, through = start or days[first], bars + bisect_right(days, day) - first, day
        if bars >= settings.min_block_bars:
            if state.burned_through is None or start > state.burned_through:
                return day
            start, bars = None, 0
    return None
