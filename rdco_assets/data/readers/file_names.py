"""Finds a ticker in the name of a file, a sheet or a column."""

import re

from rdco_assets.data.series import BILL_RATE, VIX

_VIX_NAME = re.compile(
    r"[\W_]*(cboe[\W_]*)?vix(cls|current|history|archive)?(?![a-z0-9]|[\W_]+(9d|[36]m|fut))", re.IGNORECASE
)
_BILL_NAME = re.compile(r"(fred[\W_]*)?(dtb3|dgs3mo)(?![a-z0-9])", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|jsonl?|parquet|pq|xls[xm]?|html?|gz|zip|dat))+$", re.IGNORECASE)
# What a browser or a file manager adds to a second copy.
_COPY = re.compile(r"( ?\(\d+\)| - Copy| copy( \d+)?)+$")
_STOOQ_NAME = re.compile(r"([\w-]+)(?:\.us|_us_[dwmqy])|(\^\w+)_[dwmqy]", re.IGNORECASE)
_CHART_NAME = re.compile(r"(?:[A-Z]+_)+([A-Z0-9.]+), \d*[DWM]?(?:_\w+)?")
_METATRADER_NAME = re.compile(r"#?([A-Z][A-Z.]{0,9})(?:1440|_Daily_\d{12}_\d{12})")
# Bloomberg's `AAPL US Equity`, `VOD LN Equity` and `SPX Index`.
_QUALIFIED = re.compile(r"([A-Z0-9][A-Z0-9/]{0,9})(?: +([A-Z]{2}))? +((?i:equity|index|curncy|comdty))")
_US_EXCHANGES = {"US", "UN", "UW", "UQ", "UR", "UA", "UP", "UF"}
_FILLER = re.compile(
    r"historical(data|prices|quotes)?|history|daily|weekly|monthly|eod|data|prices?|quotes|stock|etf|bars|ohlcv?"
    r"|adjusted|export|download|yahoo|stooq|tiingo|alpaca|\d+(d|day|y|yr|h|hour|m|min)|[\d-]*",
    re.IGNORECASE,
)
_NAMED_TICKER = re.compile(r"\^?[A-Z]{1,5}([.-][A-Z]{1,2}|_[A-C]|-USD|=[XF])?|[A-Z]{6}=X|\d{4,6}\.[A-Z]{1,2}")
_TICKER = re.compile(r"[\^$]?[A-Z][A-Z0-9]{0,5}([-._/=][A-Z0-9]{1,4}| [A-Z])?|\d{4,6}\.[A-Z]{1,2}")
_TITLE = re.compile(r"^\W*(?i:ticker symbol|symbol|ticker)\W+?(\^?[A-Z][A-Z0-9.-]{0,9})\W*$", re.MULTILINE)

# Words that are never taken for tickers, and words that are only when written in capitals.
_WORDS = re.compile(
    r"adj|bars|chart|close|daily|data|date|etfs|file|index|input|last|level|nav|ohlcv?|price|quote|rates?|sheet|stock"
    r"|table|total|value|yield"
)
_SMALL_WORDS = re.compile(
    r"all|ask|back|bad|bar|bid|big|bonds?|book|bulk|clean|copy|csv|day|demo|df|dump|empty|eod|feed|final|first|foo"
    r"|full|funds?|gold|good|high|hist|in|info|json|list|log|long|low|main|mid|mine|mixed|more|my|name|new|notes?|oil"
    r"|old|one|open|other|out|panel|part|plain|prev|px|raw|ret|saved|short|small|spot|stdin|stooq|tech|temp|test|the"
    r"|ticks?|time|tmp|two|us|val|vol|wide|x|y|yahoo"
)


def symbol_in_name(source: str) -> str | None:
    """The symbol that a file is plainly named after, if any."""
    name = stem(source)
    if _VIX_NAME.match(name):
        return VIX
    if _BILL_NAME.match(name):
        return BILL_RATE
    if vendor := _STOOQ_NAME.fullmatch(name) or _CHART_NAME.fullmatch(name) or _METATRADER_NAME.fullmatch(name):
        return next(part for part in vendor.groups() if part).upper()
    if (ticker := plain_ticker(name)) != name and name.split()[-1].lower() == "equity":
        return ticker
    rest = "_".join(word for word in re.split(r"[\s_]+|-(?=\d|[A-Za-z][a-z]{3})", name) if not _FILLER.fullmatch(word))
    return rest.upper() if _NAMED_TICKER.fullmatch(rest.upper()) and _is_no_word(rest) else None


def symbol_in_title(title: str) -> str | None:
    """The symbol in a line such as `Ticker: SPY` or `Security SPY US Equity`."""
    line = _TITLE.search(title) or re.search(rf"^\W*(?i:security|ticker)\W+({_QUALIFIED.pattern})", title, re.MULTILINE)
    return line[1] if line else None


def plain_ticker(name: str) -> str:
    """A Bloomberg name as a ticker: `AAPL`, `VOD.LN` or `^SPX`. Any other name is unchanged."""
    if not (parts := _QUALIFIED.fullmatch(name.strip())):
        return name
    ticker, exchange, market = parts.groups()
    if market.lower() == "index":
        return f"^{ticker}"
    return ticker if exchange is None or exchange in _US_EXCHANGES else f"{ticker}.{exchange}"


def is_ticker(name: str) -> bool:
    """Whether a column's name is more like a ticker than a word."""
    if _QUALIFIED.fullmatch(name):
        return True
    shape = _TICKER if name.isupper() else _NAMED_TICKER
    return bool(shape.fullmatch(name.upper().removesuffix(".US"))) and _is_no_word(name)


def stem(source: str) -> str:
    """A file's name without its extensions or the marks of a copy."""
    return _COPY.sub("", _SUFFIXES.sub("", source[:255]))


def _is_no_word(name: str) -> bool:
    return not _WORDS.fullmatch(name.lower()) and (
        name.isupper() or (name.islower() and not _SMALL_WORDS.fullmatch(name))
    )
