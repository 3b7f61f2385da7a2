"""`rdco seal` and `rdco holdout`."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import Json, Yes, at_terminal, confirm, print_csv, print_json, say, table
from rdco_assets.core.words import counted, listed

if TYPE_CHECKING:
    from rdco_assets.holdout.ledger.blocks import Query
    from rdco_assets.workflows.state import AsOf
    from rdco_assets.workspace import Workspace

Preview = Literal["always", "if quick", "never"]

app = typer.Typer(help="Query the sealed holdout, look at it, and see who has.", no_args_is_help=True)


def seal(
    as_of: arguments.AsOfText = None,
    block_bars: Annotated[
        int | None, typer.Option(metavar="N", help="The first block's length, which also lowers the minimum.")
    ] = None,
    studied: Annotated[
        list[str] | None, typer.Option(metavar="FROM..TO", help="Record dates that you have already studied.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Register the policy and the reseal calendar, and seal the newest bars as the holdout."""
    pin, spans = arguments.as_of(as_of), [arguments.span(text, "--studied") for text in studied or []]

    seal_workspace(open_workspace(), pin, block_bars, spans, yes=yes)
    say("Next: Sweep the listed strategies: `rdco run`.")


def seal_workspace(
    workspace: "Workspace", as_of: "AsOf", block_bars: int | None, studied: Sequence[tuple[date, date]], *, yes: bool
) -> None:
    from rdco_assets.workflows.holdout import sealing

    proposal = sealing.propose(workspace, as_of, block_bars, studied)
    block, calendar = proposal.epoch.first_block, proposal.epoch.calendar
    say(
        f"TRAIN     {proposal.train_start} to {block.train_end}, which research may see; then a gap of "
        f"{proposal.epoch.policy.holdout.gap_bars} bars"
    )
    say(
        f"Holdout   {block.start} to {block.end}, locked away: {block.bars:,} bars, with a budget of "
        f"{counted(block.budget, 'query', 'queries')}"
    )
    say(
        f"To pass   an edge over the market (IR) of up to {proposal.gate_ir:.2f} on TRAIN (a strong prior, "
        f"{sealing.TYPICAL_TRIALS} more trials), then at least {proposal.holdout_ir:.2f} on the holdout"
    )
    say(
        f"Reseals   {', '.join(map(str, calendar[:4]))} and so on; there is no fresh budget before "
        f"{proposal.next_block_on}"
    )
    for warning in proposal.warnings:
        say(f"Warning: {warning}")
    if at_terminal() and not (yes or studied):
        say("If you have already studied any of the holdout's dates, answer no and record them with --studied.")
    confirm("Seal? It cannot be redone after the first trial.", yes)
    from rdco_assets.pipeline import launch

    sealing.seal(workspace, launch, proposal)
    say("Sealed.")


@app.command("seal-symbols")
def seal_symbols(
    symbols: Annotated[list[str], typer.Argument(metavar="A,B,...", help="Symbols that research has never had.")],
    yes: Yes = False,
) -> None:
    """Seal unused symbols as a block of their own, for more queries without waiting."""
    from rdco_assets.workflows.holdout import symbol_sealing

    workspace = open_workspace()
    if proposal := symbol_sealing.propose(workspace, arguments.comma_list(symbols)):
        block = proposal.reservation
        say(f"Block {block.block_id:<4}{listed(block.symbols)}, {block.start} to {block.end}: {block.bars:,} bars")
        say(
            f"Worth     {block.effective_bars:,} bars, at a co-movement of {block.co_movement:.2f} with known symbols, "
            f"for a budget of {counted(block.budget, 'query', 'queries')}"
        )
        say(f"To pass   an IR of at least {proposal.needed_ir:.2f} there")
        if at_terminal() and not yes:
            say("If you have studied any of these symbols, or chose them for how they did, answer no.")
        confirm("Seal? Nothing may study or trade them until the block has retired and joined TRAIN.", yes)
    from rdco_assets.pipeline import launch

    symbol_sealing.seal(workspace, launch, proposal)
    say("Sealed. `rdco status` shows the block, and `rdco holdout submit ID --block NAME` asks it.")


@app.command()
def refreeze(
    block: Annotated[str | None, typer.Option(help="Default: the sealed date block.")] = None, yes: Yes = False
) -> None:
    """Freeze the right bars in a block, in place of wrong ones that a later import replaced."""
    from rdco_assets.workflows.holdout import refreezing
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    proposal = refreezing.propose(workspace, block)
    chosen = proposal.block
    say(
        f"This freezes the stored bars of {listed(proposal.request.symbols, most=50)} in block {chosen.id}, in place "
        f"of those that it has. It will have {proposal.budget - chosen.spent} left of a budget of {proposal.budget}, "
        "and every verdict stands."
    )
    confirm("Freeze them? Once a query has read them, they cannot be changed again.", yes)
    from rdco_assets.pipeline import launch

    refreezing.refreeze(workspace, launch, proposal)
    say("Frozen.")
    say(f"Next: {read_status(workspace).next_step}")


@app.command()
def submit(
    trial: Annotated[str, typer.Argument(metavar="ID", help="A survivor's id, or its strategy's name.")],
    adaptive: Annotated[bool, typer.Option("--adaptive", help="Record that an earlier verdict shaped it.")] = False,
    block: Annotated[str | None, typer.Option(help="A symbol block, such as S1. Default: the date block.")] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Show how it would trade, even if that takes minutes.")
    ] = False,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Spend one query on a survivor, for a PASS or a FAIL. Asking again returns the stored answer."""
    arguments.start_workers(past_the_wall=True)
    from rdco_assets.workflows.holdout.verdicts import VerdictRow
    from rdco_assets.workflows.views.holdout_text import verdict_line
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    shown: Preview = "always" if preview else "if quick"
    query = submit_candidate(workspace, trial, adaptive=adaptive, yes=yes, aside=as_json, block=block, preview=shown)
    if as_json:
        print_json({key: value for key, value in asdict(VerdictRow.of(query)).items() if key not in ("sharpe", "dsr")})
    else:
        say(verdict_line(query, workspace.config))
        say(f"Next: {read_status(workspace).next_step}")


def submit_candidate(
    workspace: "Workspace",
    typed_id: str,
    *,
    adaptive: bool,
    yes: bool,
    aside: bool,
    block: str | None = None,
    preview: Preview = "if quick",
) -> "Query":
    from rdco_assets.cli.accounts import show_preview
    from rdco_assets.validation.gates.stages import THESIS_SURFACE
    from rdco_assets.workflows.holdout import submission
    from rdco_assets.workflows.research.implausible import submission_warning

    proposal = submission.propose(workspace, typed_id, adaptive=adaptive, block=block)
    if isinstance(proposal, submission.Proposal):
        label, asked = proposal.submission.candidate.label, proposal.block
        however_slow = preview == "always"
        sizing = (
            None if preview == "never" else submission.sizing_preview(workspace, proposal, however_slow=however_slow)
        )
        if isinstance(sizing, str):
            say(sizing, aside=aside)
        elif sizing:
            show_preview(sizing, aside=aside)
        if asked:
            is_thesis = proposal.submission.surface == THESIS_SURFACE
            worth = "beat the index and at least tie its own buy-and-hold" if is_thesis else "beat both buy-and-holds"
            worth += (
                " over TRAIN and the block together" if proposal.submission.train.evidence and not asked.symbols else ""
            )
            say(
                f"This spends 1 of the {asked.budget - asked.spent} left in the budget of block {asked.id} on {label}, "
                f"which needs an IR of about {proposal.needed_ir:.2f} there and must {worth}.",
                aside=aside,
            )
        else:
            say(
                f"No date block has budget now, so {label} is frozen and queued for the next one that is sealed."
                + (f" To ask other symbols now instead, add --block {proposal.others[0]}." if proposal.others else ""),
                aside=aside,
            )
        if warning := submission_warning(workspace.config, proposal.submission):
            say(f"Warning: {warning}", aside=aside)
        confirm("A FAIL is permanent, for it and for its neighbours. Submit?", yes)
    elif proposal.answer:
        say("It has been answered before, so nothing is spent.", aside=aside)
        return proposal
    from rdco_assets.pipeline import launch

    return submission.submit(workspace, launch, proposal)


@app.command()
def abandon(
    trial: Annotated[str, typer.Argument(metavar="ID", help="The trial or candidate whose query is open.")],
    yes: Yes = False,
) -> None:
    """End a query that was charged and cannot be finished. It gives no verdict, and its unit stays spent."""
    from rdco_assets.workflows.holdout import open_queries
    from rdco_assets.workflows.state import WorkspaceState

    workspace = open_workspace()
    row = open_queries.propose_abandonment(WorkspaceState.read(workspace), trial)
    confirm(f"It is no FAIL, but block {row.block_id} keeps the charge and gives it no second try. Abandon?", yes)
    open_queries.abandon(workspace, trial)
    say("Abandoned. It may ask another block, if it is still a survivor then.")


@app.command()
def view(
    reason: Annotated[str, typer.Option(help="Why the look is needed.")],
    owner: Annotated[str, typer.Option(help="Who answers for it.")],
    block: Annotated[str | None, typer.Option(help="Default: the sealed date block.")] = None,
    symbol: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Default: its own, or the benchmark.")] = None,
    start: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    end: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    yes: Yes = False,
) -> None:
    """Print a block's bars as CSV. The look is logged and announced, and by default it burns the block."""
    first, last = arguments.day(start, "--start") if start else None, arguments.day(end, "--end") if end else None
    from rdco_assets.holdout.ledger.headlines import consequence_text
    from rdco_assets.workflows.holdout import viewing
    from rdco_assets.workflows.state import WorkspaceState

    workspace = open_workspace()
    request = viewing.ViewRequest(reason, owner, block, arguments.comma_list(symbol), first, last)
    look = viewing.propose_view(WorkspaceState.read(workspace), request)
    what = f"{listed(look.symbols)} in block {look.block_id}, {look.span[0]} to {look.span[1]}"
    say(f"This shows {what}. {consequence_text(look)}", aside=True)
    confirm("Look?", yes)
    bars = viewing.view(workspace, request, look)
    print_csv(bars.columns, bars.iter_rows())


@app.command()
def log(as_json: Json = False) -> None:
    """Show every access past the wall, the tallies, and the exceptions that are still open."""
    from rdco_assets.workflows.holdout import viewing

    accesses = viewing.access_log(open_workspace())
    if as_json:
        exceptions = [{"id": row, **look.model_dump(mode="json")} for row, look in accesses.open_exceptions.items()]
        tallies, rows = map(asdict, accesses.tallies), map(asdict, accesses.rows)
        print_json({"accesses": list(rows), "tallies": list(tallies), "open_exceptions": exceptions})
        return
    if not accesses.rows:
        say("Nothing has been read past the wall.")
        return
    table(
        ("time (UTC)", "block", "principal", "type", "scope", "authorization"),
        (
            (
                row.at[:19],
                row.block,
                row.principal,
                row.type,
                row.scope,
                "REFUSED: " * (not row.granted) + row.authorized_by,
            )
            for row in accesses.rows
        ),
    )
    say("\nTallies")
    table(("block", "principal", "type", "granted", "refused"), map(astuple, accesses.tallies))
    for row, look in accesses.open_exceptions.items():
        say(f"\nOpen exception {row}: {look.owner}, block {look.block_id}: {look.reason}")
        say(f"Close it with `rdco holdout sign-off {row} --by NAME`.", indent=2)


@app.command("sign-off")
def sign_off(
    exception: Annotated[int, typer.Argument(help="Its number in `rdco holdout log`.")],
    by: Annotated[str, typer.Option(help="Who has reviewed the look.")],
    note: str = "",
) -> None:
    """Close the exception that a look opened. The look's cost stands."""
    from rdco_assets.workflows.holdout import viewing

    viewing.sign_off(open_workspace(), exception, by, note)
    say(f"Exception {exception} is signed off.")
