"""Generated files, and short ways to read them."""

import io
import zipfile
from datetime import date
from pathlib import Path

import xlsxwriter

from rdco_assets.data.readers import ReadOptions, read_content

CASES = Path(__file__).parent / "cases"
BARS = "date,close\n2024-01-12,5\n2024-01-16,6\n"


def read(content, name="file.csv", **options):
    return read_content(content.encode() if isinstance(content, str) else content, name, ReadOptions(**options))


def case(name):
    return (CASES / f"{name}.csv").read_text()


def closes(found):
    return {series.symbol: series.rows["close"].to_list() for series in found}


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets, corner=(0, 0)):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
    return buffer.getvalue()


def day(text):
    return date.fromisoformat(text)
