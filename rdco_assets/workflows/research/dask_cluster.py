"""Spreads work over a Dask cluster. Workers get values and return values; only this process reads or writes a file."""

import hashlib
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.errors import ConfigError, DaskError
from rdco_assets.discovery.settings import DaskSettings
from rdco_assets.discovery.spread import Item, Result, Shared, Spread, here

TASKS_PER_WORKER = 4
MOST_ITEMS_PER_TASK = 16
POLL_SECONDS = 0.5

# A process has one strategy worker, which keeps one market, so it runs one task at a time.
_one_task = threading.Lock()


@contextmanager
def spreading(settings: DaskSettings) -> Iterator[Spread]:
    """The cluster, checked, if one is named. Otherwise this process."""
    if not settings.scheduler:
        yield here
        return
    try:
        import dask
        import distributed
    except ImportError:
        raise ConfigError(
            "rdco.toml names a `cluster.scheduler`, but Dask is not installed. "
            "Install rdco's `dask` extra (`pip install distributed`), or remove that setting."
        ) from None
    connect: Any = distributed.Client
    try:
        client = connect(settings.scheduler, timeout=settings.timeout_seconds, set_as_default=False)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise _failure(settings, f"cannot be reached ({_line(error)}). Start it") from error
    # The arrays travel in the graph on purpose: the scheduler can then hand them out again after any worker's death.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        cluster = DaskCluster(client, settings)
        cluster.check_workers()
        yield cluster


@dataclass
class DaskCluster:
    """A `Spread`. The tasks of a worker that dies are run again by the others."""

    client: Any
    settings: DaskSettings
    _inputs: dict[object, Any] = field(default_factory=dict)

    def __call__(
        self, work: Callable[[Shared, Sequence[Item]], Iterable[Result]], shared: Shared, items: Sequence[Item]
    ) -> Iterator[Result]:
        running: deque[Any] = deque()
        with self._scheduler_errors():
            tasks = TASKS_PER_WORKER * self._await_workers()
            size = max(1, min(len(items) // tasks, MOST_ITEMS_PER_TASK))
            if shared not in self._inputs:
                self._inputs = {shared: self.client.submit(SharedInputs, pickle.dumps(shared), pure=False)}
            for first in range(0, len(items), size):
                # As bytes, so that Dask does not search the values for tasks of its own.
                part = pickle.dumps((work, items[first : first + size]))
                running.append(self.client.submit(run_task, build(), self._inputs[shared], part, pure=False))
                if len(running) > tasks:
                    yield from self._results(running.popleft())
            while running:
                yield from self._results(running.popleft())

    def check_workers(self) -> None:
        """Each task checks its worker too, since one may join later."""
        with self._scheduler_errors():
            self._await_workers()
            builds = self.client.run(build, on_error="return")
        for address, theirs in builds.items():
            if theirs != build() and not isinstance(theirs, OSError):  # One that has just died gets no work.
                has = f"rdco {theirs}" if isinstance(theirs, str) else f"no rdco that loads ({_line(theirs)})"
                raise _failure(self.settings, f"has a worker, {address}, with {has}. Give it rdco {build()}")

    def _await_workers(self) -> int:
        deadline = time.monotonic() + self.settings.timeout_seconds
        while not (workers := len(self.client.nthreads())):
            if time.monotonic() > deadline:
                raise _failure(
                    self.settings, f"has no workers. Start some with `dask worker {self.settings.scheduler}`"
                )
            time.sleep(POLL_SECONDS)
        return workers

    def _results(self, task: Any) -> Any:
        while True:
            with suppress(TimeoutError):
                if error := task.exception(timeout=POLL_SECONDS):
                    raise _failure(self.settings, f"could not finish a task ({_line(error)}). Mend its workers")
                return pickle.loads(task.result(timeout=self.settings.timeout_seconds))
            self._await_workers()

    @contextmanager
    def _scheduler_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A client that cannot reconnect closes itself, and each of its methods then fails in a way of its own.
            if not isinstance(error, OSError | CancelledError) and self.client.status != "closed":
                raise
            raise _failure(self.settings, f"was lost ({_line(error)}). Start it again") from error


@dataclass
class SharedInputs:
    """What many tasks share. Each worker unpacks it once, and Dask frees it when the work is done."""

    packed: bytes = field(repr=False)

    def __reduce__(self) -> tuple[type["SharedInputs"], tuple[bytes]]:
        return SharedInputs, (self.packed,)

    @cached_property
    def contents(self) -> object:
        return pickle.loads(self.packed)


def run_task(required_build: str, inputs: SharedInputs, part: bytes) -> bytes:
    """On a worker."""
    if required_build != build():
        raise DaskError(f"a worker has rdco {build()}, not {required_build}")
    with _one_task, one_blas_thread():
        work, items = pickle.loads(part)
        return pickle.dumps(list(work(inputs.contents, items)))


@cache
def build() -> str:
    """The version, and a digest of the source, since a checkout can be edited without a new version."""
    digest, package = hashlib.sha256(), Path(__file__).parents[2]
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if "/templates/" not in name:  # Only a wheel has the built-in strategies there.
            digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('rdco')}+{digest.hexdigest()[:8]}"


def _failure(settings: DaskSettings, fault: str) -> DaskError:
    return DaskError(
        f"The Dask scheduler at {settings.scheduler} {fault}, or remove `cluster.scheduler` from rdco.toml to work on "
        "this machine. Finished trials are kept."
    )


def _line(error: BaseException) -> str:
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
