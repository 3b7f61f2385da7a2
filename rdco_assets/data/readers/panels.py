"""Headers that give each symbol its own columns."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from rdco_assets.core.errors import DataError
from rdco_assets.data.readers.columns import CLOSES, FIELDS, field_of, find, key, unnamed_index
from rdco_assets.data.readers.dates import is_date
from rdco_assets.data.readers.file_names import is_ticker, plain_ticker

_SYMBOL_LABELS = {"", "ticker", "tickers", "symbol", "symbols"}
_BAR_LETTERS = {"o", "h", "l", "c", "v", "n", "vw"}
# `('Close', 'SPY')` is how pandas writes a header of two levels to Parquet.
_PAIR = re.compile(r"""\(['"](.*)['"], ['"](.*)['"]\)""")
_CURRENCIES = {"USD", "EUR", "GBP"}
_SYMBOL = re.compile(r"\S*[A-Za-z]\S*( [A-Z])?")
_DELIM = re.compile(r"[\s._:|/-]+")
_SHORT_WORD = re.compile(r"[A-Z]{1,4}")
_DAY_NUMBER = re.compile(r"[2-5]\d{4}")
_MANY_TICKERS = 12


@dataclass(frozen=True)
class Panel:
    """The places of the fields that all symbols share and of each symbol's own, and the rows that the header takes."""

    fields: dict[str, int]
    symbols: dict[str, dict[str, int]]
    height: int = 1


def side_by_side(rows: Sequence[Sequence[str]], source: str) -> Panel | None:
    """Tables that each start with their own dates, with the symbol above each or in its columns' names.

    Bloomberg's add-in writes these, or one such table, perhaps with a row of descriptions under the symbols.
    """
    for height, names in enumerate(rows[:3], start=1):
        starts = _date_places(names, rows[height:])
        above = rows[0] if height > 1 else ()
        if not starts or (len(starts) == 1 and all(plain_ticker(cell) == cell for cell in above)):
            continue
        blocks = [range(start, end) for start, end in zip(starts, [*starts[1:], len(names)], strict=True)]
        columns = [list(_block_columns(names, above, block)) for block in blocks]
        is_first = all(place in unnamed_index(names) for place in range(starts[0]) if names[place])
        if is_first and all(any(field in CLOSES for _, field, _ in block) for block in columns):
            symbols = by_symbol(chain.from_iterable(columns), source)
            for start, block in zip(starts, columns, strict=True):
                for symbol in {symbol for symbol, _, _ in block} & symbols.keys():
                    symbols[symbol]["date"] = start
            return Panel({"date": starts[0]}, symbols, height)
    return None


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
        if (
            held
            and all(map(_SYMBOL.fullmatch, map(plain_ticker, held)))
            and (is_labelled or any(map(is_ticker, held - _CURRENCIES)))
        ):
            return Panel({"date": date}, by_symbol(columns, source), height)
    return None


def joined(names: Sequence[str], source: str) -> Panel | None:
    """One row of names that each hold a symbol and a field, such as `SPY.Close` or `Close_SPY`."""
    if (date := _date_place(names)) is None:
        return None
    for symbol_first in (True, False):
        pairs = (_split_name(name, symbol_first) for name in names)
        columns = [(*pair, place) for place, pair in enumerate(pairs) if pair and place != date]
        if any(field in CLOSES for _, field, _ in columns):
            return Panel(_stamp(names, date), by_symbol(columns, source))
    return None


def wide(rows: Sequence[Sequence[str]], source: str) -> Panel | None:
    """One column of closes for each symbol. Beside plain tickers, a short word in capitals is a ticker too."""
    names = rows[0]
    if (date := _date_place(names, rows[1:])) is None:
        return None
    labels = {date, *unnamed_index(names)}
    columns = {place: name for place, name in enumerate(names) if name and place not in labels}
    plain = [name for name in columns.values() if is_ticker(name) and not _spells_field(name)]
    # LAST could also be the close, among columns such as RSI and MACD.
    outnumbers_closes = len(plain) >= (_MANY_TICKERS if names[date].isupper() else 2)
    worded = {
        name
        for name in columns.values()
        if plain and _SHORT_WORD.fullmatch(name) and (outnumbers_closes or field_of(name) not in CLOSES)
    }
    keys = {key(name) for name in columns.values() if name not in worded}
    order = " ".join(map(key, columns.values()))
    is_short = len(columns) < _MANY_TICKERS
    if (
        {field_of(name) for name in columns.values() if name not in worded} & (CLOSES | {"rates"})
        or keys & {"symbol", "ticker", "vixcls"}
        or keys == {"vix"}
        or (is_short and re.search(r"\b(o h l c|open high low)\b", order))
        or (is_short and (keys >= {"o", "h", "l", "c"} or keys & {"high", "volume"}))
        or all(name in _BAR_LETTERS for name in columns.values())
    ):
        return None
    # A long row of tickers may hold a few odd ones.
    if sum(name in worded or is_ticker(name) for name in columns.values()) < len(columns) * (1 if is_short else 0.8):
        return None
    return Panel(_stamp(names, date), by_symbol(((name, "close", place) for place, name in columns.items()), source))


def check_one_date(rows: Sequence[Sequence[str]], taken: Collection[int], source: str) -> None:
    """Raises if a column of dates is not among those `taken`, since the symbols beside it may follow other dates."""
    if others := {place for row in rows for place, name in enumerate(row) if _names_dates(name)} - set(taken):
        raise DataError(
            f"{source} has {len(others) + 1} date columns. Put each table's ticker above it, or save one row per "
            "symbol and date, with a symbol column."
        )


def by_symbol(columns: Iterable[tuple[str, str | None, int]], source: str) -> dict[str, dict[str, int]]:
    """The fields of each symbol that has a close or a return."""
    symbols: dict[str, dict[str, int]] = {}
    for symbol, field, place in columns:
        if field in (None, "symbol", "date", "vix", "rates"):
            continue
        if symbols.setdefault(symbol, {}).setdefault(str(field), place) != place:
            raise DataError(f"{source} has two {field} columns for one symbol. Delete one, or name each one's symbol.")
    return {symbol: fields for symbol, fields in symbols.items() if fields.keys() & {*CLOSES, "return"}}


def _block_columns(names: Sequence[str], above: Sequence[str], block: range) -> Iterator[tuple[str, str | None, int]]:
    """The symbol, field and place of each column in a table that starts with dates."""
    symbol = None
    for place in block:
        if place < len(above) and above[place] and (place > block.start or is_ticker(above[place])):
            symbol = above[place] if is_ticker(above[place]) else None
        if place == block.start:
            continue
        name = names[place]
        if symbol:
            yield symbol, field_of(name), place
        elif not above and (pair := _split_name(name, True) or _split_name(name, False)):
            yield *pair, place
        elif not above and is_ticker(name) and field_of(name) not in CLOSES:
            yield name, "close", place


def _spells_field(name: str) -> bool:
    return field_of(name) is not None or name.lower() in _BAR_LETTERS | {"t", "oi", "vwap"}


def _stamp(names: Sequence[str], date: int) -> dict[str, int]:
    return {"index" if date in unnamed_index(names) else "date": date}


def _is_date(name: str) -> bool:
    """`DAY` and `DT` are tickers."""
    return field_of(name) == "date" and not (name.isupper() and len(name) <= 3)


def _names_dates(name: str) -> bool:
    """Whether `name` is like `Date`, `Dates.1` or `SPY_Date`."""
    if "date" not in key(name):
        return False
    halves = filter(None, (_split_name(name, symbol_first) for symbol_first in (True, False)))
    return bool(re.fullmatch(r"dates?\d*", key(name))) or any(field == "date" for _, field in halves)


def _date_places(names: Sequence[str], below: Sequence[Sequence[str]]) -> list[int]:
    """The columns that are named for dates. After the first, DATE is a ticker unless a date lies under it."""
    places = [place for place, name in enumerate(names) if _names_dates(name)]
    return places[:1] + [place for place in places[1:] if names[place] != "DATE" or _is_dated(place, below)]


def _is_dated(place: int, below: Sequence[Sequence[str]]) -> bool:
    cells = [row[place] for row in below if place < len(row)]
    return any(is_date(cell) or _DAY_NUMBER.fullmatch(cell) for cell in cells)


def _date_place(names: Sequence[str], below: Sequence[Sequence[str]] = ()) -> int | None:
    """A name such as `DAY` or `T` stands for the date only in the first column, and only if nothing else does."""
    if _is_date(names[0]):
        return 0
    named, index = find(names, {"date": FIELDS["date"][:2]}).get("date", []), unnamed_index(names)
    if index and named and _is_dated(index[0], below) and not _is_dated(named[0], below):
        return index[0]
    places = sorted(named, key=lambda place: names[place] == "DATE") or index
    return places[0] if places else 0 if find(names[:1], {"date": FIELDS["date"]}) else None


def _split_name(name: str, symbol_first: bool) -> tuple[str, str] | None:
    """The symbol and the field in `name`. The USD in `BTC-USD.Close` belongs to the symbol."""
    pair = _PAIR.fullmatch(name)
    cuts = [pair.groups()] if pair else [(name[: cut.start()], name[cut.end() :]) for cut in _DELIM.finditer(name[:60])]
    for symbol, rest in cuts if symbol_first else [cut[::-1] for cut in reversed(cuts)]:
        is_symbol = symbol and (symbol.isupper() or field_of(symbol) not in CLOSES) if pair else is_ticker(symbol)
        if is_symbol and rest[:3] not in _CURRENCIES and (field := field_of(rest)):
            return symbol, field
    return None
