"""`rdco ensemble`."""

from typing import Annotated

import typer

from rdco_assets.cli.terminal import at_terminal, confirm, say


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
    from rdco_assets.cli.explanation import show_explanation
    from rdco_assets.workflows.research import ensembles
    from rdco_assets.workflows.views import explain
    from rdco_assets.workspace import Workspace

    workspace = Workspace.open()
    proposal = ensembles.propose(workspace, ids or (), surface)
    say("The ensemble gives equal weight to:")
    summary.show_survivors(proposal.constituents)
    if proposal.plan.new_trials:
        summary.show_plan(proposal.plan)
    else:
        say(f"It was counted before, as {proposal.trial.id}, so N is unchanged.")
    if dry_run:
        return
    if proposal.plan.new_trials:
        confirm("It raises the threshold for good. Go ahead?", yes=yes or not at_terminal())
    ensembles.carry_out(workspace, proposal)
    explanation = explain.explain(workspace, proposal.trial.id)
    say()
    show_explanation(explanation, workspace.config)
    if explanation.result.passed and not explanation.query:
        say(f"Next: `rdco holdout submit {explanation.result.trial_id}`. A FAIL would bar its constituents too.")
