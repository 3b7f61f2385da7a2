"""Options that several commands share. A value that cannot be parsed is bad usage."""

from contextlib import ExitStack
from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from rdco_assets.workspace import Workspace

# `main` closes it when the command ends.
AT_EXIT = ExitStack()

AsOfText = Annotated[
    str | None,
    typer.Option(
        "--as-of",
        metavar="DATE",
        help="Pin the pipeline date until this is given again; `latest` unpins it. It never moves back.",
    ),
]


def day(text: str, option: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date such as 2020-01-31.", param_hint=option) from None


def as_of(text: str | None) -> date | Literal["latest"] | None:
    return None if text is None else "latest" if text.lower() == "latest" else day(text, "--as-of")


def span(text: str, option: str) -> tuple[date, date]:
    first, dots, last = text.partition("..")
    if not dots or day(first, option) > day(last, option):
        raise typer.BadParameter(f"{text!r} is not a range such as 2020-01-01..2020-12-31.", param_hint=option)
    return day(first, option), day(last, option)


def comma_list(texts: list[str] | None) -> list[str]:
    """The names given to an option that may be repeated, or hold several."""
    return [name for text in texts or [] for name in text.replace(",", " ").split()]


def open_workspace() -> "Workspace":
    from rdco_assets.workspace import Workspace  # Slow to import, and `--help` needs none of it.

    return report_at_exit(Workspace.open())


def report_at_exit(workspace: "Workspace") -> "Workspace":
    """Have Dagster told of what the command changes from now on."""
    from rdco_assets.pipeline.reporting import reported

    return AT_EXIT.enter_context(reported(workspace))


def start_workers(*, second: bool = False, past_the_wall: bool = False) -> None:
    """Have the processes that run strategies load their libraries while this one loads its own."""
    from rdco_assets.strategy.worker.process import SECOND_WORKER, TRAIN_WORKER, WALL_WORKER

    TRAIN_WORKER.start()
    if second:
        SECOND_WORKER.start()
    if past_the_wall:
        WALL_WORKER.start()
