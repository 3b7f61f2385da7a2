"""Commands that write pages, and export a trial's series."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rdco_assets.cli.arguments import open_workspace, start_workers
from rdco_assets.cli.terminal import print_csv, say

if TYPE_CHECKING:
    import polars as pl

Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or a strategy's name for its best trial.")]


def report(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: report.html, or trial-ID.html, in the workspace.")
    ] = None,
    trial: Annotated[
        list[str] | None,
        typer.Option(metavar="ID[,ID...]", help="Write this trial's tear sheet instead, or several side by side."),
    ] = None,
    all_steps: Annotated[
        bool, typer.Option("--all-steps", help="With --trial, run as_traded even if it takes minutes.")
    ] = False,
) -> None:
    """Write the results, or any trial's tear sheet, as one HTML file that works offline."""
    if all_steps and not trial:
        raise typer.BadParameter("Say with --trial whose steps to run.", param_hint="--all-steps")
    start_workers()
    from rdco_assets.workflows.views.report import write_report
    from rdco_assets.workflows.views.tear_sheet import tear_sheets

    workspace = open_workspace()
    if not trial:
        say(f"Wrote {write_report(workspace, output)}")
        return
    page = tear_sheets(workspace, trial, however_slow=all_steps)
    path = page.save(output or workspace.root / page.file_name)
    say(f"{page}\nWrote {path}")


def returns(
    trials: Annotated[list[str], typer.Argument(metavar="ID[,ID...]", help="Ids, or strategies' names.")],
) -> None:
    """Print trials' daily returns on TRAIN as CSV: the date, and a column for each. After costs and before tax."""
    from rdco_assets.workflows.views.series import returns_table

    _print(returns_table(open_workspace(), trials, _aside))


def weights(
    trial: Id,
    target: Annotated[bool, typer.Option("--target", help="What the strategy asked for, not what was held.")] = False,
) -> None:
    """Print each symbol's share of a trial's equity at each close of TRAIN, as CSV."""
    from rdco_assets.workflows.views.series import weights_table

    _print(weights_table(open_workspace(), trial, target=target, tell=_aside))


def trades(
    trial: Id,
    round_trips: Annotated[
        bool, typer.Option("--round-trips", help="One row from each first purchase to its last sale.")
    ] = False,
) -> None:
    """Print the fills of a trial's backtest on TRAIN as CSV, for an account of $100,000."""
    from rdco_assets.workflows.views.series import trades_table

    _print(trades_table(open_workspace(), trial, round_trips=round_trips, tell=_aside))


def _aside(text: str) -> None:
    say(text, aside=True)


def _print(table: "pl.DataFrame") -> None:
    print_csv(table.columns, table.iter_rows())
