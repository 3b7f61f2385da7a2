"""Keeps strategy code from writing files, and from importing code that its id would not cover.

A forgotten `to_csv` would otherwise write out the holdout during a query. This stops accidents; it is no sandbox.
"""

import ast
import os
import site
import sys
import sysconfig
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import FrameType

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.faults import SOURCE_PREFIX


@cache
def forbid_writes() -> None:
    """From now on, opening a file for writing raises when strategy code is what asked for it."""
    sys.addaudithook(_refuse_write)


def check_imports(tree: ast.Module) -> None:
    """Allow installed libraries alone. An edit to a local module would change the rule and not its trials."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
            for package in (name.partition(".")[0] for name in names):
                if _is_local(package):
                    raise StrategyError(
                        f"Line {node.lineno} imports {package}, which is not an installed library. "
                        "Copy that code into this file, so that the ledger keeps it."
                    )


def _refuse_write(event: str, arguments: tuple[object, ...]) -> None:
    if event != "open":
        return
    path, _, flags = arguments
    if (
        isinstance(path, int)
        or path == os.devnull
        or not (isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR))
    ):
        return
    frame: FrameType | None = sys._getframe()
    # What a library writes as it is imported, such as its bytecode, is its own affair.
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code.co_filename.startswith(SOURCE_PREFIX):
            raise StrategyError(
                f"It writes a file at line {frame.f_lineno}, which could leak the holdout. Remove that."
            )
        frame = frame.f_back


def _is_local(package: str) -> bool:
    if not package or package == "rdco_assets" or package in sys.stdlib_module_names:
        return False
    spec = find_spec(package)
    if spec is None:
        return False  # The import itself will say that it is missing.
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("purelib")]
    places = spec.submodule_search_locations or [spec.origin or ""]
    return not all(any(Path(place).is_relative_to(library) for library in libraries) for place in places)
