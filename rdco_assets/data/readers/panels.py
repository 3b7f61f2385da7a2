"""Headers that give each symbol its own columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import CLOSES, FIELDS, field_of, find, key, one_each, unnamed_index
from rdco_assets.data.readers.file_names import is_ticker

_SYMBOL_LABELS = {"", "ticker", "tickers", "symbol", "symbols"}
_BAR_LETTERS = {"o", "h", "l", "c", "v", "n", "vw"}
# `('Close', 'SPY')` is how pandas writes a header of two levels to Parquet.
_PAIR = re.compile(r"""\(['"](.*)['"], ['"](.*)['"]\)""")
_CURRENCIES = {"USD", "EUR", "GBP"}
_SYMBOL = re.compile(r"\S*[A-Za-z]\S*( [A-Z])?")
_DELIM = re.compile(r"[\s._:|/-]+")


@dataclass(frozen=True)
class Panel:
    """The place of the dates, the place of each symbol's fields, and the number of rows that the header takes."""

    date: int
    symbols: dict[str, dict[str, int]]
    height: int = 1


def stacked(rows: Sequence[Sequence[str]], source: str) -> Panel | None:
    """A row of fields and a row of symbols, in either order, and perhaps a third row that names the dates."""
    if len(rows) < 2:
        return None
    names_dates = len(rows) > 2 and [field_of(cell) for cell in rows[2] if cell] == ["date"]
    height = 2 + names_dates
    date = min((place for row in rows[:height] for place, cell in enumerate(row[:2]) if _is_date(cell)), default=0)
    for fields, symbols in (rows[:2], rows[1::-1]):
        if not (symbols and (key(symbols[0]) in _SYMBOL_LABELS or _is_date(symbols[0]))):
            continue
        # A cell that is merged across columns leaves blanks after it.
        columns, symbol, name = [], "", ""
        for place in range(date + 1, max(len(fields), len(symbols))):
            cells = [row[place] if place < len(row) else "" for row in (symbols, fields)]
            if any(cells):
                symbol, name = cells[0] or symbol, cells[1] or name
                columns.append((symbol, field_of(name), place))
        # Without a label, the row could also be a title or the columns' units.
        held = {symbol for symbol, field, _ in columns if field in CLOSES}
        is_labelled = key(symbols[0]) in _SYMBOL_LABELS - {""}
        if held and all(map(_SYMBOL.fullmatch, held)) and (is_labelled or any(map(is_ticker, held - _CURRENCIES))):
            return Panel(date, _by_symbol(columns, source), height)
    return None


def joined(names: Sequence[str], source: str) -> Panel | None:
    """One row of names that each hold a symbol and a field, such as `SPY.Close` or `Close_SPY`."""
    if (date := _date_place(names)) is None:
        return None
    for symbol_first in (True, False):
        pairs = (_split_name(name, symbol_first) for name in names)
        columns = [(*pair, place) for place, pair in enumerate(pairs) if pair and place != date]
        if any(field in CLOSES for _, field, _ in columns):
            return Panel(date, _by_symbol(columns, source))
    return None


def wide(names: Sequence[str], source: str) -> Panel | None:
    """One column of closes for each symbol."""
    if (date := _date_place(names)) is None:
        return None
    labels = {date, *unnamed_index(names)}
    places = [place for place, name in enumerate(names) if name and place not in labels]
    keys, fields = {key(names[place]) for place in places}, {field_of(names[place]) for place in places}
    is_short = len(places) < 12
    if (
        fields & (CLOSES | {"rates"})
        or keys & {"symbol", "ticker", "vixcls"}
        or keys == {"vix"}
        or (is_short and (keys >= {"o", "h", "l", "c"} or keys & {"high", "volume"}))
        or all(names[place] in _BAR_LETTERS for place in places)
    ):
        return None
    # A long row of tickers may hold a few odd ones.
    if sum(is_ticker(names[place]) for place in places) < len(places) * (1 if is_short else 0.8):
        return None
    return Panel(date, _by_symbol(((names[place], "close", place) for place in places), source))


def check_one_date(rows: Sequence[Sequence[str]], source: str) -> None:
    """Raises if tables lie side by side, each with its own dates, which need not be those of the first."""

    def names_dates(name: str) -> bool:
        halves = filter(None, (_split_name(name, symbol_first) for symbol_first in (True, False)))
        return bool(re.fullmatch(r"date\d*", key(name))) or any(field == "date" for _, field in halves)

    if places := {place for row in rows for place, name in enumerate(row) if "date" in key(name) and names_dates(name)}:
        one_each({"date": sorted(places)}, source)


def _is_date(name: str) -> bool:
    """`DAY` and `DT` are tickers."""
    return field_of(name) == "date" and not (name.isupper() and len(name) <= 3)


def _date_place(names: Sequence[str]) -> int | None:
    """A name such as `DAY` or `T` stands for the date only in the first column, and only if nothing else does."""
    if _is_date(names[0]):
        return 0
    places = find(names, {"date": FIELDS["date"][:2]}).get("date") or unnamed_index(names)
    return places[0] if places else 0 if find(names[:1], {"date": FIELDS["date"]}) else None


def _split_name(name: str, symbol_first: bool) -> tuple[str, str] | None:
    """The symbol and the field in `name`. The USD in `BTC-USD.Close` belongs to the symbol."""
    pair = _PAIR.fullmatch(name)
    cuts = [pair.groups()] if pair else [(name[: cut.start()], name[cut.end() :]) for cut in _DELIM.finditer(name[:60])]
    for symbol, rest in cuts if symbol_first else [cut[::-1] for cut in reversed(cuts)]:
        is_symbol = symbol and field_of(symbol) not in CLOSES if pair else is_ticker(symbol)
        if is_symbol and rest[:3] not in _CURRENCIES and (field := field_of(rest)):
            return symbol, field
    return None


def _by_symbol(columns: Iterable[tuple[str, str | None, int]], source: str) -> dict[str, dict[str, int]]:
    """The fields of each symbol that has a close."""
    symbols: dict[str, dict[str, int]] = {}
    for symbol, field, place in columns:
        if field in (None, "symbol", "date", "vix", "rates"):
            continue
        if symbols.setdefault(symbol, {}).setdefault(str(field), place) != place:
            raise DataError(f"{source} has two {field} columns for one symbol. Delete one, or name each one's symbol.")
    return {symbol: fields for symbol, fields in symbols.items() if fields.keys() & CLOSES}
