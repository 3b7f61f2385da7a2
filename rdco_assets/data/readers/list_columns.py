"""Recognising the columns of lists of tickers and of custom series."""

from collections.abc import Sequence

from rdco_assets.data.readers.columns import FIELDS, Patterns, find, key, unclaimed
from rdco_assets.data.readers.options import ReadOptions

Found = dict[str, list[int]]

_TICKERS = "(tickers?|symbols?)"
_DATE = (*FIELDS["date"][:3], "(effective|event|change|rename|snapshot)(date|on)|effective|asof")
_EVENT = ("(event|change|action)(type)?", "type")
_MEMBERSHIP: Patterns = {
    "group": ("index(name)?|universe",),
    "symbol": (*FIELDS["symbol"][:2], "(issuer|holding)ticker|constituent|member|code"),
    "tickers": ("tickers|symbols|members|constituents|components",),
    "date": _DATE,
    "start": ("(date|member|valid|effective)?(start|from|added|in|entry|begin|since|joined|firstadded)(date|on|dt)?",),
    "end": ("(date|member|valid|effective)?(end|ending|to|thru|until|removed|out|exit|left|deleted)(date|on|dt)?",),
    "recorded": ("(created|recorded)(at|on|date)?|firstseen|recordstart",),
    "added": (f"{_TICKERS}?(adds?|added|additions?){_TICKERS}?",),
    "removed": (f"{_TICKERS}?(removes?|removed|removals?|deleted|deletions?|dropped){_TICKERS}?",),
    "event": _EVENT,
    "asset_class": ("assetclass",),
}
_RENAMES: Patterns = {
    "old": (f"(old|from|previous|former){_TICKERS}|{_TICKERS}old", "old|from"),
    "new": (f"(new|to|current){_TICKERS}|{_TICKERS}new", "new|to"),
    "date": _DATE,
    "event": _EVENT,
}
_DELISTINGS: Patterns = {"old": FIELDS["symbol"][:2], "delisted": ("(date)?delist(ed|ing)?(date|on|at)?",)}
_SERIES: Patterns = {
    "date": (*FIELDS["date"][:3], "period|month|quarter|observation|observed|referencedate"),
    "published": (
        "(date)?(published|publication|pub|released?|available|availability|known|announced)(date|at|on|from)?",
        "realtimestart|vintage(date)?",
    ),
    "value": ("value", *FIELDS["close"][:-1]),
    "group": ("name|series(id|name)?|symbol|ticker",),
    "other": ("realtimeend|notes?|comments?|source|units?",),
}


def membership(names: Sequence[str], options: ReadOptions) -> Found | None:
    """Intervals, changes or dated snapshots."""
    found = find(names, _MEMBERSHIP)
    for needed, optional in (
        ({"symbol", "start", "end"}, {"recorded"}),
        ({"date", "added", "removed"}, set()),
        ({"date", "tickers"}, set()),
        ({"date", "symbol", "event"}, set()),
    ):
        if needed <= found.keys():
            return _only(found, needed | optional | {"group"})
    # Bars whose close has an unknown name must not pass for a list.
    others = {key(names[place]) for place in unclaimed(names, found)} - {"name", "company", "sector", "weight"}
    if {"date", "symbol"} <= found.keys() and (options.kind == "membership" or not others):
        return _only(found, {"date", "symbol", "asset_class", "group"})
    return None


def current_list(names: Sequence[str]) -> Found | None:
    """Tickers with no date for each, as a fund's holdings have."""
    found, bar_fields = find(names, _MEMBERSHIP), find(names, FIELDS).keys()
    is_holdings = "asset_class" in found or any(key(name).startswith("weight") for name in names)
    if "date" in found or (bar_fields & {"open", "close", "adj_close"} and not is_holdings):
        return None
    if tickers := found.get("symbol") or found.get("tickers"):
        return {"symbol": tickers, **_only(found, {"asset_class", "group"})}
    return None


def renames(names: Sequence[str]) -> Found | None:
    """Old and new tickers, or tickers and the dates of their delisting."""
    found, delistings = find(names, _RENAMES), find(names, _DELISTINGS)
    if {"old", "new"} <= found.keys():
        return found
    return delistings if len(delistings) == len(_DELISTINGS) else None


def custom_series(names: Sequence[str], options: ReadOptions) -> Found | None:
    """A date and a value. Unless the user says that it is a custom series, there must be a publication date too."""
    found = find(names, _SERIES)
    if options.kind != "series" and (
        "published" not in found or find(names, FIELDS).keys() & {"open", "high", "low", "volume", "vix", "rates"}
    ):
        return None
    others = unclaimed(names, found)
    chosen = [place for place in others if key(names[place]) == key(options.name or "")]
    if chosen or ("value" not in found and len(others) == 1):
        found["value"] = chosen or others
    found.pop("other", None)
    return found if "value" in found and found.keys() & {"date", "published"} else None


def _only(found: Found, fields: set[str]) -> Found:
    return {field: places for field, places in found.items() if field in fields}
