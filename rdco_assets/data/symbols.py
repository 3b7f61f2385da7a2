"""The one spelling of a symbol."""

from rdco_assets.core.errors import DataError

MAX_SYMBOL_LENGTH = 32


def normal_symbol(text: str) -> str:
    """`text` trimmed and in upper case. Raises `DataError` if it cannot be a symbol."""
    symbol = text.strip().upper()
    if not symbol:
        raise DataError("A symbol is empty. Give a ticker such as SPY.")
    if len(symbol) > MAX_SYMBOL_LENGTH:
        raise DataError(f"A symbol has {len(symbol)} characters. Give a ticker of at most {MAX_SYMBOL_LENGTH}.")
    if not symbol.isprintable():
        raise DataError("A symbol contains a control character. Give a plain ticker such as SPY.")
    return symbol
