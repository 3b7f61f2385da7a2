"""Lends the second worker, and so another core, to long work of rdco's own that would otherwise hold the GIL."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from rdco_assets.core.errors import CannotRunError
from rdco_assets.strategy.limits import WIDEST_LIMITS
from rdco_assets.strategy.worker.process import SECOND_WORKER
from rdco_assets.strategy.worker.session import Session
from rdco_assets.strategy.worker.threads import thread_for

T = TypeVar("T")


@contextmanager
def meanwhile(task: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start a task that can be pickled and has no side effects. Yields a function that waits for its result."""

    def elsewhere() -> bytes:
        with SECOND_WORKER.alone():  # No strategy has run in that process, so any object in its reply is safe to load.
            return SECOND_WORKER.call(WIDEST_LIMITS, None, Session.compute, task)

    def result() -> T:
        try:
            return cast(T, pickle.loads(reply.result()))
        except CannotRunError:  # If the task itself is at fault, its own error is raised here.
            return task()

    with thread_for(SECOND_WORKER) as thread:
        reply = thread.submit(elsewhere)
        yield result
