"""Printing, and asking."""

import csv
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from contextvars import ContextVar
from functools import partial
from typing import Annotated, TextIO

import typer

from rdco_assets.core.errors import RefusedError

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Required where there is no terminal.")]
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)


def _keep_stdout_for_json(context: typer.Context, as_json: bool) -> bool:
    """Whatever else is printed, as by a strategy, goes to standard error."""
    if as_json:
        context.call_on_close(partial(_json_stream.reset, _json_stream.set(sys.stdout)))
        context.with_resource(redirect_stdout(sys.stderr))
    return as_json


Json = Annotated[bool, typer.Option("--json", help="Print JSON.", callback=_keep_stdout_for_json)]


def say(text: str = "", *, indent: int = 0, aside: bool = False) -> None:
    """Print a paragraph, wrapped if a person is reading. An aside goes to standard error."""
    stream = sys.stderr if aside else sys.stdout
    width = min(shutil.get_terminal_size().columns, 120) if stream.isatty() else sys.maxsize
    for line in _CONTROL.sub(" ", text).split("\n"):
        wrapped = textwrap.fill(
            line,
            width,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + 2 * bool(indent)),
            break_long_words=False,
            break_on_hyphens=False,
        )
        print(wrapped, file=stream, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, aside: bool = False) -> None:
    lines = [list(header), *([_CONTROL.sub(" ", "" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print("  " + "  ".join(cells).rstrip(), file=sys.stderr if aside else sys.stdout)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str), file=_json_stream.get())


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, yes: bool) -> None:
    """Go on only with the user's word."""
    if yes:
        return
    if not at_terminal():
        raise RefusedError("This cannot be undone, and there is no terminal to ask at. Add --yes to go ahead.")
    if not typer.confirm(question, err=True):
        raise RefusedError("Cancelled. Nothing was spent.")


def _csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
