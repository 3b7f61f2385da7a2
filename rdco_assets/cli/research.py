"""Commands that run research and read its results."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import Json, at_terminal, confirm, print_csv, print_json, say

if TYPE_CHECKING:
    from rdco_assets.workflows.state import AsOf
    from rdco_assets.workflows.views.status import Status
    from rdco_assets.workspace import Workspace


def run(
    as_of: arguments.AsOfText = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add new trials of this strategy alone.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending new trials.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what the sweep would cost, and stop.")] = False,
) -> None:
    """Make any due reseal, sweep what is new, and put every trial to the gates."""
    pin = arguments.as_of(as_of)
    if dry_run and pin:
        raise typer.BadParameter("A dry run changes nothing, so it cannot move the date.", param_hint="--as-of")
    arguments.start_workers()
    from rdco_assets.cli import summary
    from rdco_assets.workflows.research import planning

    workspace, names = open_workspace(), arguments.comma_list(only)
    if dry_run:
        plan = planning.dry_run(workspace, names)
        summary.show_plan(plan, workspace.config)
        for note in plan.notes:
            say(f"{'Warning' if note.is_fault else 'Note'}: {note.subject}: {note.detail}")
        say(f"Next: Nothing was spent. To go ahead, `rdco run{''.join(f' --only {name}' for name in names)}`.")
        return
    after = run_pipeline(workspace, pin, names, ask=at_terminal() and not yes)
    say(f"Next: {after.next_step}")


def run_pipeline(workspace: "Workspace", as_of: "AsOf", only: list[str], *, ask: bool) -> "Status":
    from rdco_assets.cli import summary
    from rdco_assets.pipeline import launch
    from rdco_assets.workflows.run import run
    from rdco_assets.workflows.views.status import status

    question = partial(confirm, "Each raises the threshold for good. Go ahead?", yes=False) if ask else None
    show = partial(summary.show_plan, config=workspace.config)
    state, failed_checks = run(workspace, launch, as_of, only, tell=say, show=show, confirm=question)
    after = status(state)
    say()
    summary.show_answer(after, workspace.config)
    summary.show_funnels(after, workspace.config)
    say(summary.count_line(after))
    summary.show_notes(after, failed_checks)
    return after


def status(as_json: Json = False) -> None:
    """Show what needs action, what survived, the holdout's blocks, N and the next step."""
    from rdco_assets.cli import summary
    from rdco_assets.workflows.views import status as workflow

    found = workflow.read_status(workspace := open_workspace())
    if as_json:
        print_json(_status_json(found))
    else:
        summary.show_status(found, workspace.config)


def explain(
    trial: Annotated[str, typer.Argument(metavar="ID", help="An id, or a strategy's name for its best trial.")],
    as_json: Json = False,
    all_steps: Annotated[
        bool, typer.Option("--all-steps", help="Run as_traded even with so many holdings that it takes minutes.")
    ] = False,
) -> None:
    """Show where a trial stopped and why, each stage, and the steps from a paper's figure to the traded one."""
    from rdco_assets.cli.explanation import explanation_json, show_explanation, show_next
    from rdco_assets.workflows.views import explain as workflow

    workspace = open_workspace()
    explanation = workflow.explain(workspace, trial, with_steps=True, however_slow=all_steps)
    if as_json:
        print_json(explanation_json(explanation))
    else:
        show_explanation(explanation, workspace.config)
        show_next(explanation)


def sql(query: str) -> None:
    """Run a read-only query on the warehouse, and print CSV. `SHOW TABLES` lists the tables."""
    from rdco_assets.workflows.views.sql import run_query

    rows = run_query(open_workspace(), query)
    print_csv(rows.columns, rows.values)


def _status_json(found: "Status") -> dict[str, object]:
    block_keys = ("id", "state", "start", "end", "bars", "budget", "spent")
    return {
        "as_of": found.as_of,
        "pinned": found.pinned,
        "train_end": found.train_end,
        "trials": found.n,
        "next_reseal": found.next_reseal,
        "survivors": [survivor.trial_id for survivor in found.survivors],
        "deployed": [grant.frozen.trial_id for grant in found.trading if grant.frozen and grant.origin == "deployed"],
        "incubated": [grant.mandate for grant in found.trading if grant.origin == "incubated"],
        "adopted": [grant.mandate for grant in found.trading if grant.origin == "adopted"],
        "blocks": [
            {
                key: getattr(block, key)
                for key in (*block_keys, *(("symbols", "effective_bars") if block.symbols else ()))
            }
            for block in found.blocks
        ],
        "verdicts": {query.submission.trial_id: query.verdict for query in found.queries},
        "edited": found.edited,
        "notes": [*found.left_out, *found.notes],
        "next_step": found.next_step,
    }


def ensemble(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="One survivor for each horizon. Default: the best of each."),
    ] = None,
    surface: Annotated[str | None, typer.Option(metavar="NAME", help="Take survivors of this surface alone.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending the trial.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the constituents and the cost, and stop.")] = False,
) -> None:
    """Average survivors of different horizons. The ensemble is one more trial in N, and is gated on its own."""
    from rdco_assets.cli import summary
    from rdco_assets.cli.explanation import show_explanation, show_next
    from rdco_assets.workflows.research import ensembles
    from rdco_assets.workflows.views import explain

    workspace = open_workspace()
    proposal = ensembles.propose(workspace, ids or (), surface)
    say("The ensemble gives equal weight to:")
    summary.show_survivors(proposal.constituents, workspace.config)
    if proposal.plan.new_trials:
        summary.show_plan(proposal.plan, workspace.config)
    else:
        say(f"It was counted before, as {proposal.trial.id}, so N is unchanged.")
    if dry_run:
        return
    if proposal.plan.new_trials:
        confirm("It raises the threshold for good. Go ahead?", yes=yes or not at_terminal())
    from rdco_assets.pipeline import launch
    from rdco_assets.workflows.run import run_ensemble

    run_ensemble(workspace, launch, proposal)
    explanation = explain.explain(workspace, proposal.trial.id)
    say()
    show_explanation(explanation, workspace.config)
    show_next(explanation, before_a_query="A FAIL would blacklist its constituents too.")
