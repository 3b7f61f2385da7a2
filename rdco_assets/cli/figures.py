"""Tables of figures."""

from collections.abc import Sequence

from rdco_assets.cli.terminal import table


def figure_table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> None:
    """The columns after the first `labels` are aligned on the right, and left out if they are empty."""
    columns = [
        column if place < labels else [cell.rjust(max(map(len, column))) for cell in column]
        for place, column in enumerate(zip(header, *rows, strict=True))
        if place < labels or any(column[1:])
    ]
    first, *rest = zip(*columns, strict=True)
    table(first, rest)
