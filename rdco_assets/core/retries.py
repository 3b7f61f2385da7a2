"""The retry policy for every request to a vendor or a broker."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def with_retries(
    request: Callable[[], T],
    retries: Mapping[type[BaseException], int],
    wait_seconds: Callable[[Any, int], float],
    sleep: Callable[[float], None],
) -> T:
    """Calls `request` until it succeeds, retrying each exact type of error at most `retries[type]` times.

    `wait_seconds` is called only before a retry, with the error and the number of earlier retries of any type. The last
    error is raised as it is, with no earlier one chained to it.
    """
    from tenacity import RetryCallState, Retrying, retry_if_exception  # Slow to import, and few commands need it.

    left = Counter(retries)

    def may_retry(error: BaseException) -> bool:
        left[type(error)] -= 1
        return left[type(error)] >= 0

    def wait(state: RetryCallState) -> float:
        return wait_seconds(state.outcome and state.outcome.exception(), state.attempt_number - 1)

    return Retrying(retry=retry_if_exception(may_retry), wait=wait, sleep=sleep)(request)
