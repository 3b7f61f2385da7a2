"""What a file's name says about its contents."""

import re
from pathlib import PurePath

from rdco_assets.data.series import BILL_RATE, VIX

_VIX_NAME = re.compile(r"[\W_]*(cboe[\W_]*)?vix(cls|current|history|archive)?(?![a-z0-9])", re.IGNORECASE)
_BILL_NAME = re.compile(r"(fred[\W_]*)?(dtb3|dgs3mo)(?![a-z0-9])", re.IGNORECASE)
# The number in brackets is what a browser adds to a second download.
_TICKER_NAME = re.compile(r"(\^?[A-Z]{1,5}(?:[.-][A-Z]{1,2})?)(?: ?\(\d+\))?")
_WORDS = {
    "BARS",
    "CLOSE",
    "DAILY",
    "DATA",
    "ETFS",
    "FILE",
    "INDEX",
    "INPUT",
    "OHLC",
    "OHLCV",
    "PRICE",
    "RATES",
    "TABLE",
}


def symbol_in_name(source: str) -> str | None:
    """The symbol that a file is plainly named after, if any."""
    stem = PurePath(source).stem
    if _VIX_NAME.match(stem):
        return VIX
    if _BILL_NAME.match(stem):
        return BILL_RATE
    ticker = _TICKER_NAME.fullmatch(stem)
    return ticker[1] if ticker and ticker[1] not in _WORDS else None
