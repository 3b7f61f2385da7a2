"""Lends the second worker, and so another core, to long work of rdco's own that would otherwise hold the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import TypeVar, cast

from rdco_assets.core.errors import CannotRunError
from rdco_assets.strategy.limits import WIDEST_LIMITS
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.strategy.worker.session import Session
from rdco_assets.strategy.worker.threads import thread_for

T = TypeVar("T")


@contextmanager
def meanwhile(*tasks: Callable[[], T]) -> Iterator[list[Callable[[], T]]]:
    """Start tasks that can be pickled and have no side effects. Yields for each a function that waits for it.

    If the worker cannot give a result, as when it is not of the types that a reply may hold, it is computed here.
    """

    def elsewhere() -> list[object]:
        with SECOND_WORKER.alone():  # A strategy could have changed the libraries of a process that it ran in.
            return [SECOND_WORKER.call(WIDEST_LIMITS, None, Session.compute, task) for task in tasks]

    def result(number: int) -> T:
        try:
            return cast(T, replies.result()[number])
        except (CannotRunError, CancelledError):  # If the task itself is at fault, its own error is raised here.
            return tasks[number]()

    with thread_for(SECOND_WORKER) as thread:
        replies = thread.submit(elsewhere)
        yield [partial(result, number) for number in range(len(tasks))]
