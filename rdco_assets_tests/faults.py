"""Stops a workflow at its n-th write step. Child processes are forked from a server that has only imported this."""

import errno
import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from contextlib import contextmanager
from unittest import mock

import duckdb

from rdco_assets.core.errors import StorageError
from rdco_assets.storage import warehouse
from rdco_assets_tests import direct
from rdco_assets_tests.support import User

REFUSED = 3


class _Connection:
    """A DuckDB connection that reports each side of a commit. After one, the data is only in the write-ahead log."""

    def __init__(self, connection, step):
        self._connection, self._step = connection, step

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def commit(self):
        self._step("commit")
        self._connection.commit()
        self._step("committed")


@contextmanager
def at_each_write(step):
    """Call `step` around each commit, before each file takes its place, and before a vault file is deleted."""
    attached, replace, unlink = warehouse.attached, os.replace, os.unlink

    @contextmanager
    def attaching(path, **options):
        with attached(path, **options) as connection:
            yield _Connection(connection, step)

    def replacing(source, target):
        step("replace")
        replace(source, target)

    def unlinking(path, **options):
        if str(path).endswith(".parquet"):
            step("unlink")
        unlink(path, **options)

    with (
        mock.patch.object(warehouse, "attached", attaching),
        mock.patch.multiple(os, replace=replacing, unlink=unlinking),
    ):
        yield


def killed_at(n, action, *arguments):
    steps = itertools.count(1)
    with at_each_write(lambda kind: next(steps) == n and os.kill(os.getpid(), signal.SIGKILL)):
        action(*arguments)


def left_by_each_kill(user, action, *arguments):
    """Runs `action`, and copies the workspace at each write step: a kill leaves the files as they then are."""
    copies = []

    def copy(_):
        folder = user.root.with_name(f"{user.root.name}-killed-at-{len(copies) + 1}")
        copies.append(User(shutil.copytree(user.root, folder, ignore=shutil.ignore_patterns("dagster"))))

    with at_each_write(copy):
        action(*arguments)
    return copies


def command(user, *arguments):
    with direct.without_dagster():
        user.attempt(*arguments)


@contextmanager
def disk_full_from(n):
    """The n-th write that needs space fails, as do all after it. Yields the list of those that failed."""
    steps, failed = itertools.count(1), []

    def step(kind):
        if kind in ("commit", "replace") and next(steps) >= n:
            failed.append(kind)
            reason = os.strerror(errno.ENOSPC)
            raise duckdb.TransactionException(reason) if kind == "commit" else OSError(errno.ENOSPC, reason)

    with at_each_write(step):
        yield failed


def with_file_limit(size, action, *arguments):
    """The kernel refuses every write past `size` bytes, part-way if need be."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        action(*arguments)
    except StorageError:
        sys.exit(REFUSED)


def submit_on_cue(cue, user, candidate):
    """Submit, having seen the same budget as every other process that waits for the cue."""
    proposal = direct.submission.propose(user.workspace, candidate)
    cue.wait(600)
    direct.submission.submit(user.workspace, direct.Jobs(), proposal)


def forks():
    """Forking the test process itself would copy the locks of Polars' threads without the threads."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "rdco_assets.engine.kernel", "vectorbt", "exchange_calendars"])
    return context


def start(target, *arguments):
    child = forks().Process(target=target, args=arguments, daemon=True)
    child.start()
    return child


def exit_code(child):
    child.join(600)
    assert child.exitcode is not None, "The child process hangs."
    return child.exitcode
