"""Reads and parses a strategy's source, without running it."""

import ast
import codecs
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from rdco_assets.core.errors import StrategyError
from rdco_assets.strategy.code_id import code_id
from rdco_assets.strategy.faults import SOURCE_PREFIX

MAX_SOURCE_BYTES = 2**20


class Parsed(NamedTuple):
    tree: ast.Module
    code_id: str
    code: CodeType


def read_source(path: Path) -> str:
    """A strategy file's text, in whichever encoding an editor saved it."""
    try:
        if path.stat().st_size > MAX_SOURCE_BYTES:
            raise StrategyError("It is larger than the 1 MiB that a strategy file may be.")
        content = path.read_bytes()
    except OSError as error:
        raise StrategyError(f"It cannot be read: {error.strerror}.") from error
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeDecodeError):
        return content.decode("cp1252", errors="replace")


@lru_cache(maxsize=32)
def parse(source: str) -> Parsed:
    """Cached, because a lookahead check loads the same source many times."""
    try:
        identity = code_id(tree := ast.parse(source))
        return Parsed(tree, identity, compile(source, f"{SOURCE_PREFIX}{identity}>", "exec", dont_inherit=True))
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        raise StrategyError(f"Syntax error{f' at line {line}' if line else ''}: {error.args[0]}.") from error
    except (RecursionError, MemoryError):  # The parser's own stack overflows as the second.
        raise StrategyError("An expression in it is nested too deeply. Split it over several lines of code.") from None
