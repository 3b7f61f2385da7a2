"""Commands that read files of market data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rdco_assets.cli.terminal import print_csv, say
from rdco_assets.core.errors import DataError

Symbol = Annotated[str | None, typer.Option(help="The symbol of a file that names none, or the one to take from it.")]
Kind = Annotated[Literal["bars", "vix", "rates"] | None, typer.Option(help="What the file holds, if not detected.")]
Basis = Annotated[
    Literal["split", "total"] | None,
    typer.Option(help="Whether closes are adjusted for splits only, or for dividends too."),
]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read a date such as 01/02/2020.")]
Decimal = Annotated[Literal["point", "comma"] | None, typer.Option(help="How to read a number such as 1.234.")]


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="CSV or Parquet files, or folders of them.")],
    symbol: Symbol = None,
    kind: Kind = None,
    basis: Basis = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    revise: Annotated[
        bool, typer.Option("--revise", help="Where the files disagree with what is stored, take theirs.")
    ] = False,
    same_download: Annotated[
        bool, typer.Option("--same-download", help="Join bars that do not overlap, as they share one price scale.")
    ] = False,
) -> None:
    """Store daily bars, VIX or bill rates, encrypted. All the files are imported, or none."""
    from rdco_assets.cli.import_summary import show_import
    from rdco_assets.data.readers import ReadOptions
    from rdco_assets.workflows import ingest
    from rdco_assets.workflows.status import status
    from rdco_assets.workspace import Workspace

    workspace, options = Workspace.open(), ReadOptions(symbol, kind, basis, date_order, decimal)
    show_import(ingest.import_files(workspace, paths, options, revise=revise, same_download=same_download), revise)
    say(f"Next: {status(workspace).next_step}")


def convert(
    file: Path,
    symbol: Symbol = None,
    basis: Basis = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
) -> None:
    """Print the bars that import would read from a file, as CSV. Needs no workspace."""
    from rdco_assets.data.readers import ReadOptions, printable_bars, read_paths
    from rdco_assets.data.series import Series

    found = read_paths([file], ReadOptions(symbol, None, basis, date_order, decimal))
    series = [each for each in found if isinstance(each, Series)]
    if not series:
        raise DataError(f"{file} holds no rows to convert.")
    bars = printable_bars(series)
    print_csv(bars.columns, bars.iter_rows())
