"""Recognising the columns of lists of tickers and of custom series."""

from collections.abc import Sequence

from rdco_assets.data.readers.columns import FIELDS, Patterns, find, key, unclaimed
from rdco_assets.data.readers.options import ReadOptions

Found = dict[str, list[int]]

_TICKERS = "(tickers?|symbols?)"
_DATE = (*FIELDS["date"][:3], "(effective|event|change|rename|snapshot)(date|on)|effective|asof")
_EVENT = ("(event|change|action)(type)?", "type")
_SPELL, _DAY = "(date(of)?|member(ship)?|mbr|index|valid|effective|opt)?", "(date|on|at|dt)?"
_MEMBERSHIP: Patterns = {
    "group": ("index(name)?|universe", "fund(ticker|symbol)?"),
    "symbol": (*FIELDS["symbol"][:2], "(issuer|holding|stock|constituent)(ticker|symbol|code)|constituent|member|code"),
    "tickers": ("tickers|symbols|members|constituents|components",),
    "date": _DATE,
    "start": (
        f"{_SPELL}(start|from|added|in|entry|begin|since|joined|firstadded){_DAY}",
        f"{_SPELL}(addition|inclu(ded|sion)|enter(ed)?|join){_DAY}|add(date|dt)",
    ),
    "end": (
        f"{_SPELL}(end|ending|to|thru|until|removed|out|exit|left|deleted){_DAY}",
        f"{_SPELL}(removal|deletion|exclu(ded|sion)|exited|leave|dropped){_DAY}|(remove|delete|drop)(date|dt)",
    ),
    "recorded": ("(created|recorded)(at|on|date)?|firstseen|recordstart",),
    "added": (f"{_TICKERS}?(adds?|added|additions?){_TICKERS}?",),
    "removed": (f"{_TICKERS}?(removes?|removed|removals?|deleted|deletions?|dropped){_TICKERS}?",),
    "event": _EVENT,
    "asset_class": ("assetclass",),
    "security_type": ("classofshares|(security|asset|holding)type",),
    "description": ("(security|company|holding)?(name|description)|company|holdings?",),
    "weight": ("(portfolio|index|fund)?weight.*|(percent(age)?|pct)?of(total|net|fund)*(assets|funds?|portfolio)",),
    "is_member": ("is(member|constituent)|inindex|index(member|constituent)|membership",),
}
_RENAMES: Patterns = {
    "old": (f"(old|from|previous|former){_TICKERS}|{_TICKERS}old", "old|from"),
    "new": (f"(new|to|current){_TICKERS}|{_TICKERS}new", "new|to"),
    "date": _DATE,
    "event": _EVENT,
}
_DELISTINGS: Patterns = {"old": FIELDS["symbol"][:2], "delisted": ("(date)?delist(ed|ing)?(date|on|at)?",)}
_HOLDING = {"asset_class", "security_type", "description", "weight", "group"}
_LOTS: Patterns = {
    "symbol": (*FIELDS["symbol"][:2], "symbolcusip|securityid"),
    "date": (
        "(date(of)?)?(acquired|acquisition|purchased?|bought|open(ed)?|lot)(date|on)?|opendatetime",
        "(trade)?date",
    ),
    "sold": ("(date(of)?)?(sold|sale|closed|disposed)(date|on|ortransferred)?|closedate",),
    "quantity": ("quantity|qty|shares|units", "(open|remaining|lot)(quantity|qty|shares)|(numberof|noof)shares"),
    "price": (
        "(cost(basis)?|basis)(per)?(share|unit)|unitcost|costprice",
        "pricepaid|(purchase|acquisition|buy|open)price|(average|avg)cost(basis)?",
    ),
    "cost": ("adj(usted)?cost(basis)?", "(total)?cost(basis)?(total|money)?|basis"),
}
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
        ({"date", "symbol", "is_member"}, set()),
        ({"date", "symbol", "weight"}, _HOLDING),
    ):
        if needed <= found.keys():
            return _only(found, needed | optional | {"group"})
    # Bars whose close has an unknown name must not pass for a list.
    others = {key(names[place]) for place in unclaimed(names, found)} - {"sector"}
    if {"date", "symbol"} <= found.keys() and (options.kind == "membership" or not others):
        return _only(found, {"date", "symbol", "asset_class", "group"})
    return None


def current_list(names: Sequence[str]) -> Found | None:
    """Tickers with no date for each, as a fund's holdings have."""
    found, bar_fields = find(names, _MEMBERSHIP), find(names, FIELDS).keys()
    is_holdings = found.keys() & {"asset_class", "weight"}
    if "date" in found or (bar_fields & {"open", "close", "adj_close"} and not is_holdings):
        return None
    if tickers := found.get("symbol") or found.get("tickers"):
        return {"symbol": tickers, **_only(found, _HOLDING if is_holdings else {"group"})}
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


def lots(names: Sequence[str]) -> Found | None:
    """A date, a quantity and a cost. Where there is a cost or a market value, a column named price is today's."""
    found = find(names, _LOTS)
    if not found.keys() & {"price", "cost"} and not any("value" in key(name) for name in names):
        found |= find(names, {"price": ("price",)})
    return found if found.keys() >= {"date", "quantity"} and found.keys() & {"price", "cost"} else None


def _only(found: Found, fields: set[str]) -> Found:
    """Those of `fields` that were found. A fund may list several weights or names, and any one of them serves."""
    return {
        field: places[:1] if field in ("weight", "description") else places
        for field, places in found.items()
        if field in fields
    }
