"""Locks across processes. A process that has to wait for one says who holds it."""

import logging
import os
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from rdco_assets.core.errors import RefusedError

LOCK_WAIT_SECONDS = 600
# A wait this short is not worth a message.
QUIET_SECONDS = 0.5


@contextmanager
def locked(path: Path, resource: str, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock on `resource`. A thread may take it again, and it is released if its process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock, holder = FileLock(path, is_singleton=True), path.with_suffix(".holder.lock")
    if not _acquired(lock, QUIET_SECONDS if wait else 0):
        if wait:
            logging.getLogger("rdco").warning("Waiting for %s, which is using %s.", _named_in(holder), resource)
        if not (wait and _acquired(lock, LOCK_WAIT_SECONDS)):
            raise RefusedError(f"There is other work on {resource}, by {_named_in(holder)}. Try again when it ends.")
    try:
        if lock.lock_counter == 1 and _named_in(holder) != (name := _this_process()):
            with suppress(OSError):  # On a full disk, it goes unnamed.
                holder.write_text(name, encoding="utf-8", errors="backslashreplace")
        yield
    finally:
        lock.release()


def is_held_elsewhere(path: Path) -> bool:
    """Whether another process or thread has the lock now."""
    if is_free := _acquired(lock := FileLock(path, is_singleton=True), 0):
        lock.release()
    return not is_free


def _acquired(lock: BaseFileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True


def _this_process() -> str:
    program = Path(sys.argv[0])
    command = " ".join([program.parent.name if program.stem == "__main__" else program.name, *sys.argv[1:]])
    return f"`{textwrap.shorten(command, 60, placeholder=' ...')}` (process {os.getpid()})"


def _named_in(holder: Path) -> str:
    name = ""
    with suppress(OSError):
        name = holder.read_text(encoding="utf-8", errors="replace")
    return name or "another rdco command"
