"""Commands that make, copy and serve a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from rdco_assets.cli.arguments import comma_list, open_workspace
from rdco_assets.cli.terminal import say
from rdco_assets.core.words import counted, listed


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    benchmark: Annotated[str, typer.Option(help="The broad index.")] = "SPY",
    symbols: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The first surface; else the benchmark.")
    ] = None,
    universe: Annotated[
        str | None, typer.Option(metavar="NAME", help="An index, such as sp500, to follow in place of --symbols.")
    ] = None,
) -> None:
    """Make a workspace, with the built-in strategies and one surface."""
    if symbols and universe:
        raise typer.BadParameter("Give --symbols or --universe, not both.")
    from rdco_assets.workflows.admin.init import initialise

    workspace = initialise(folder, benchmark, comma_list(symbols), universe)
    config = workspace.config
    required = dict.fromkeys([config.data.benchmark, *config.surfaces["main"].symbols])
    say(f"Made a workspace in {workspace.root}. Its key is in .rdco/; `rdco backup` saves it with the rest.")
    where = "" if workspace.root == Path.cwd().resolve() else "go to that folder, and "
    members = f", the membership of {universe} and its members' bars" if universe else ""
    say(
        f"Next: {where}get daily bars of {listed(required, 12)}{members}, and bill rates if you can: `rdco fetch`, or "
        "`rdco import FILE`."
    )


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 3000) -> None:
    """Serve the Dagster UI and run its sensors, on this machine only."""
    from rdco_assets.pipeline import report_server, server

    workspace = open_workspace()
    server.check_port(port)
    say(f"Starting the UI at http://{report_server.HOST}:{port}. Stop it with Ctrl-C.")
    server.serve(workspace, port)


def backup(file: Annotated[Path, typer.Argument(help="The zip file to write, outside the workspace.")]) -> None:
    """Save the whole workspace in one file, key included."""
    from rdco_assets.workflows.admin.backup import back_up

    rows = back_up(open_workspace(), file)
    say(f"Wrote {file}, with {counted(rows, 'ledger row')}. It holds the key: whoever has it can read the holdout.")


def restore(
    file: Path,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="New, empty, or a workspace whose ledger is missing.")],
) -> None:
    """Unpack a backup as a workspace, and verify it."""
    from rdco_assets.workflows.admin import backup

    say(f"Restored and verified {backup.restore(file, folder).root}.")
    say("It knows nothing of trials or queries made after the backup. Add them to N with `rdco ledger declare`.")
