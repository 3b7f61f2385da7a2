"""The tickers in one revision of Wikipedia's list of the S&P 500."""

import re

import mwparserfromhell
from mwparserfromhell.nodes import Tag, Template
from mwparserfromhell.wikicode import Wikicode

_HEADERS = ("symbol", "ticker", "ticker symbol")
_TICKER = re.compile(r"[A-Z]{1,5}(\.[A-Z])?")


def tickers_in(wikitext: str) -> list[str]:
    """The ticker column of the longest table that has one, repeats included. Cells that hold no ticker are left out."""
    page = mwparserfromhell.parse(wikitext, skip_style_tags=True)
    return max((_column(table) for table in page.ifilter_tags() if table.tag == "table"), key=len, default=[])


def _column(table: Tag) -> list[str]:
    # Cells before the first row mark belong to the table itself.
    rows = [_children(row, "td", "th") for row in (table, *_children(table, "tr"))]
    rows = [[cell for cell in row if not str(cell).startswith("|+")] for row in rows]
    header, *body = [row for row in rows if row] or [[]]
    names = [_text(cell.contents).lower() for cell in header]
    place = next((place for place, name in enumerate(names) if name in _HEADERS), None)
    # In the table of changes, "Ticker" is on a second row of the header, and so it is never taken for the list.
    if place is None:
        return []
    found = (_ticker(row[place].contents) for row in body if len(row) > place)
    return [ticker for ticker in found if _TICKER.fullmatch(ticker)]


def _children(parent: Tag, *names: str) -> list[Tag]:
    return [node for node in parent.contents.nodes if isinstance(node, Tag) and str(node.tag) in names]


def _ticker(cell: Wikicode) -> str:
    """A cell is plain text, a link, or a template such as `{{NyseSymbol|MMM}}`."""
    arguments = [node.get(1).value for node in cell.nodes if isinstance(node, Template) and node.has(1)]
    return re.sub(r"[-/](?=[A-Z]$)", ".", _text(cell) or (_text(arguments[0]) if arguments else ""))


def _text(cell: Wikicode) -> str:
    """What a reader sees, without footnotes, comments, templates or emphasis."""
    shown = (" " if isinstance(node, Tag) and node.tag in ("ref", "br") else node for node in cell.nodes)
    text: str = mwparserfromhell.parse(list(shown)).strip_code()
    return " ".join(re.sub("'{2,}", "", text).split())
