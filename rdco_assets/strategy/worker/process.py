"""Starts the strategy worker, passes it requests, and stops it at a limit. It is started once and reused."""

import atexit
import math
import os
import pickle
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.strategy.worker import landlock

if TYPE_CHECKING:
    from rdco_assets.core.market import Market
    from rdco_assets.strategy.limits import Limits
    from rdco_assets.strategy.worker.session import Session

P = ParamSpec("P")
T = TypeVar("T")

# The first entry of the path leads to this very copy of rdco, and is dropped once that is found.
_START = (
    "import sys; mode, silent, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import rdco_assets; del sys.path[0]\n"
    "from rdco_assets.strategy.worker.server import main; main(mode == 'landlock', silent == 'silent')"
)
_OWN_FOLDER = str(Path(__file__).parents[3])
# All that it inherits of the environment.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TZ", "PYTHONDONTWRITEBYTECODE")
# Threads and the order of sets would change the last bits from one run to the next.
_REPEATABLE = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",
}
# Arrow's own allocator reserves a gigabyte of the memory limit, and joblib's processes need shared memory.
_CONFINABLE = {"ARROW_DEFAULT_MEMORY_POOL": "system", "JOBLIB_MULTIPROCESSING": "0", "MPLBACKEND": "agg"}
# glibc would give each freed array of a wide surface back to the kernel, and fault the next one in page by page.
_KEEP_FREED = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**29)}
# A reply holds only these, so that reading one runs no code of the strategy's.
_REPLY_TYPES = {"ndarray", "dtype", "_reconstruct", "_frombuffer", "date", "NullResult", "AsTraded", "Fill"}
_REPLY_TYPES |= {"StrategyError", "LookaheadError", "CannotRunError"}
PIPE_BYTES = 2**20
WATCH_SECONDS = 0.2


class _Replies(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] not in ("numpy", "datetime", "rdco_assets") or name not in _REPLY_TYPES:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)


@dataclass(eq=False)
class _Process:
    popen: "subprocess.Popen[bytes]"
    folder: str
    owner: int
    market: "Callable[[], Market | None]" = lambda: None
    is_greeted: bool = False
    is_used: bool = False
    is_late: bool = False
    is_killed: bool = False
    deadline: float = math.inf

    def send(self, request: object) -> None:
        pickle.dump(request, requests := cast(IO[bytes], self.popen.stdin), protocol=5)
        requests.flush()

    def receive(self) -> tuple[str, Any]:
        return cast(tuple[str, Any], _Replies(cast(IO[bytes], self.popen.stdout)).load())

    def kill(self) -> None:
        self.is_killed = True
        with suppress(OSError):
            os.killpg(self.popen.pid, signal.SIGKILL) if os.name == "posix" else self.popen.kill()

    def watch(self) -> None:
        """Kills it once a reply is overdue. One thread serves all its calls, as a timer for each would cost more."""
        while self.popen.returncode is None and not self.is_late:
            time.sleep(WATCH_SECONDS)
            if time.monotonic() > self.deadline:
                self.is_late = True
                self.kill()


class Worker:
    """If it is `silent`, nothing that the code prints leaves it, and no `CannotRunError` quotes the code."""

    def __init__(self, *, silent: bool) -> None:
        self._silent, self._lock = silent, threading.RLock()
        self._process: _Process | None = None
        self._is_interrupted = False
        atexit.register(self.stop)

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def has(self, market: "Market") -> bool:
        """Whether a call on this market would find it there."""
        return self._process is not None and self._process.market() is market

    def start(self) -> _Process:
        """Returns at once, so that the worker can load while its caller does."""
        mode, silent = "landlock" if landlock.version() else "audit", "silent" if self._silent else "heard"
        command = [sys.executable, "-c", _START, mode, silent, _OWN_FOLDER, *_import_path()]
        with self._lock:
            known = self._process
            if known and known.owner == os.getpid() and known.popen.args == command and known.popen.poll() is None:
                return known
            self.stop()
            folder = tempfile.mkdtemp(prefix="rdco-worker-")
            inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
            python = {"PYTHONUSERBASE": site.getuserbase(), "PYTHONUTF8": "1"}
            popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if self._silent else None,
                cwd=folder,
                env=inherited | _REPEATABLE | _CONFINABLE | _KEEP_FREED | python,
                process_group=0 if os.name == "posix" else None,
                pipesize=PIPE_BYTES,
            )
            self._process = _Process(popen, folder, os.getpid())
            threading.Thread(target=self._process.watch, daemon=True).start()
            return self._process

    def prepare(self) -> None:
        """For a new piece of work, which should have the libraries as they are now. Returns at once."""
        with self._lock:
            self.renew()
            self.start()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process and process.owner == os.getpid():
            if process.popen.poll() is None:
                process.kill()
            with suppress(OSError), process.popen:  # Closes its pipes, and waits for it.
                pass
            shutil.rmtree(process.folder, ignore_errors=True)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """The block's calls go to a process that has served no earlier call, and will serve no later one."""
        with self._lock:
            self.renew()
            try:
                yield
            finally:
                self.renew()

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """During the block, calls raise `CancelledError`, and so does one that another thread has under way."""
        self._is_interrupted = True
        try:
            while not self._lock.acquire(timeout=WATCH_SECONDS):
                if process := self._process:
                    process.kill()
            if (process := self._process) and process.is_killed:
                self.stop()
            self._lock.release()
            yield
        finally:
            self._is_interrupted = False

    def call(
        self,
        limits: "Limits",
        market: "Market | None",
        request: "Callable[Concatenate[Session, P], T]",
        *arguments: P.args,
        **_: P.kwargs,
    ) -> T:
        """Have the worker call a method of its `Session`, on this market. A market is sent only if it is new."""
        with self._lock:
            if self._is_interrupted:
                raise CancelledError
            process = self.start()
            try:
                kind, reply = self._exchange(process, limits, market, request.__name__, arguments)
            except (EOFError, OSError, pickle.UnpicklingError):
                with suppress(subprocess.TimeoutExpired):
                    process.popen.wait(2)
                self.stop()
                if self._is_interrupted:
                    raise CancelledError from None
                raise CannotRunError(limits.too_slow if process.is_late else _ending(process)) from None
            except BaseException:
                self.stop()
                raise
            if kind == "value":
                return cast(T, reply)
            error: StrategyError = CannotRunError(limits.too_large) if kind == "memory" else reply
            if isinstance(error, CannotRunError):
                self.renew()  # A new process finds a library that has since been installed.
            raise error

    def _exchange(
        self, process: _Process, limits: "Limits", market: "Market | None", name: str, arguments: tuple[object, ...]
    ) -> tuple[str, Any]:
        if not process.is_greeted:
            process.receive()
        process.is_greeted = process.is_used = True
        new_market = None if market is None or market is process.market() else market
        process.send((name, arguments, new_market, int(limits.worker_memory_gb * 2**30)))
        if new_market is not None:
            process.market = weakref.ref(new_market)
        while True:
            process.deadline = time.monotonic() + limits.cell_seconds
            try:
                kind, reply = process.receive()
                while kind in ("stdout", "stderr"):
                    if is_heard.get():
                        getattr(sys, kind).write(reply)
                    kind, reply = process.receive()
            finally:
                process.deadline = math.inf
            if kind != "restart clock":
                return kind, reply

    def renew(self) -> None:
        """Where processes can fork, the next one is a copy of one that has run no strategy, which is far quicker."""
        if (process := self._process) and process.is_used:
            if process.owner != os.getpid() or not hasattr(os, "fork"):
                self.stop()
                return
            with suppress(OSError):
                process.send(None)
            process.market, process.is_greeted, process.is_used = lambda: None, False, False


def _import_path() -> list[str]:
    """This process's, without the current folder or a workspace, unless PYTHONPATH names them."""
    named = frozenset(os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return _kept_entries(tuple(sys.path), named, Path.cwd())


@lru_cache(maxsize=1)
def _kept_entries(path: tuple[str, ...], named: frozenset[str], here: Path) -> list[str]:
    wanted = {(here / entry).resolve() for entry in named if entry}
    entries = dict.fromkeys((here / entry).resolve() for entry in path)
    return [str(e) for e in entries if e in wanted or not (e == here or os.access(e / "rdco.toml", os.F_OK))]


def _ending(process: _Process) -> str:
    if not process.is_greeted:
        return "The process that runs strategies could not start. `rdco doctor` may show why."
    code = process.popen.returncode
    how = signal.strsignal(number) if (number := -code if code < 0 else code - 128) in signal.valid_signals() else None
    return f"The Python process that ran it crashed or was killed ({how or f'exit code {code}'})."


TRAIN_WORKER = Worker(silent=False)
SECOND_WORKER = Worker(silent=False)
WALL_WORKER = Worker(silent=True)
# The one that runs this thread's strategies on TRAIN.
train_worker = ContextVar("train_worker", default=TRAIN_WORKER)
# Whether what they print is passed on.
is_heard = ContextVar("is_heard", default=True)
