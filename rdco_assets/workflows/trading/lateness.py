"""How far the bars are behind the exchange's clock."""

from datetime import date, timedelta

from rdco_assets.core.words import counted
from rdco_assets.data.calendar import sessions
from rdco_assets.data.vendors.timing import Clock, finished_session


def lateness(as_of: date | None, pin: date | None) -> str | None:
    """Says so if sessions have finished that the bars do not have, unless the date is pinned."""
    if pin or not as_of or not (behind := sessions_behind(as_of)):
        return None
    return f"The bars end on {as_of}, {counted(behind, 'session')} ago. Run `rdco fetch`, or import newer."


def sessions_behind(day: date) -> int:
    return len(sessions(day + timedelta(days=1), finished_session(Clock().now(), timedelta())))
