"""Each vendor's spelling of rdco's symbols, which are written as in `BRK.B` and `^GSPC`."""

import re

from rdco_assets.data.vendors.errors import MissingError

_STOOQ_INDICES = {"^GSPC": "^SPX", "^IXIC": "^NDQ"}
_YAHOO_INDICES = {stooq: yahoo for yahoo, stooq in _STOOQ_INDICES.items()}


def yahoo_symbol(symbol: str) -> str:
    """Only a share class takes a hyphen. To Yahoo, other endings name an exchange, as in `VOD.L`."""
    return _YAHOO_INDICES.get(symbol) or re.sub(r"\.([ABC])$", r"-\1", _ticker(symbol, r"\^?[A-Z0-9][A-Z0-9.=&-]*"))


def stooq_symbol(symbol: str) -> str:
    if symbol.startswith("^"):
        return _STOOQ_INDICES.get(symbol, symbol).lower()
    return _ticker(symbol).replace(".", "-").lower() + ".us"


def tiingo_symbol(symbol: str) -> str:
    return _ticker(symbol).replace(".", "-")


def alpaca_symbol(symbol: str) -> str:
    return _ticker(symbol).replace("-", ".")


def _ticker(symbol: str, pattern: str = r"[A-Z0-9][A-Z0-9.-]*") -> str:
    """The symbol, if it is safe in an address and of a kind that the vendor carries."""
    if not re.fullmatch(pattern, symbol):
        raise MissingError("It carries no symbol of that kind. Use another source, or import it from a file.")
    return symbol
