"""What the strategy worker may touch: it reads what Python can import, and writes only in a folder of its own.

Linux enforces that for all code. Elsewhere Python's audit hooks do, and native code gets round them.
"""

import errno
import json
import os
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import all_suffixes
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rdco_assets.strategy.worker import landlock

# What native libraries need to load, and to learn of the machine.
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache", "/etc/localtime"),
    *("/usr/share/fonts", "/etc/mime.types", "/etc/os-release", "/etc/ssl", "/dev/urandom", "/dev/random", "/System"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/sys", "/sys/devices", "/sys/fs/cgroup"),
)
_OWN_PACKAGE = Path(__file__).parents[2]
_CODE_SUFFIXES = tuple(all_suffixes())
# How far below a package or an entry of the import path a namespace package is looked for.
NAMESPACE_DEPTH = 3
# The audit events that take a path to change, and the starts of those that reach outside the process.
_CHANGES = {
    "os.mkdir": 1,
    "os.remove": 1,
    "os.rmdir": 1,
    "os.truncate": 1,
    "os.rename": 2,
    "os.link": 2,
    "os.symlink": 2,
}
_OUTSIDE = (
    *("socket.connect", "socket.bind", "socket.send", "socket.getaddrinfo", "socket.gethostby"),
    *("subprocess.", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.startfile"),
)


def confine(home: Path, with_landlock: bool) -> None:
    """From now on, for good."""
    entries = [*map(Path, sys.path), *_editable_projects()]
    readable, writable = list(_readable(entries)), [home, Path(os.devnull)]
    if with_landlock:
        landlock.restrict(readable, writable, listable=[Path.cwd(), *entries])
    else:
        sys.addaudithook(_AuditHook(readable, writable))


def _readable(entries: list[Path]) -> Iterator[Path]:
    yield from map(Path, (*_SYSTEM, *zoneinfo.TZPATH, *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))))
    pythons = [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), Path(sysconfig.get_path("stdlib")).resolve()]
    yield from (*pythons, _OWN_PACKAGE)
    for entry in (entry for entry in dict.fromkeys(entries) if not any(map(entry.is_relative_to, pythons))):
        if entry.name in ("site-packages", "dist-packages", "DLLs") or entry.suffix in (".zip", ".egg"):
            yield entry
        else:
            yield from _installed_files(entry)
            yield from _code(entry, NAMESPACE_DEPTH)


def _installed_files(folder: Path) -> Iterator[Path]:
    """What pip has put in a folder, as with `--target`."""
    for library in distributions(path=[str(folder)]):
        if library.read_text("INSTALLER"):
            yield from {folder / file.parts[0] for file in library.files or () if file.parts[0] != ".."}


def _code(folder: Path, depth: int) -> Iterator[Path]:
    """The modules in a folder of the user's own. It may hold prices or models too, even inside a package."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            path = Path(entry.path)
            if not entry.is_dir():
                yield from [path] if entry.name.endswith(_CODE_SUFFIXES) else []
            elif entry.name.endswith((".dist-info", ".egg-info", "__pycache__")):
                yield path
            elif entry.name.isidentifier() and path != _OWN_PACKAGE:
                if os.access(path / "__init__.py", os.F_OK):
                    yield from _code(path, NAMESPACE_DEPTH)
                elif depth:
                    yield from _code(path, depth - 1)


def _editable_projects() -> Iterator[Path]:
    """The folders of projects that are installed in place. An import hook may find them, and not the path."""
    for record in (record for entry in sys.path for record in Path(entry).glob("*.dist-info/direct_url.json")):
        if (origin := json.loads(record.read_bytes())).get("dir_info", {}).get("editable"):
            yield Path(url2pathname(urlsplit(origin["url"]).path))


class _AuditHook:
    def __init__(self, readable: list[Path], writable: list[Path]) -> None:
        self._writable = {os.path.realpath(path) for path in writable}
        self._readable = {os.path.realpath(path) for path in readable} | self._writable

    def __call__(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            writes = isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            _require(path, self._writable if writes else self._readable)
        elif event == "sqlite3.connect" and arguments[0] not in ("", ":memory:"):
            _require(arguments[0], self._writable)
        elif event in _CHANGES:
            for path in arguments[: _CHANGES[event]]:
                _require(path, self._writable)
        elif event.startswith(_OUTSIDE):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _require(path: object, allowed: set[str]) -> None:
    if isinstance(path, str | bytes | os.PathLike):
        real = Path(os.path.realpath(os.fsdecode(path)))
        if allowed.isdisjoint(map(str, (real, *real.parents))):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
