"""A vendor's file, opened in another program and saved again, must read as it did at first."""

import csv
import gzip
import io
import re
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.errors import DataError
from rdco_assets_tests.data.readers.samples import read, workbook, zipped

DAYS = pd.bdate_range("2023-12-20", periods=30)
CLOSE = (990 * np.cumprod(1 + np.random.default_rng(0).normal(0.001, 0.01, len(DAYS)))).round(2)
VOLUME = np.random.default_rng(1).integers(10**7, 2 * 10**8, len(DAYS))
BARS = [
    (day, *np.round([close - 1.5, close + 4, close - 4.25, close], 2), volume)
    for day, close, volume in zip(DAYS, CLOSE, VOLUME, strict=True)
]


def lines(header, spell, bars=BARS):
    return "".join(f"{line}\n" for line in [header, *(spell(*bar) for bar in bars)])


VENDORS = {
    "yahoo": lines(
        "Date,Open,High,Low,Close,Adj Close,Volume",
        lambda d, o, h, lo, c, v: f"{d:%Y-%m-%d},{o:f},{h:f},{lo:f},{c:f},{c * (0.996 if d < DAYS[9] else 1):f},{v}",
    ),
    "stooq": lines("Date,Open,High,Low,Close,Volume", lambda d, *rest: ",".join([f"{d:%Y-%m-%d}", *map(str, rest)])),
    "stooq bulk": lines(
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>",
        lambda d, *rest: ",".join([f"SPY.US,D,{d:%Y%m%d},000000", *map(str, rest), "0"]),
    ),
    "nasdaq": lines(
        "Date,Close/Last,Volume,Open,High,Low",
        lambda d, o, h, lo, c, v: f"{d:%m/%d/%Y},${c},{v},${o},${h},${lo}",
        BARS[::-1],
    ),
}


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def written(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def typed(cell):
    """What a spreadsheet takes a cell for."""
    if re.fullmatch(r"\d+([-/])\d+\1\d+", cell):
        return pd.Timestamp(cell).date()
    return float(cell.lstrip("$")) if re.fullmatch(r"\$?[\d.]+", cell) else cell


@dataclass(frozen=True)
class Spreadsheet:
    """Opens a file and saves it as text, as each cell is shown."""

    dates: str = "{0.month}/{0.day}/{0.year}"
    separator: str = ","
    decimal: str = "."
    thousands: str = ""
    money: str = "${} "

    def __call__(self, text):
        header, *rows = cells(text)
        shown = [[self.shown(name, cell) for name, cell in zip(header, row, strict=True)] for row in rows]
        return written([header, *shown], delimiter=self.separator)

    def shown(self, column, cell):
        value = typed(cell)
        if isinstance(value, date):
            return self.dates.format(value)
        if isinstance(value, str):
            return value
        marks = {ord(","): "" if column == "<DATE>" else self.thousands, ord("."): self.decimal}
        if cell.startswith("$"):
            return self.money.format(f"{value:,.2f}".translate(marks))
        return f"{value:,.12g}".translate(marks)


US = Spreadsheet()
GERMAN = Spreadsheet("{:%d.%m.%Y}", ";", ",", money="{} $")


def frame(text):
    return pd.read_csv(io.StringIO(text))


def as_r_writes(text):
    table = frame(text).rename(columns=lambda name: re.sub(r"\W", ".", re.sub("^<", "X<", name)))
    return table.set_axis([str(row + 1) for row in table.index]).to_csv(quoting=csv.QUOTE_NONNUMERIC)


def header_as(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SAVINGS = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "Python's csv on Windows": lambda text: text.replace("\n", "\r\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "copied with an end-of-file mark": lambda text: text + "\x1a",
    "Notepad's UTF-8": lambda text: text.encode("utf-8-sig"),
    "two byte-order marks": lambda text: ("\ufeff" + text).encode("utf-8-sig"),
    "a byte-order mark read as ANSI": lambda text: text.encode("utf-8-sig").decode("cp1252"),
    "PowerShell's redirection": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "PowerShell's UTF-32": lambda text: text.encode("utf-32"),
    "PowerShell's Export-Csv": lambda text: (
        "#TYPE System.Management.Automation.PSCustomObject\r\n" + written(cells(text), quoting=csv.QUOTE_ALL)
    ),
    "upper case": str.upper,
    "lower case": str.lower,
    "snake case": header_as(lambda header: re.sub("[ /]", "_", header.lower())),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "rows reversed": lambda text: written(cells(text)[:1] + cells(text)[:0:-1]),
    "rows in no order": lambda text: written(cells(text)[:1] + sorted(cells(text)[1:], key=lambda row: row[-2][::-1])),
    "columns reversed": lambda text: written(row[::-1] for row in cells(text)),
    "Excel, US": US,
    "Excel, US with thousands": replace(US, thousands=","),
    "Excel, accounting": replace(US, thousands=",", money=" $   {} "),
    "Excel, two-digit years": replace(US, dates="{0.month}/{0.day}/{0:%y}"),
    "Excel, with midnight": replace(US, dates="{0.month}/{0.day}/{0.year} 0:00"),
    "Excel, named months": replace(US, dates="{0.day}-{0:%b-%y}"),
    "Excel, long dates": replace(US, dates="{0:%A, %B} {0.day}, {0.year}"),
    "Excel, UK": replace(US, dates="{:%d/%m/%Y}", money="US${}"),
    "Excel, German": lambda text: GERMAN(text).encode("cp1252"),
    "Excel, German with thousands": replace(GERMAN, thousands="."),
    "Excel, French": lambda text: replace(GERMAN, dates="{:%d/%m/%Y}", thousands="\xa0")(text).encode("cp1252"),
    "Excel, French with narrow spaces": replace(GERMAN, dates="{:%d/%m/%Y}", thousands="\u202f", money="{}\xa0$US"),
    "Excel, Swiss": replace(GERMAN, decimal=".", thousands="\u2019", money="USD {}"),
    "Excel, Swiss with apostrophes": replace(GERMAN, decimal=".", thousands="'"),
    "Excel, Dutch": replace(GERMAN, dates="{0.day}-{0.month}-{0.year}", money="$ {}"),
    "Excel, Czech": replace(GERMAN, dates="{0.day}. {0.month}. {0.year}"),
    "Excel, Hungarian": replace(GERMAN, dates="{:%Y. %m. %d.}"),
    "Excel, Japanese": lambda text: replace(US, dates="{0.year}/{0.month}/{0.day}")(text).encode("cp932"),
    "Excel's Unicode text": lambda text: replace(US, separator="\t")(text).encode("utf-16"),
    "Excel's hint": lambda text: "sep=;\r\n" + GERMAN(text),
    "Excel's used range": lambda text: US(text).replace("\r\n", ",,,\r\n") + ",,,,,,,,\r\n" * 5,
    "moved down and right": lambda text: ",,\n" * 2 + written(["", *row] for row in cells(text)),
    "Google Sheets, German": replace(GERMAN, separator=","),
    "Numbers": lambda text: "Table 1\n" + US(text),
    "a formula column": lambda text: written(
        [*row, ["Return", "#VALUE!", "0.4%"][min(number, 2)]] for number, row in enumerate(cells(text))
    ),
    "unsplit, then saved with semicolons": lambda text: written([[line] for line in text.splitlines()], delimiter=";"),
    "unsplit, then saved with commas": lambda text: written([line] for line in text.splitlines()),
    "unsplit, with a note beside it": lambda text: text.replace("\n", ";;\r\n"),
    "unsplit, then saved as xlsx": lambda text: workbook({"Sheet1": [[line] for line in text.splitlines()]}),
    "xlsx": lambda text: workbook({"Sheet1": [list(map(typed, row)) for row in cells(text)]}),
    "xlsx of text": lambda text: workbook({"Sheet1": cells(text)}),
    "pandas": lambda text: frame(text).to_csv(),
    "pandas twice": lambda text: frame(frame(text).to_csv()).to_csv(),
    "pandas' Parquet": lambda text: frame(text).to_parquet(),
    "pandas' JSON": lambda text: frame(text).to_json(orient="records"),
    "R": as_r_writes,
    "R, after a byte-order mark": lambda text: as_r_writes(text).replace('"Date"', '"ï..Date"'),
    "gzip": lambda text: gzip.compress(text.encode()),
    "a Mac's zip": lambda text: zipped({"SPY.csv": text, "__MACOSX/._SPY.csv": b"\x00\x05\x16\x07"}),
    "scientific volumes": lambda text: re.sub(r"(?<=,)1\d{8}\b", lambda volume: f"{int(volume[0]):.8E}", text),
}
# By the cause that the refusal must name.
REFUSALS = {
    "only spaces between its columns": lambda text: frame(text).to_string(index=False),
    "OpenDocument": lambda text: zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}),
    "xls workbook": lambda text: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + text.encode("utf-16"),
    "XML": lambda text: f'<?xml version="1.0"?>\n<Workbook>{text}</Workbook>',
    "rich-text": lambda text: "{\\rtf1\\ansi " + text.replace("\n", "\\\n") + "}",
    "line 2: the row has 1. cells": lambda text: re.sub(r"(?<=\d)\.(?=\d)", ",", text),
    "line 2: the row has . cells": lambda text: as_r_writes(text).removeprefix('"",'),
}


def rows_of(content):
    (series,) = read(content, "SPY.csv")
    return series.symbol, series.basis, series.rows.rows()


@pytest.fixture(scope="module")
def originals():
    return {vendor: rows_of(text) for vendor, text in VENDORS.items()}


def test_the_vendors_own_files_give_the_bars(originals):
    for symbol, _, rows in originals.values():
        assert (symbol, [(*row[:5], row[6]) for row in rows]) == ("SPY", [(bar[0].date(), *bar[1:]) for bar in BARS])


@pytest.mark.parametrize("saving", SAVINGS)
def test_it_reads_as_it_did(originals, saving):
    assert {vendor: rows_of(SAVINGS[saving](text)) for vendor, text in VENDORS.items()} == originals


@pytest.mark.parametrize("cause", REFUSALS)
@pytest.mark.parametrize("vendor", ["yahoo", "stooq", "nasdaq"])
def test_what_is_not_read_is_refused_with_its_cause(vendor, cause):
    with pytest.raises(DataError, match=cause):
        rows_of(REFUSALS[cause](VENDORS[vendor]))
