"""Atomic file writes, and a lock across processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rdco_assets.core.errors import RefusedError, StorageError

LOCK_WAIT_SECONDS = 600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`. It takes the place of `path`, durably, if the block succeeds."""
    scratch = path.with_name(f".{path.name}.part")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise StorageError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    with replacing(path) as scratch:
        scratch.touch(mode)
        scratch.write_bytes(content)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock across processes. A thread may take it again, and it is released if its process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        held = lock.acquire(timeout=LOCK_WAIT_SECONDS if wait else 0)
    except Timeout as error:
        raise RefusedError("Another rdco command is still using this workspace. Try again when it ends.") from error
    with held:
        yield
