"""`rdco demo`: the same steps that a user takes, in a workspace of its own."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rdco_assets.cli.arguments import report_at_exit, start_workers
from rdco_assets.cli.daily import run_daily
from rdco_assets.cli.holdout import seal_workspace, submit_candidate
from rdco_assets.cli.research import run_pipeline
from rdco_assets.cli.terminal import say
from rdco_assets.cli.trading import deploy_candidate

if TYPE_CHECKING:
    from rdco_assets.holdout.ledger.blocks import Query
    from rdco_assets.workflows.views.status import Status
    from rdco_assets.workspace import Workspace


def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("rdco-demo")) -> None:
    """Go from prices to a verdict and paper trading, offline, on real stocks and a synthetic series with an edge."""
    start_workers()
    from rdco_assets.cli.summary import show_funnel_table
    from rdco_assets.workflows.admin import demo as workflow
    from rdco_assets.workflows.state import WorkspaceState
    from rdco_assets.workflows.views.holdout_text import verdict_line
    from rdco_assets.workflows.views.lookup import TrialLookup
    from rdco_assets.workflows.views.report import write_report
    from rdco_assets.workflows.views.status import read_status
    from rdco_assets.workflows.views.steps import trading_meanwhile

    start_workers(second=True)  # One at a time, so that none takes this process's core.
    say("1. Import: 20 real stocks and the S&P 500 index, and one synthetic series with a planted edge.")
    workspace, seal_date = workflow.prepare(folder)
    report_at_exit(workspace)

    start_workers(past_the_wall=True)
    say("\n2. Seal the holdout, before any search.")
    if WorkspaceState.read(workspace).holdout.blocks:
        say("It is already sealed.")
    else:
        seal_workspace(workspace, seal_date, None, [], yes=True)

    say("\n3. Sweep the strategies, and put every trial to the gates.")
    found = run_pipeline(workspace, None, [], ask=False)

    say("\n4. Ask the holdout about the best survivor on the synthetic surface.")
    asked = [query.submission.trial_id for query in found.queries]
    planted = [survivor for survivor in found.survivors if survivor.surface == workflow.PLANTED_SURFACE]
    if asked or planted:
        best, lookup = asked[0] if asked else planted[0].trial_id, TrialLookup(WorkspaceState.read(workspace))
        with trading_meanwhile(lookup, best, "follow", "managed"):  # The deploy shows them, so the query does not.
            query = submit_candidate(workspace, best, adaptive=False, yes=True, aside=False, preview="never")
            say(verdict_line(query, workspace.config))
        rival = next((other.trial_id for other in planted if other.strategy != planted[0].strategy), best)
        with trading_meanwhile(lookup, rival, "follow"):  # The report shows it.
            _trade(workspace, query, found)
    else:
        say("Nothing survived there, so no query is spent.")

    say("\nThe funnel:")
    show_funnel_table(read_status(workspace), workspace.config)
    command = "rdco" if shutil.which("rdco") else shlex.quote(str(Path(sys.executable).with_name("rdco")))
    say(f"\nThe report: {write_report(workspace, None)}")
    if sweep := workflow.write_sweep(workspace):
        say(f"Try:        {command} judge {shlex.quote(str(sweep))} --benchmark stocks --cash 2")
    say(f"The UI:     cd {shlex.quote(str(workspace.root))} && {command} ui")


def _trade(workspace: "Workspace", query: "Query", found: "Status") -> None:
    from rdco_assets.cli.accounts import show_today
    from rdco_assets.workflows.views.today import look_ahead

    say("\n5. Deploy it, and trade the weeks after the seal on the simulator.")
    if query.verdict != "PASS":
        say("Only a PASS can be deployed.")
        return
    if found.pinned:
        if not found.trading:
            deploy_candidate(workspace, query.submission.trial_id, yes=True)
        run_daily(workspace, "latest", replay=True)
    say("\nThis is `rdco today`. The demo's prices end in 2022, so it finds them old.")
    show_today(look_ahead(workspace, "the demo"))
