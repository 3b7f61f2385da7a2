"""Spreads work over this machine's two strategy workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from rdco_assets.discovery.spread import Item, Result, Shared, Spread, here
from rdco_assets.strategy.worker.process import SECOND_WORKER, TRAIN_WORKER, train_worker

# So many items are handed out before the first is waited for. An interrupt loses no more.
ITEMS_AHEAD = 8
# A sweep of fewer prices times trials is over before a second worker has paid for its start.
LEAST_WORK = 10_000_000


@contextmanager
def local_spread(work: int) -> Iterator[Spread]:
    """One worker or two, for a sweep of so many prices times trials. The second keeps nothing afterwards."""
    if work < LEAST_WORK:
        yield here
        return
    SECOND_WORKER.prepare()
    try:
        yield on_two_workers
    finally:
        SECOND_WORKER.renew()


def on_two_workers(
    work: Callable[[Shared, Sequence[Item]], Iterable[Result]], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    """A `Spread`. The workers take items in turn, so what each has run never depends on timing."""
    workers = TRAIN_WORKER, SECOND_WORKER
    threads = [ThreadPoolExecutor(1, initializer=train_worker.set, initargs=(worker,)) for worker in workers]
    running: deque[Future[list[Result]]] = deque()
    try:
        for number, item in enumerate(items):
            running.append(threads[number % 2].submit(lambda own: list(work(shared, own)), [item]))
            if len(running) >= ITEMS_AHEAD:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        abandoned = [task for task in reversed(running) if not task.cancel() and not task.done()]
        with ExitStack() as stack:
            for worker in workers if abandoned else ():
                stack.enter_context(worker.interrupted())
            for thread in threads:
                thread.shutdown()
