"""Puts a page together from sentences, tables and charts, leaving out the empty ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rdco_assets.workflows.views.asset_page import AssetPage, TextTable

PREVIEW = "preview"
PREVIEW_ROWS = 10
MOST_ROWS = 15
MOST_CHARTS = 8

Details = Iterator[tuple[str, TextTable | bytes]]


def page(sentences: Iterable[str], details: Callable[[], Details], **facts: str | int | None) -> AssetPage:
    return AssetPage(
        " ".join(filter(None, sentences)),
        {label: fact for label, fact in facts.items() if fact is not None},
        lambda: {title: shown for title, shown in details() if isinstance(shown, bytes) or shown.rows},
    )


def text_table(columns: Sequence[str], rows: Iterable[Sequence[str]], most: int = MOST_ROWS) -> TextTable:
    """If there are too many rows, the last says how many are left out."""
    lines = [list(row) for row in rows]
    if len(lines) > most:
        lines[most - 1 :] = [[f"and {len(lines) - most + 1:,} more", *[""] * (len(columns) - 1)]]
    return TextTable(list(columns), lines)


def yes_or_no(flag: object) -> str:
    return "yes" if flag else "no"
