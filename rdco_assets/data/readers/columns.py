"""Recognising the columns of bars by their names."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from rdco_assets.core.errors import DataError

# Patterns for each field, best first, matched against a name in lower case without punctuation or currency.
Patterns = Mapping[str, Sequence[str]]

FIELDS: Patterns = {
    "symbol": (
        "symbol|ticker",
        "(ticker|stock|act)symbol|sym|tic|seriesid",
        "code|stock|asset|security|instrument",
        "name",
    ),
    "date": (
        "date",
        "(trade|trading|observation|price|quote|asof|data)date|dates|datum|fecha",
        "datetime|timestamp|(trading)?day|session|dt",
        "time|data",
        "t",
    ),
    "open": ("open", "open(ing)?price|priceopen|opening|pxopen|o|eröffnung|ouverture|apertura|otwarcie"),
    "high": ("high", "high(est)?price|pricehigh|pxhigh|h|hoch|plushaut|máximo|najwyzszy"),
    "low": ("low", "low(est)?price|pricelow|pxlow|l|tief|plusbas|mínimo|najnizszy"),
    "close": (
        "close",
        "clos(e|ing)price|priceclose|closing|closelast|pxclose|(raw|unadj|unadjusted)close|closecloseprice.*",
        "last|lastprice|pxlast|schluss(kurs)?|zuletzt|clôture|dernier|cierre|último|zamkniecie",
        "price",
        "c",
    ),
    "adj_close": (
        "adj(usted)?clos(e|ing)(price)?|adjcloseadjustedclose.*",
        "clos(e|ing)(price)?adj(usted)?",
        "adj(usted)?(price)?|priceadj",
        "totreturnindex(gross|net)dvds",
    ),
    "volume": ("volume", "vol|(total|share|trading)volume|volumeshares|pxvolume|v|volumen|wolumen"),
    "dividend": ("dividends?", "div|divcash|dividendamount|(cash|ex)dividends?"),
    "gain": ("capitalgains?(distributions?)?",),
    "split": ("(stock)?splits?|split(factor|ratio|coefficient)",),
    "vix": ("vixcls|vixclose", "vix"),
    "rates": ("dtb3", "dgs3mo", "ust3m", "13weeksbankdiscount", "3mo|bc3month"),
}
# CRSP's names, old and new. `return` includes dividends, and a price over `factor` is adjusted for splits.
RAW_FIELDS: Patterns = {
    "security": ("l?permno",),
    "symbol": FIELDS["symbol"][:2],
    "share_class": ("shrcls|shareclass",),
    "date": ("date|(dly)?caldt",),
    "open": ("openprc|dlyopen",),
    "high": ("askhi|dlyhigh",),
    "low": ("bidlo|dlylow",),
    "close": ("(dly)?prc", "dlyclose"),
    "volume": ("(dly)?vol",),
    "return": ("(dly)?ret",),
    "price_return": ("(dly)?retx",),
    "factor": ("cfacpr|dlycumfacpr",),
    "split": ("dlyfacprc",),
    "dividend": ("divamt",),
    "payout_code": ("distcd",),
    "delisting": ("dlret",),
}
CLOSES = {"close", "adj_close"}
_VALUE_FIELDS = CLOSES | {"vix", "rates"}

# A column's number, and what R makes of `<CLOSE>` and of a byte-order mark.
_PREFIX = re.compile(r"^(\d[a-z]?\. |x\.(?=\w+\.$)|ï\.\.)")
# What pandas calls an index with no name.
_UNNAMED = re.compile(r"|index|unnamed0|indexlevel0")


def recognise(names: Sequence[str], source: str, *, any_value: bool = False) -> dict[str, int] | None:
    """The position of each field among `names`, or None if they lack a date or a value.

    An unnamed index stands in for a missing date, as the field `index`. With `any_value`, the only column that is not
    recognised is taken as the close.
    """
    found = find(names, FIELDS)
    # Without the other letters of a bar, C is Citigroup.
    if "close" in found and names[found["close"][0]] == "C" and not found.keys() >= {"open", "high", "low"}:
        del found["close"]
    if "close" not in found:
        found |= find(names, {field: (f"adj(usted)?{field}",) for field in ("open", "high", "low", "volume")})
    if "date" not in found and (index := unnamed_index(names)):
        found["index"] = index
    if (clock := find(names, {"clock": ("time",)})) and clock["clock"] != found["date"]:
        found |= clock
    if any_value and not found.keys() & _VALUE_FIELDS and len(others := unclaimed(names, found)) == 1:
        found["close"] = others
    if not (found.keys() & {"date", "index"} and found.keys() & _VALUE_FIELDS):
        return None
    return one_each(found, source)


def recognise_raw(names: Sequence[str], source: str) -> dict[str, int] | None:
    """The position of each of CRSP's fields among `names`, or None if they are not CRSP's. PRC alone is a ticker."""
    found = find(names, RAW_FIELDS)
    is_raw = found.keys() >= {"date", "close"} and len(found) > 2 and "close" not in find(names, FIELDS)
    return one_each(found, source) if is_raw else None


def find(names: Sequence[str], fields: Patterns) -> dict[str, list[int]]:
    """For each field that `names` have, the places that match its best pattern."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(key(name), []).append(place)
    found = {}
    for field, patterns in fields.items():
        for pattern in map(re.compile, patterns):
            if matches := sorted(place for name in filter(pattern.fullmatch, places) for place in places[name]):
                found[field] = matches
                break
    return found


def one_each(found: Mapping[str, Sequence[int]], source: str) -> dict[str, int]:
    """The one place of each field. Raises if a field has several."""
    for field, places in found.items():
        if len(places) > 1:
            raise DataError(
                f"{source} has {len(places)} {field} columns. Keep one; if they belong to different symbols, "
                "save one row per symbol and date, with a symbol column."
            )
    return {field: places[0] for field, places in found.items()}


def unnamed_index(names: Sequence[str]) -> list[int]:
    """The place of a pandas index with no name, if there is one."""
    return [place for place, name in enumerate(names) if _UNNAMED.fullmatch(key(name)) and (key(name) or not place)][:1]


def unclaimed(names: Sequence[str], found: Mapping[str, Sequence[int]]) -> list[int]:
    """The places of the columns that have a name but no field."""
    taken = {place for places in found.values() for place in places}
    return [place for place, name in enumerate(names) if place not in taken and not _UNNAMED.fullmatch(key(name))]


@lru_cache(maxsize=4096)
def field_of(name: str) -> str | None:
    """The field that `name` spells out. A single letter is more likely a ticker, so it spells none."""
    return next(iter(find([name], FIELDS)), None) if len(key(name)) > 1 else None


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """`name` in lower case, without punctuation, a currency or a number such as the one in `4. close`."""
    text = _PREFIX.sub("", unicodedata.normalize("NFKC", name[:200]).casefold())
    words = re.findall(r"[^\W_]+", text)
    return "".join(word for word in words if word not in {"usd", "eur", "gbp", "utc"})
