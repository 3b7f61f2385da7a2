"""Recognising columns by their names."""

import re
import unicodedata
from collections.abc import Sequence

from rdco_assets.core.errors import DataError

# Patterns for each field, best first, matched against a name in lower case without punctuation or currency.
_FIELDS = {
    "symbol": (
        "symbol|ticker",
        "(ticker|stock|act)symbol|sym|tic|seriesid",
        "code|stock|asset|security|instrument",
        "name",
    ),
    "date": (
        "date",
        "(trade|trading|observation|price|quote|asof|data)date|datum|fecha",
        "datetime|timestamp|(trading)?day|session|dt",
        "time",
    ),
    "open": ("open", "open(ing)?price|priceopen|opening|pxopen|o"),
    "high": ("high", "high(est)?price|pricehigh|pxhigh|h"),
    "low": ("low", "low(est)?price|pricelow|pxlow|l"),
    "close": (
        "close",
        "clos(e|ing)price|priceclose|closing|closelast|pxclose|(raw|unadj|unadjusted)close",
        "last|lastprice|pxlast",
        "price|c",
    ),
    "adj_close": ("adj(usted)?clos(e|ing)(price)?", "clos(e|ing)(price)?adj(usted)?", "adj(usted)?(price)?|priceadj"),
    "volume": ("volume", "vol|(total|share|trading)volume|volumeshares|pxvolume|v"),
    "dividend": ("dividends?", "div|divcash|dividendamount|(cash|ex)dividends?"),
    "split": ("(stock)?splits?|split(factor|ratio|coefficient)",),
    "vix": ("vixcls|vixclose", "vix"),
    "rates": ("dtb3", "dgs3mo", "ust3m"),
}
_VALUE_FIELDS = {"close", "adj_close", "vix", "rates"}

# What pandas calls an index with no name.
_UNNAMED = re.compile(r"|index|unnamed0|indexlevel0")


def recognise(names: Sequence[str], source: str, *, any_value: bool = False) -> dict[str, int] | None:
    """The position of each field among `names`, or None if they lack a date or a value.

    An unnamed index stands in for a missing date, as the field `index`. With `any_value`, the only column that is not
    recognised is taken as the close.
    """
    keys = [_key(name) for name in names]
    found = {field: places for field, patterns in _FIELDS.items() if (places := _places(keys, patterns))}
    if "close" not in found:
        for field in ("open", "high", "low", "volume"):
            if places := _places(keys, (f"adj(usted)?{field}",)):
                found[field] = places

    unnamed = [place for place, key in enumerate(keys) if _UNNAMED.fullmatch(key)]
    if "date" not in found and unnamed and (keys[unnamed[0]] or unnamed[0] == 0):
        found["index"] = unnamed[:1]
    if any_value and not found.keys() & _VALUE_FIELDS:
        others = set(range(len(keys))).difference(unnamed, *found.values())
        if len(others) == 1:
            found["close"] = list(others)
    if not (found.keys() & {"date", "index"} and found.keys() & _VALUE_FIELDS):
        return None

    for field, places in found.items():
        if len(places) > 1:
            raise DataError(
                f"{source} has {len(places)} {field} columns. Keep one; if they belong to different symbols, "
                "save one row per symbol and date, with a symbol column."
            )
    return {field: places[0] for field, places in found.items()}


def unrecognised(names: Sequence[str], source: str) -> DataError:
    """The error for `names` that `recognise` could not use."""
    keys = [_key(name) for name in names]
    if not _places(keys, _FIELDS["date"]):
        return DataError(f"{source} has no header with a date column. Name its columns, at least date and close.")
    return DataError(
        f"{source} has a date column but no close column. Name one close, or pass --kind if its only other column "
        "holds the values; a table with one column per symbol is not read yet."
    )


def _places(keys: Sequence[str], patterns: Sequence[str]) -> list[int]:
    for pattern in patterns:
        if places := [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            return places
    return []


def _key(name: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    return "".join(word for word in words if word not in {"usd", "eur", "gbp", "utc"})
