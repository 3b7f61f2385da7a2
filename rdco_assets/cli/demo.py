"""`rdco demo`: the same steps that a user takes, in a workspace of its own."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from rdco_assets.cli.holdout import seal_workspace, submit_candidate
from rdco_assets.cli.research import run_pipeline
from rdco_assets.cli.terminal import say


def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("rdco-demo")) -> None:
    """Go from prices to a holdout verdict, offline, on real stocks and on a synthetic series with a planted edge."""
    from rdco_assets.cli.summary import verdict_line
    from rdco_assets.workflows import demo as workflow
    from rdco_assets.workflows.reporting import write_report
    from rdco_assets.workflows.status import status

    say("1. Import: 20 real stocks and the S&P 500 index, and one synthetic series with a planted edge.")
    workspace, seal_date = workflow.prepare(folder)

    say("\n2. Seal the holdout, before any search.")
    if status(workspace).blocks:
        say("It is already sealed.")
    else:
        seal_workspace(workspace, seal_date, None, [], yes=True)

    say("\n3. Sweep the strategies, and put every trial to the gates.")
    found = run_pipeline(workspace, None, [], ask=False)

    say("\n4. Ask the holdout about the best survivor on the synthetic surface.")
    asked = [query.submission.trial_id for query in found.queries]
    planted = [survivor.trial_id for survivor in found.survivors if survivor.surface == workflow.PLANTED_SURFACE]
    if asked or planted:
        say(verdict_line(submit_candidate(workspace, (asked or planted)[0], adaptive=False, yes=True, aside=False)))
    else:
        say("Nothing survived there, so no query is spent.")

    command = "rdco" if shutil.which("rdco") else shlex.quote(str(Path(sys.executable).with_name("rdco")))
    say(f"\nThe report: {write_report(workspace, None)}")
    say(f"The UI:     cd {shlex.quote(str(workspace.root))} && {command} ui")
