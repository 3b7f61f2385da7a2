"""The strategy worker's own loop. The process that rdco starts runs no strategy: it forks a confined one that does."""

import builtins
import dataclasses
import gc
import io
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NoReturn

import scipy.special  # noqa: F401  The null tests need it, and each fork would otherwise import it again.

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.strategy.worker.confinement import confine
from rdco_assets.strategy.worker.session import Session

# How often it looks whether rdco is still there.
WATCH_SECONDS = 0.2
RESTART_SECONDS = 0.1
RDCO_HAS_GONE = 3
_UNSPOKEN = "It lacks a library, or it tried to use a file or the network."


def main(with_landlock: bool, silent: bool) -> NoReturn:
    pipes, folder, parent = (os.dup(0), os.dup(1)), Path.cwd(), os.getppid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What native code prints must stay out of the replies.
    _compile_dataclasses_once()
    gc.freeze()  # A fork would copy every page that a search for garbage touches.
    while hasattr(os, "fork") and (child := os.fork()):
        code = _wait(child, parent)
        shutil.rmtree(folder if code else folder / "home", ignore_errors=True)
        if code:
            os._exit(code if code > 0 else 128 - code)
    (home := folder / "home").mkdir()
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)))
    requests, replies = io.BufferedReader(io.FileIO(pipes[0])), _Replies(pipes[1])
    replies.send("ready")
    requests.peek()  # It may read the modules that exist when it is first needed.
    confine(home, with_landlock)
    os._exit(_serve(requests, replies, silent))


def _compile_dataclasses_once() -> None:
    """A lookahead check defines a strategy's class for each run, and compiling its methods can outlast the run."""
    compiled = lru_cache(maxsize=256)(lambda text: compile(text, "<string>", "exec", dont_inherit=True))

    def execute(text: str, *namespaces: dict[str, Any]) -> None:
        exec(compiled(text), *namespaces)

    vars(dataclasses)["exec"] = execute


def _wait(child: int, parent: int) -> int:
    """The child's exit code. If rdco is killed, so is the child, which may never read another request."""

    def watch(*_: object) -> None:
        if os.getppid() != parent:
            os.kill(child, signal.SIGKILL)

    signal.signal(signal.SIGALRM, watch)
    signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS, WATCH_SECONDS)
    status = os.waitpid(child, 0)[1]
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status)


class _Replies:
    def __init__(self, descriptor: int) -> None:
        self._file, self._lock = os.fdopen(descriptor, "wb"), threading.RLock()
        self._restarted = 0.0

    def restart_clock(self) -> None:
        """Each message interrupts rdco's own work, so runs that follow quickly share one."""
        if (now := time.monotonic()) - self._restarted > RESTART_SECONDS:
            self._restarted = now
            self.send("restart clock")

    def send(self, kind: str, reply: object = None) -> None:
        with self._lock:
            try:
                pickle.dump((kind, reply), self._file, protocol=5)
                self._file.flush()
            except OSError:
                os._exit(RDCO_HAS_GONE)


class _Forwarded(io.RawIOBase):
    """A standard stream whose text goes to rdco among the replies, and so reaches a notebook too."""

    def __init__(self, replies: _Replies, name: str) -> None:
        self._replies, self.name = replies, name

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._replies.send(self.name, bytes(data).decode(errors="replace"))
        return len(data)


def _serve(requests: IO[bytes], replies: _Replies, silent: bool) -> int:
    for name in () if silent else ("stdout", "stderr"):
        setattr(sys, name, io.TextIOWrapper(_Forwarded(replies, name), errors="replace", write_through=True))
    # A notebook has this without an import.
    vars(builtins)["display"] = lambda *values, **_: print(*values, sep="\n")
    session = Session(replies.restart_clock)
    with suppress(EOFError):
        while request := pickle.load(requests):
            name, arguments, market, memory_bytes = request
            if market is not None:
                session.serve(market)
            try:
                with _memory_limit(memory_bytes):
                    reply: tuple[str, object] = "value", getattr(session, name)(*arguments)
            except MemoryError:
                reply = "memory", None
            except StrategyError as error:
                reply = "error", CannotRunError(_UNSPOKEN) if silent and isinstance(error, CannotRunError) else error
            replies.send(*reply)
        return 0
    return RDCO_HAS_GONE


@contextmanager
def _memory_limit(size: int) -> Iterator[None]:
    """Only Linux counts all of a process's memory against it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (size if hard == resource.RLIM_INFINITY else min(size, hard), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
