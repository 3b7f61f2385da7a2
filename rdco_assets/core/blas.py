"""Keeps NumPy's linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy  # noqa: F401  The controller knows only the libraries that are loaded when it is made.
from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread, for a block or a function with small matrix products.

    More threads would change the last bits from one machine to the next, and are slower on a busy one.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
