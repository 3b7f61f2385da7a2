"""Normalises the spelling of symbols."""

import re

from rdco_assets.core.errors import DataError

MAX_SYMBOL_LENGTH = 32

_SHARE_CLASS = re.compile(r"^([A-Z]{1,4})[-_/ ]([A-Z])$")


def normal_symbol(text: str) -> str:
    """`text` in upper case, with a dot before a share class and no `.US`. Raises `DataError` if it is no symbol."""
    symbol = _SHARE_CLASS.sub(r"\1.\2", text.strip().upper().removesuffix(".US"))
    if not symbol:
        raise DataError("A symbol is empty. Give a ticker such as SPY.")
    if len(symbol) > MAX_SYMBOL_LENGTH:
        raise DataError(f"A symbol has {len(symbol)} characters. Give a ticker of at most {MAX_SYMBOL_LENGTH}.")
    if not symbol.isprintable():
        raise DataError("A symbol contains a control character. Give a plain ticker such as SPY.")
    return symbol


def undotted(ticker: str) -> str:
    """Removes dots for comparing tickers, since some sources write BRK.B as BRKB."""
    return ticker.replace(".", "")


def is_custom(name: str) -> bool:
    """Whether this can name a custom series. Symbols are in upper case, so the two never clash."""
    return name != "vix" and re.fullmatch(r"[a-z][a-z0-9_]*", name) is not None
