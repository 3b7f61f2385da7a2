"""Recognising a table of returns."""

import re
from collections.abc import Sequence

from rdco_assets.data.readers.columns import (
    CLOSES,
    FIELDS,
    Patterns,
    field_of,
    find,
    key,
    one_each,
    unclaimed,
    unnamed_index,
)
from rdco_assets.data.readers.panels import Panel, by_symbol

_LONG: Patterns = {
    "date": FIELDS["date"][:-1],
    "symbol": (*FIELDS["symbol"], "series|strategy|portfolio|factor|permno"),
    "return": ("(daily|simple|total|net)?returns?|ret|dlyret", "value"),
}
_LIBRARY_TITLE = re.compile(r"-99\.99|created .*using the \d{6} \w+ database", re.IGNORECASE)


def is_factor_library(names: Sequence[str], title: str) -> bool:
    """Whether a table is laid out as in Kenneth French's data library."""
    return "mktrf" in map(key, names) or _LIBRARY_TITLE.search(title) is not None


def return_columns(names: Sequence[str], source: str) -> Panel | None:
    """One column of returns, with or without a column that names each row's series, or a column for each series."""
    found = find(names, _LONG)
    stamp = "date" if "date" in found else "index"
    if not found.setdefault(stamp, unnamed_index(names)):
        return None
    # Among other series, Value is a factor.
    if "return" in found and not (key(names[found["return"][0]]) == "value" and unclaimed(names, found)):
        return Panel(one_each(found, source), {})
    if any(field_of(name) in CLOSES for name in names):
        return None
    places = unclaimed(names, {stamp: found[stamp]})
    columns = by_symbol(((names[place], "return", place) for place in places), source)
    return Panel(one_each({stamp: found[stamp]}, source), columns) if columns else None
