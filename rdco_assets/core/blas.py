"""Keeps NumPy's linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  The controller knows only the libraries that are loaded when it is made.
from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A block or a function whose products are small.

    More threads would change their last bits from one machine to the next, and on a busy one they spend far longer
    waiting for each other than multiplying.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
