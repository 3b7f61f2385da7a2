"""Hashes of values, of rdco's own code, and of the libraries beside it."""

import hashlib
import sysconfig
from functools import cache
from pathlib import Path

from pydantic_core import to_jsonable_python

from rdco_assets.core.ids import content_id


def value_id(*parts: object) -> str:
    """Of JSON values, dates and settings."""
    return content_id(to_jsonable_python(parts))


@cache
def code_version() -> str:
    """A hash of rdco's own source, so that an upgrade puts what was computed out of date."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return content_id([hashlib.sha256(path.read_bytes()).hexdigest() for path in sources])


def libraries_version() -> int:
    """It changes when a package is installed or removed."""
    return Path(sysconfig.get_path("purelib")).stat().st_mtime_ns
