"""Reads the file of past anchor states that `rdco thesis history` records."""

import csv
import io
from datetime import date
from pathlib import Path

from rdco_assets.core.errors import DataError
from rdco_assets.core.text import decode
from rdco_assets.core.words import listed
from rdco_assets.workflows.research.theses.anchors import AnchorInput

_COLUMNS = ("date", "anchor", "state")


def read_history(path: Path) -> list[AnchorInput]:
    """A CSV with the columns date, anchor and state, and optionally note."""
    text = decode(path.read_bytes())
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise DataError(f"{path} cannot be read as CSV: {error}. Save it as plain text.") from error
    if not (rows and set(_COLUMNS) <= set(header)):
        raise DataError(f"{path} needs a header with {listed(_COLUMNS)} and optionally note, and rows under it.")
    records = []
    for line, row in rows:
        place, cells = f"{path}, line {line}: ", dict(zip(header, map(str.strip, row), strict=False))
        if len(row) > len(header):
            raise DataError(f"{place}it has more cells than the header. Put quotes around a note that has a comma.")
        try:
            on = date.fromisoformat(cells.get("date", ""))
        except ValueError:
            raise DataError(f"{place}write its date like 2020-01-31.") from None
        records.append(AnchorInput(cells.get("anchor", ""), cells.get("state", ""), on, cells.get("note", ""), place))
    return records
