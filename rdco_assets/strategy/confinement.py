"""Stops strategy code from writing files, reading data files, using the network and importing local modules.

A forgotten `to_csv` would write out the holdout during a query. A `read_csv` or a download would bring in dates that
neither the wall nor the lookahead check can cut off. This stops accidents; it is no sandbox.
"""

import ast
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FrameType

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.faults import SOURCE_PREFIX

_OWN_DATA = "A strategy sees only its market: import other data as a custom series, and name it in `required_features`."
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".json", ".jsonl", ".xls", ".xlsx", ".parquet", ".pq", ".feather", ".h5"),
    *(".npy", ".npz", ".pkl", ".pickle", ".joblib", ".gz", ".zip"),
)
# These read in native code, or can, so they are looked for in the source.
_READERS = re.compile(r"(read|scan)_(csv|parquet|ipc|feather|table|excel|json|ndjson|hdf|sql|database)")
# What reaches the vault or a vendor. Vendors' libraries connect from native code, which raises no audit event.
_PAST_THE_WALL = (
    *(f"rdco_assets.{name}" for name in ("api", "cli", "definitions", "pipeline", "workflows", "workspace")),
    *(f"rdco_assets.{name}" for name in ("holdout", "storage", "data.readers", "data.vendors")),
    *("yfinance", "alpaca", "skfolio.datasets", "arch.data"),
)


@cache
def confine() -> None:
    """From now on, writing a file, reading a data file or using the network raises when strategy code asked for it."""
    sys.addaudithook(_audit)


def check_imports(tree: ast.Module) -> None:
    """Refuse imports that reach past the wall, and local modules, whose edits would not change the code id."""
    for line, module in _imports(tree):
        if forbidden := next((name for name in _PAST_THE_WALL if f"{module}.".startswith(f"{name}.")), None):
            raise StrategyError(f"Line {line} imports {forbidden}, which can reach past the wall. {_OWN_DATA}")
        if _is_local(package := module.partition(".")[0]):
            raise StrategyError(
                f"Line {line} imports {package}, which is not an installed library. "
                "Copy that code into this file, so that the ledger keeps it."
            )


def check_readers(tree: ast.Module) -> None:
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if _READERS.fullmatch(getattr(node.func, "attr", None) or getattr(node.func, "id", "")):
            raise StrategyError(f"It reads a data file at line {node.lineno}. {_OWN_DATA}")


def _imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """The line and the dotted name of everything imported."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.lineno, f"{node.module or ''}.{alias.name}") for alias in node.names)


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        _refuse("It uses the network at line {}. " + _OWN_DATA)
    elif event == "open":
        path, _, flags = arguments
        if not isinstance(path, str | bytes | os.PathLike) or path == os.devnull:
            return
        if isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR):
            _refuse("It writes a file at line {}, which could leak the holdout. Remove that.")
        elif (name := os.fsdecode(path)).lower().endswith(_DATA_SUFFIXES) and not _in_a_library(name):
            _refuse("It reads a data file at line {}. " + _OWN_DATA)


def _refuse(message: str) -> None:
    """Raise, with the line in the message, if strategy code is on the stack."""
    frame: FrameType | None = sys._getframe()
    # What a library does as it is imported, such as writing its bytecode, is its own affair.
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code.co_filename.startswith(SOURCE_PREFIX):
            raise StrategyError(message.format(frame.f_lineno))
        frame = frame.f_back


def _is_local(package: str) -> bool:
    if not package or package == "rdco_assets" or package in sys.stdlib_module_names:
        return False
    spec = find_spec(package)
    if spec is None:
        return False  # The import itself will say that it is missing.
    return not all(map(_in_a_library, spec.submodule_search_locations or [spec.origin or ""]))


def _in_a_library(path: str) -> bool:
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("purelib")]
    return any(Path(path).is_relative_to(library) for library in libraries)
