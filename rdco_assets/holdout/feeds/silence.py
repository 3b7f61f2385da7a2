"""Discards a strategy's output while it runs on holdout bars."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from tempfile import TemporaryDirectory


@contextmanager
def silenced() -> Iterator[None]:
    """Discard what a strategy prints, warns or logs while it has the holdout's prices.

    It may not open files for writing, but a library with native I/O gets round that, so it runs in a scratch folder.
    """
    disabled = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            TemporaryDirectory() as scratch,
            chdir(scratch),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
            warnings.catch_warnings(record=True),
        ):
            yield
    finally:
        logging.disable(disabled)
