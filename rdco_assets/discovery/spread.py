"""The interface for running a list of work items, in this process or in others."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

Shared = TypeVar("Shared", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")


class Spread(Protocol):
    def __call__(
        self, work: Callable[[Shared, Sequence[Item]], Iterable[Result]], shared: Shared, items: Sequence[Item]
    ) -> Iterator[Result]:
        """The results in order. `work` may be given the items in parts, in other processes, and a part twice."""


def here(
    work: Callable[[Shared, Sequence[Item]], Iterable[Result]], shared: Shared, items: Sequence[Item]
) -> Iterator[Result]:
    """Run all the items in this process, as the results are asked for."""
    return iter(work(shared, items))
