"""When the account decides, when each symbol may be traded or bought, and when its bars end."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.exchange import next_scheduled
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import HORIZONS, Dates, Horizon

# Day 0 of `datetime64` is a Thursday.
DAYS_FROM_MONDAY_TO_EPOCH = 3

# A named horizon, or one boolean for each bar of the tape that marks the decision days.
Timing = Horizon | NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Schedule:
    """`last_bars` is each symbol's last row with a close, or -1. `decision_days` keeps each horizon's, once asked."""

    last_bars: NDArray[np.int64]
    buyable: NDArray[np.bool_]
    tradable: NDArray[np.bool_]
    decision_days: dict[Horizon, NDArray[np.bool_]] = field(default_factory=dict)


_schedules: WeakKeyDictionary[Tape, Schedule] = WeakKeyDictionary()


def schedule_of(tape: Tape) -> Schedule:
    """The tape's schedule, worked out once: it costs more than a backtest, and a sweep runs thousands on one tape."""
    if tape not in _schedules:
        rows = np.arange(len(tape.dates), dtype=np.int64)[:, None]
        _schedules[tape] = Schedule(
            last_bars=np.where(np.isnan(tape.close), -1, rows).max(axis=0, initial=-1),
            buyable=_or_always(tape.members, tape),
            tradable=_or_always(tape.tradable, tape),
        )
    return _schedules[tape]


def _or_always(allowed: NDArray[np.bool_] | None, tape: Tape) -> NDArray[np.bool_]:
    return np.ones(tape.close.shape, np.bool_) if allowed is None else np.ascontiguousarray(allowed)


def decision_days(tape: Tape, horizon: Timing) -> NDArray[np.bool_]:
    """Return a new boolean array, one entry a bar, that marks the closes at which weights are read.

    Parameters
    ----------
    tape : Tape
    horizon : {"daily", "weekly", "monthly", "month-end"} or ndarray of bool
        Every bar, the first bar of each week (Monday to Sunday), the first of each month, or each month's last
        scheduled session. If that has no bar, the next bar decides. The tape's first bar always does. An array is
        checked and copied.

    Raises
    ------
    ValueError
        If an array is not one boolean for each bar.

    Examples
    --------
    On a `tape` of four bars, from Wednesday 31 January to Monday 5 February:

    >>> decision_days(tape, "weekly").tolist()
    [True, False, False, True]
    >>> decision_days(tape, "monthly").tolist()
    [True, True, False, False]
    >>> decision_days(tape, "month-end").tolist()
    [True, False, False, False]
    """
    if isinstance(horizon, str):
        if horizon not in (known := schedule_of(tape).decision_days):
            known[horizon] = first_bars(tape.dates, horizon)
        return known[horizon].copy()
    days = np.array(horizon)
    if days.dtype != np.bool_ or days.shape != tape.dates.shape:
        raise ValueError(
            f"Decision days must be {len(tape.dates)} booleans, one a bar, not {days.dtype} of shape {days.shape}."
        )
    return days


def check_start(tape: Tape, start: int) -> None:
    """Raise `ValueError` unless `start` is a bar of the tape other than the first."""
    if not 1 <= start < len(tape.dates):
        raise ValueError(f"start must lie between 1 and {len(tape.dates) - 1}, the tape's last bar, not {start}.")


def first_bars(dates: Dates, horizon: Horizon) -> NDArray[np.bool_]:
    """Marks the first of these dates in each day, week or month. At `month-end`, a month starts a session early."""
    if horizon not in HORIZONS:
        raise KeyError(horizon)
    if horizon == "month-end":
        return first_bars(next_scheduled(dates), "monthly")
    periods = dates.astype("datetime64[M]" if horizon == "monthly" else "datetime64[D]").astype(np.int64)
    if horizon == "weekly":
        periods = (periods + DAYS_FROM_MONDAY_TO_EPOCH) // 7
    return np.diff(periods, prepend=periods[:1] - 1) > 0
