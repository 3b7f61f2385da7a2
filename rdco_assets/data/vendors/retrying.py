"""How a failed request to any vendor is retried."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from rdco_assets.core.errors import DataError
from rdco_assets.core.retries import with_retries
from rdco_assets.data.vendors.errors import UnavailableError
from rdco_assets.data.vendors.timing import Clock

# The waits before each retry, where the source names none. One that names a longer wait is out of quota.
BACKOFF_SECONDS = (2.0, 10.0, 30.0)
LONGEST_WAIT_SECONDS = 120
OUT_OF_QUOTA = "Its limit on requests is used up. Run `rdco fetch` again later; it resumes where it stopped."

T = TypeVar("T")

log = logging.getLogger("rdco")


@dataclass(eq=False)
class TransientError(Exception):
    """A failure that is worth a retry. `error` is raised if the retries run out. `retry_after` is that header."""

    error: DataError
    retry_after: str = ""


def retried(attempt: Callable[[], T], clock: Clock) -> T:
    def announce_wait(failure: TransientError, earlier_retries: int) -> float:
        seconds = _seconds(failure.retry_after, clock.now()) or BACKOFF_SECONDS[earlier_retries]
        if seconds > LONGEST_WAIT_SECONDS:
            raise UnavailableError(OUT_OF_QUOTA)
        log.info("No answer yet; asking again in %.0f s.", seconds)
        return seconds

    try:
        return with_retries(attempt, {TransientError: len(BACKOFF_SECONDS)}, announce_wait, clock.sleep)
    except TransientError as failure:
        error = failure.error
    raise error


def _seconds(retry_after: str, now: datetime) -> float | None:
    """`Retry-After` is written as seconds or as a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        until = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(0.0, (until.replace(tzinfo=until.tzinfo or UTC) - now).total_seconds())
