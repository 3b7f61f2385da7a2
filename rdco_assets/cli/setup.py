"""Commands that make, fill, copy and serve a workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rdco_assets.cli.arguments import comma_list
from rdco_assets.cli.terminal import print_csv, say, table
from rdco_assets.core.errors import DataError
from rdco_assets.core.words import counted, listed

if TYPE_CHECKING:
    from rdco_assets.workflows.ingest import Import

Symbol = Annotated[str | None, typer.Option(help="The symbol of a file that names none, or the one to take from it.")]
Kind = Annotated[Literal["bars", "vix", "rates"] | None, typer.Option(help="What the file holds, if not detected.")]
Basis = Annotated[
    Literal["split", "total"] | None,
    typer.Option(help="Whether closes are adjusted for splits only, or for dividends too."),
]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read a date such as 01/02/2020.")]
Decimal = Annotated[Literal["point", "comma"] | None, typer.Option(help="How to read a number such as 1.234.")]

MOST_SERIES_SHOWN = 12


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    benchmark: Annotated[str, typer.Option(help="The broad index.")] = "SPY",
    symbols: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The first surface; else the benchmark.")
    ] = None,
) -> None:
    """Make a workspace, with the built-in strategies and one surface."""
    from rdco_assets.workflows.initialise import initialise

    workspace = initialise(folder, benchmark, comma_list(symbols))
    config = workspace.config
    wanted = dict.fromkeys([config.data.benchmark, *config.surfaces["main"].symbols])
    say(f"Made a workspace in {workspace.root}. Its key is in .rdco/; `rdco backup` saves it with the rest.")
    where = "" if workspace.root == Path.cwd().resolve() else "go to that folder, and "
    say(f"Next: {where}import daily bars of {listed(wanted, 12)}, and bill rates if you have them: `rdco import FILE`.")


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
    from rdco_assets.data.readers import ReadOptions
    from rdco_assets.workflows import ingest
    from rdco_assets.workflows.status import status
    from rdco_assets.workspace import Workspace

    workspace, options = Workspace.open(), ReadOptions(symbol, kind, basis, date_order, decimal)
    _show_import(ingest.import_files(workspace, paths, options, revise=revise, same_download=same_download), revise)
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

    series = read_paths([file], ReadOptions(symbol, None, basis, date_order, decimal))
    if not series:
        raise DataError(f"{file} holds no rows to convert.")
    bars = printable_bars(series)
    print_csv(bars.columns, bars.iter_rows())


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000) -> None:
    """Serve the Dagster UI and run its sensors, on this machine only."""
    from rdco_assets.pipeline import server
    from rdco_assets.workspace import Workspace

    workspace = Workspace.open()
    server.check_port(port)
    say(f"Starting the UI at http://{server.HOST}:{port}. Stop it with Ctrl-C.")
    server.serve(workspace, port)


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write, outside the workspace.")]) -> None:
    """Save the whole workspace in one file, key included."""
    from rdco_assets.workflows.backup import back_up
    from rdco_assets.workspace import Workspace

    rows = back_up(Workspace.open(), file)
    say(f"Wrote {file}, with {counted(rows, 'ledger row')}. It holds the key: whoever has it can read the holdout.")


def restore(file: Path, folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Unpack a backup as a workspace, and verify it."""
    from rdco_assets.workflows import backup

    say(f"Restored and verified {backup.restore(file, folder).root}.")
    say("It knows nothing of trials or queries made after the backup. Add them to N with `rdco ledger declare`.")


def _show_import(result: "Import", revise: bool) -> None:
    landings = result.landings
    added = sum(landing.added for landing in landings)
    say(f"Imported {counted(added, 'new row')} into {counted(len(landings), 'series', 'series')}, encrypted.")
    shown = sorted(landings, key=lambda landing: landing.landed.kind == "bars")[:MOST_SERIES_SHOWN]
    table(
        ("symbol", "kind", "first", "last", "rows", "new"),
        (
            (one.symbol, one.kind, one.first_date, one.last_date, f"{one.row_count:,}", f"{landing.added:,}")
            for landing in shown
            for one in [landing.landed]
        ),
    )
    if len(landings) > len(shown):
        say(f'and {len(landings) - len(shown)} more: `rdco sql "FROM landed_bars"`', indent=2)
    if disputed := [
        f"{one.landed.symbol} ({counted(one.disagreements, 'date')})" for one in landings if one.disagreements
    ]:
        outcome = "They were revised." if revise else "What was stored stands; --revise takes the new values."
        say(f"The files disagree with what was stored for {listed(disputed)}. {outcome}")
    if unknown := [one.landed.symbol for one in landings if one.landed.basis == "unknown"]:
        say(
            f"{listed(unknown)} came with no adjusted close or dividends. Any dividends not in the prices are left out."
        )
    for landing in (one for one in landings if one.faults):
        say(
            f"Warning: {landing.landed.symbol}: {'; '.join(landing.faults)}. If that is within TRAIN, it is "
            "quarantined."
        )
    if result.inside:
        say(
            f"Warning: {listed(map(str, result.inside))} lies in the workspace, where it shows the holdout. Move "
            "it out."
        )
