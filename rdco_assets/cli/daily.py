"""The daily routine: `rdco daily`, `today`, `doctor` and `attribution`."""

from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Annotated

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import print_csv, say
from rdco_assets.core.errors import RdcoError
from rdco_assets.core.words import counted

if TYPE_CHECKING:
    from rdco_assets.workflows.state import AsOf
    from rdco_assets.workspace import Workspace


def daily(
    as_of: arguments.AsOfText = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the next orders and why each has its size, and place none.")
    ] = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="Trade each session up to --as-of in turn, on the simulator.")
    ] = False,
    if_due: Annotated[
        bool, typer.Option("--if-due", help="For cron, each half hour: run the day's round once its data is there.")
    ] = False,
) -> None:
    """Fetch, settle the last orders, reconcile, and place the next. It is safe from cron, and safe to repeat."""
    pin = arguments.as_of(as_of)
    if dry_run and pin:
        raise typer.BadParameter("A dry run changes nothing, so it cannot move the date.", param_hint="--as-of")
    if replay and not pin:
        raise typer.BadParameter("Say with --as-of how far to replay.", param_hint="--replay")
    if if_due and (dry_run or pin):
        raise typer.BadParameter("It goes by the clock, so it takes no other option.", param_hint="--if-due")

    if replay:
        from rdco_assets.strategy.worker.process import WALL_WORKER

        WALL_WORKER.start()
    workspace = open_workspace()
    if dry_run:
        from rdco_assets.cli.accounts import show_dry_run
        from rdco_assets.workflows.views.today import look_ahead

        show_dry_run(look_ahead(workspace, "a dry run"))
    else:
        run_daily(workspace, pin, replay=replay, if_due=if_due)


def run_daily(workspace: "Workspace", as_of: "AsOf", *, replay: bool, if_due: bool = False) -> None:
    from rdco_assets.pipeline import launch
    from rdco_assets.workflows.trading import daily as workflow

    warnings = workflow.run_daily(workspace, launch, as_of, say, replay=replay, if_due=if_due)
    if warnings is not None:
        show_orders(workspace, warnings)


def show_orders(workspace: "Workspace", warnings: list[str]) -> None:
    """Each account's orders. A broker that could not be used is a failure, so that cron takes notice."""
    from rdco_assets.cli.orders import show_fills, show_tickets
    from rdco_assets.execution.mandates import short_names
    from rdco_assets.workflows.state import WorkspaceState, load_accounts
    from rdco_assets.workflows.trading import asset_checks, results
    from rdco_assets.workflows.views.account_text import NOTHING_TO_TRADE, account_line

    accounts, grants = load_accounts(workspace), WorkspaceState.read(workspace).grants
    for warning in warnings:
        say(f"Warning: {warning}")
    if not accounts:
        say(NOTHING_TO_TRADE)
    for account in accounts.values():
        names = short_names([grant for grant in grants if grant.broker == account.broker])
        say(account_line(account))
        show_fills(results.recent_fills(workspace, account), names)
        show_tickets(account, names, is_draft=False)
    if trouble := asset_checks.broker_reachable(workspace):
        raise RdcoError(" ".join(trouble))
    if accounts:
        say("Next: `rdco today`.")


def today() -> None:
    """The morning view: what needs you, profit beside the benchmark, weights against targets, and the orders."""
    from rdco_assets.cli.accounts import show_today
    from rdco_assets.workflows.views.today import look_ahead

    show_today(look_ahead(open_workspace(), "the morning view"))


def doctor() -> None:
    """Check the set-up, the keys, the data's freshness and missed runs. A problem exits 1, and a warning does not."""
    from rdco_assets.workflows.admin.doctor import examine

    found = examine(open_workspace())
    for diagnosis in found:
        say(f"{diagnosis.verdict:<8}{diagnosis.subject}: {diagnosis.detail}")
    if problems := sum(diagnosis.verdict == "problem" for diagnosis in found):
        raise RdcoError(f"{counted(problems, 'problem')} found; each is above, with its fix.")


def attribution(
    total: Annotated[bool, typer.Option("--total", help="End each account with a row of totals.")] = False,
) -> None:
    """Print profit by strategy as CSV. An account's rows add up to its profit and its equity, to the cent."""
    from rdco_assets.monitor.attribution import Attribution
    from rdco_assets.workflows.state import WorkspaceState
    from rdco_assets.workflows.trading import results

    workspace = open_workspace()
    grants = WorkspaceState.read(workspace).grants
    described = {(grant.broker, grant.mandate): (grant.label, grant.standing) for grant in grants}
    rows = (
        (broker, *astuple(row), *described.get((broker, row.mandate), (None, None)))
        for broker, performance in results.attribution(workspace).items()
        for row in (*performance.rows, *[performance.total] * total)
    )
    print_csv(["broker", *(field.name for field in fields(Attribution)), "label", "standing"], rows)
