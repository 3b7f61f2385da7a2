"""Finds the modules that a strategy imports from PYTHONPATH or an in-place install, which an edit can change."""

import ast
import sys
import sysconfig
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path


@lru_cache(maxsize=32)
def _packages(tree: ast.Module) -> list[str]:
    names = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module}
    return sorted({name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"rdco_assets", "__main__"})


def own_modules(tree: ast.Module) -> list[Path]:
    """Their source files. None of them is run."""
    files = []
    for spec in filter(None, map(find_spec, _packages(tree))):
        for place in map(Path, spec.submodule_search_locations or [spec.origin or ""]):
            if not place.is_relative_to(sysconfig.get_path("purelib")):
                files += sorted(place.rglob("*.py")) if place.is_dir() else [place]
    return [file for file in files if file.is_file()]
