"""Parses numbers: decimal marks, thousands separators, currency signs and marks for a missing value."""

from collections.abc import Sequence

import polars as pl

from rdco_assets.data.readers.options import DecimalMark
from rdco_assets.data.readers.table import Table

_MISSING = r"(?i)^(|\.|-+|–|—|#?n/?a|#n/a [a-z/. ]+|<na>|nan|nd|null|none)$"  # noqa: RUF001
_CURRENCY = r"(?i)\s*(US ?\$|\$ ?USD?|\p{Sc}|USD|EUR|GBP)\s*"
_SPELLINGS: dict[DecimalMark, str] = {
    "point": r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}([, '][0-9]{3})+)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$",
    "comma": r"^[+-]?(([0-9]+|[1-9][0-9]{0,2}([. '][0-9]{3})+)(,[0-9]*)?|,[0-9]+)([eE][+-]?[0-9]+)?$",
}
# Ratios of numbers within this range cannot overflow.
_LARGEST = 1e30


def holds_number(cells: pl.Series) -> pl.Series:
    """Whether each cell has a number in it, however it is spelled."""
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64).is_not_nan().fill_null(False)
    return cells.str.contains(r"^\W*((?i)US\$|USD|EUR|GBP)?\W*\d").fill_null(False)


def is_missing(cells: pl.Series) -> pl.Series:
    """Whether each cell of text is blank, or says that its value is missing."""
    return cells.str.contains(_MISSING).fill_null(True)


def parse_numbers(table: Table, fields: Sequence[str], decimal: DecimalMark | None, *, small: bool) -> list[pl.Series]:
    """The `fields` as floats, null where missing. One decimal mark serves the whole table.

    `small` says that no value reaches a thousand, so that `1,234` has only one reading.
    """
    columns = [table.cells[field] for field in fields]
    numbers = [column.cast(pl.Float64, strict=False) for column in columns]
    all_plain = all(number.null_count() == column.null_count() for number, column in zip(numbers, columns, strict=True))
    if not (all_plain and (decimal == "point" or (decimal is None and table.point_is_usual))):
        texts = {column.name: _cleaned(column, small) for column in columns if column.dtype == pl.String}
        mark = decimal or _decimal_mark(table, list(texts.values()), small)
        numbers = [_parse(table, texts[cast.name], mark) if cast.name in texts else cast for cast in numbers]

    numbers = [number.fill_nan(None) for number in numbers]
    for number in numbers:
        table.refuse(
            (number != 0) & ~number.abs().is_between(1 / _LARGEST, _LARGEST),
            f"the {number.name} is infinite or out of range. Correct it or leave it blank.",
        )
    return numbers


def _cleaned(cells: pl.Series, small: bool) -> pl.Series:
    """The cells without currency signs, and null where they say that the value is missing."""
    text = (
        pl.first()
        .str.normalize("NFKC")
        .str.replace_many(["\N{MINUS SIGN}", "\N{RIGHT SINGLE QUOTATION MARK}"], ["-", "'"])
        .str.replace(_CURRENCY, "")
        .str.replace(r"^\((.*)\)$", "-$1")
    )
    if small or cells.name == "value":
        text = text.str.strip_chars_end("% ")
    elif cells.name == "volume":
        for suffix, exponent in (("K", "e3"), ("M", "e6"), ("B", "e9")):
            text = text.str.replace(rf"(?i) ?{suffix}$", exponent)
    bare = cells.to_frame().select(text).to_series()
    return bare.set(bare.str.contains(_MISSING).fill_null(False), None)


def _decimal_mark(table: Table, texts: Sequence[pl.Series], small: bool) -> DecimalMark:
    votes = dict.fromkeys(_SPELLINGS, 0)
    for text in texts:
        point, comma = (text.str.contains(_SPELLINGS[mark]) for mark in ("point", "comma"))
        votes["point"] += int((point & ~comma).sum())
        votes["comma"] += int((comma & ~point).sum())
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)

    if small:
        return "comma" if any(text.str.contains(",", literal=True).any() for text in texts) else "point"
    for text in texts:
        table.refuse(
            text.str.contains(r"^[+-]?\d+,\d{3}$" if table.point_is_usual else r"^[+-]?\d+[.,]\d{3}$"),
            f"the mark in the {text.name} could be a decimal mark or a thousands separator. "
            "Pass --decimal point or --decimal comma.",
        )
    return "point"


def _parse(table: Table, text: pl.Series, mark: DecimalMark) -> pl.Series:
    # Volumes such as 1.234.567 have one reading, whatever mark the prices have.
    if text.name == "volume" and text.str.contains(r"^\d{1,3}(\.\d{3})*$").all() and text.str.contains(r"\..*\.").any():
        mark = "comma"
    wrong = ~text.str.contains(_SPELLINGS[mark])
    if wrong.any():
        other: DecimalMark = "comma" if mark == "point" else "point"
        table.refuse(
            wrong & text.str.contains(_SPELLINGS[other]),
            f"the {text.name} has a decimal {other}, but the file is read with a decimal {mark}. "
            "Use one mark throughout, and check --decimal if you passed it.",
        )
        table.refuse(wrong, f"the {text.name} is not a number. Correct it or leave it blank.")
    digits = text.str.replace_all("[, ']" if mark == "point" else "[. ']", "")
    return digits.str.replace(",", ".", literal=True).cast(pl.Float64)
