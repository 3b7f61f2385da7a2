"""Commands that write pages, and export a trial's series."""

from pathlib import Path
from typing import Annotated

import typer

from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import say


def report(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: report.html in the workspace.")
    ] = None,
) -> None:
    """Write the results as one HTML file that works offline."""
    from rdco_assets.workflows.views.report import write_report

    say(f"Wrote {write_report(open_workspace(), output)}")
