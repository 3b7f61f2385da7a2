"""`rdco thesis` and `rdco anchor`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import say, table
from rdco_assets.core.words import counted

if TYPE_CHECKING:
    from rdco_assets.workflows.research.theses.anchors import Overview, Recording

app = typer.Typer(help="Write, follow and validate conviction theses, which are never swept.", no_args_is_help=True)

ThesisText = Annotated[str, typer.Argument(metavar="THESIS", help="Its file, its name or its id.")]


class State(StrEnum):
    INTACT = "intact"
    CONFIRMED = "confirmed"
    BROKEN = "broken"


def anchor(
    thesis: ThesisText,
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the thesis's anchors.")],
    state: Annotated[State, typer.Option(case_sensitive=False)],
    on: Annotated[str | None, typer.Option(metavar="DATE", help="Default: today, or the pinned date.")] = None,
    note: Annotated[str, typer.Option(help="The evidence.")] = "",
) -> None:
    """Record an anchor's state. Two high anchors broken within two quarters exit a thesis; a confirmation adds."""
    day = arguments.day(on, "--on") if on else None
    from rdco_assets.workflows.research.theses.anchors import AnchorInput, record

    _show_recording(record(open_workspace(), thesis, [AnchorInput(name, state.value, day, note)]))


@app.command()
def history(thesis: ThesisText, file: Path) -> None:
    """Record many anchor states from a CSV of date, anchor, state and note. Repeating it adds nothing."""
    from rdco_assets.workflows.research.theses.anchor_history import read_history
    from rdco_assets.workflows.research.theses.anchors import record

    _show_recording(record(open_workspace(), thesis, read_history(file)))


@app.command()
def example() -> None:
    """Copy a worked thesis on the memory-chip cycle into strategies/. Costs no trials."""
    from rdco_assets.workflows.research.theses.registry import copy_example

    source, records = copy_example(open_workspace())
    say(f"The example is in {source}. Its dates, and those in {records.name}, are illustrative.")
    say(f"Next: import MU's bars, `rdco thesis history {source.stem} {records}`, `rdco thesis validate {source.stem}`.")


@app.command()
def show(thesis: ThesisText) -> None:
    """Show a thesis's stake, its anchors and their record. Costs no trials."""
    from rdco_assets.workflows.research.theses.anchors import overview

    seen = overview(open_workspace(), thesis)
    say(_stance(seen))
    anchors = seen.standing.anchors
    table(
        ("anchor", "severity", "state", "on", "test"),
        ((row.anchor.name, row.anchor.severity, row.state, row.on, row.anchor.test) for row in anchors),
    )
    if records := sorted(seen.records, key=lambda record: record.on):
        say()
        table(
            ("date", "anchor", "state", "recorded", "note"),
            (
                (record.on, record.anchor, record.state, record.recorded_on, record.note.replace("\n", " "))
                for record in records
            ),
        )


@app.command()
def validate(thesis: ThesisText) -> None:
    """Test a thesis on TRAIN, cycle by cycle. It is one trial in N; repeating it unchanged is free."""
    from rdco_assets.cli.explanation import show_explanation, show_next
    from rdco_assets.core.figures import spell, spell_percent
    from rdco_assets.workflows.research.theses import validating
    from rdco_assets.workflows.views import explain

    workspace = open_workspace()
    gates, is_new = validating.validate(workspace, thesis)
    explanation = explain.explain(workspace, gates.result.trial_id)
    show_explanation(explanation, workspace.config)
    say()
    table(
        ("cycle from", "to", "thesis", "buy and hold", "index", "IR without it"),
        (
            (
                c.first,
                c.last,
                *map(spell_percent, (c.thesis_return, c.hold_return, c.index_return)),
                spell(c.ir_without),
            )
            for c in gates.cycles
        ),
    )
    say("\nThis added one trial to N." if is_new else "\nThis trial was counted before, so N is unchanged.")
    show_next(explanation, before_a_query="A thesis gets one query, however it is edited.")


def _show_recording(done: "Recording") -> None:
    say(f"Recorded {counted(len(done.added), 'state')}." if done.added else "That is on record already.")
    if done.hindsight:
        say(
            f"Note: {counted(done.hindsight, 'record')} back-dated past the TRAIN end will steer trading, but a "
            "holdout query counts each only from today."
        )
    say(_stance(done.after))
    for follower in done.followers:
        if not follower.is_current:
            say(
                f"Warning: the mandate {follower.mandate} follows an earlier version of the file, by which it is "
                f"{'out' if follower.is_out else 'held'}. To follow this one, retire it and start it again."
            )
        if follower.is_out and not follower.was_out:
            say(f"The next `rdco daily` sells all that the mandate {follower.mandate} holds.")
        elif follower.was_out and not follower.is_out:
            say(f"The next `rdco daily` calls off what has not filled of the sale for {follower.mandate}.")


def _stance(seen: "Overview") -> str:
    standing, name = seen.standing, seen.found.thesis.name
    if standing.exit_fired:
        return f"On {seen.day}, {name} is out: its second high anchor broke on {standing.exited_on}."
    weights = ", ".join(f"{symbol} {weight:.0%}" for symbol, weight in standing.weights.items())
    confirmed = f" It was last confirmed on {standing.confirmed_on}." if standing.confirmed_on else ""
    return f"On {seen.day}, {name} is held, at {standing.stake:.0%} of a full position ({weights}).{confirmed}"
