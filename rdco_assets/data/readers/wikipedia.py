"""The list of an index's members on a saved Wikipedia page."""

import re

import polars as pl
from lxml import etree, html

from rdco_assets.data.readers.list_columns import current_list
from rdco_assets.data.readers.options import ReadOptions
from rdco_assets.data.readers.table import NoTableError, Table

# An old revision shows its own date in a banner. The footer may show that of the newest.
_REVISION = ('//*[@id="mw-revision-date"]', '//*[@id="footer-info-lastmod"]')
_DAY = re.compile(r"\d\d? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?, \d{4}")


def read_page(text: str, source: str, options: ReadOptions) -> Table:
    """The first table with a ticker column, under a title that gives the revision's date. Other pages are refused."""
    refusal = NoTableError(f"{source} is an HTML or XML page, not a table. Download the data again as CSV.")
    if "wikitable" not in text or options.kind not in (None, "membership"):
        raise refusal
    try:
        page = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    except etree.LxmlError:
        raise refusal from None
    for footnote in page.xpath("//sup | //style"):
        footnote.drop_tree()

    shown = " ".join(node.text_content() for path in _REVISION for node in page.xpath(path))
    day = _DAY.search(shown.replace("\N{NO-BREAK SPACE}", " "))
    title = (page.findtext(".//title") or "") + (f"\nas of {day[0]}" if day else "")
    for table in page.xpath('//table[contains(@class, "wikitable")]'):
        rows = [[cell.text_content().strip() for cell in row.xpath("th | td")] for row in table.xpath("tr | */tr")]
        if rows and (found := current_list(rows[0])):
            place = found["symbol"][0]
            cells = pl.DataFrame({"symbol": ["".join(row[place : place + 1]) or None for row in rows[1:]]})
            cells = cells.with_row_index("line", 2)
            return Table(source, cells, "row", point_is_usual=True, layout="membership", title=title)
    raise refusal
