"""Spreads work over this machine's two strategy workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future

from rdco_assets.discovery.spread import Item, Result, Shared
from rdco_assets.strategy.worker.process import SECOND_WORKER, TRAIN_WORKER
from rdco_assets.strategy.worker.threads import thread_for

# So many items are handed out before the first is waited for.
ITEMS_AHEAD = 8


def on_two_workers(
    work: Callable[[Shared, Sequence[Item]], Iterable[Result]], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    """A `Spread`. The workers take items in turn, so what each has run never depends on timing."""
    running: deque[Future[list[Result]]] = deque()
    with thread_for(TRAIN_WORKER) as first, thread_for(SECOND_WORKER) as second:
        for number, item in enumerate(items):
            running.append((second if number % 2 else first).submit(lambda own: list(work(shared, own)), [item]))
            if len(running) >= ITEMS_AHEAD:
                yield from _oldest(running)
        while running:
            yield from _oldest(running)


def _oldest(running: deque[Future[list[Result]]]) -> Iterator[Result]:
    """If the wait is interrupted, later results that are finished come first, so that they can be kept."""
    try:
        results = running[0].result()
    except BaseException:
        yield from (result for task in running if task.done() and not task.exception() for result in task.result())
        raise
    running.popleft()
    yield from results
