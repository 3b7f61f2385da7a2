"""Bars with no header, as MetaTrader exports them."""

import re
from collections.abc import Sequence

from rdco_assets.data.readers.dates import is_date

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?")
_DOTTED_DATE = re.compile(r"\d{4}\.\d\d\.\d\d")
_PRICE = re.compile(r"\d+([.,]\d+)?")


def bar_fields(rows: Sequence[Sequence[str]]) -> dict[str, int] | None:
    """The places of the fields, if `rows` are a date, perhaps a time, open, high, low, close and perhaps a volume.

    Other programs order the prices otherwise. So there must be a column of times or MetaTrader's dotted dates, and
    the highs and lows must lie where they should.
    """
    first = rows[0]
    has_clock = len(first) > 1 and bool(_CLOCK.fullmatch(first[1]))
    if not (first and is_date(first[0]) and (has_clock or _DOTTED_DATE.match(first[0]))):
        return None
    start = 1 + has_clock
    cells = (row[start : start + 4] for row in rows if len(row) >= start + 4 and is_date(row[0]))
    bars = [[float(cell.replace(",", ".")) for cell in bar] for bar in cells if all(map(_PRICE.fullmatch, bar))]
    if not bars or sum(bar[1] == max(bar) and bar[2] == min(bar) for bar in bars) < 0.9 * len(bars):
        return None
    names = ["date", *["clock"] * has_clock, "open", "high", "low", "close", "volume"]
    return {name: place for place, name in enumerate(names[: len(first)])}
