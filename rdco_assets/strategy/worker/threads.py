"""Keeps a strategy worker busy from a thread of its own."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from rdco_assets.strategy.worker.process import Worker, train_worker


@contextmanager
def thread_for(worker: Worker) -> Iterator[Executor]:
    """Runs tasks in order, with their strategies in `worker`. Those that are unfinished at the end are stopped."""
    thread = ThreadPoolExecutor(1, initializer=train_worker.set, initargs=(worker,))
    try:
        yield thread
    finally:
        thread.shutdown(wait=False, cancel_futures=True)
        with worker.interrupted():
            thread.shutdown()
