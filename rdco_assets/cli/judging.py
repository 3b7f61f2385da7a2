"""`rdco judge`: a second opinion on backtests from any tool."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.importing import Basis, DateOrder, Decimal, TimeZone
from rdco_assets.cli.terminal import Json, print_json, say, table
from rdco_assets.core.errors import RefusedError
from rdco_assets.core.figures import spell
from rdco_assets.core.words import counted

if TYPE_CHECKING:
    from rdco_assets.workflows.views.second_opinion import SecondOpinion

MOST_SHOWN = 5
Values = Literal["returns", "equity"] | None
Units = Literal["fraction", "percent"] | None


def judge(
    file: Annotated[Path, typer.Argument(help="Returns or equity curves, with a column or rows for each variant.")],
    benchmark: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN|FILE", help="Also FILE:COLUMN. Repeat it for several factors, the market first."),
    ] = None,
    trials: Annotated[int, typer.Option(min=0, metavar="N", help="Variants that were tried and not kept.")] = 0,
    prior: Annotated[
        Literal["high", "med", "low", "none"],
        typer.Option(help="How strong a reason you had before the search. A weaker one needs more edge."),
    ] = "low",
    cash: Annotated[
        str | None, typer.Option(metavar="RATE|COLUMN|FILE", help="What cash earns. A rate is in percent a year.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The page. Default: NAME-judged.html, here.")
    ] = None,
    declare: Annotated[bool, typer.Option("--declare", help="Add the trials to this workspace's N.")] = False,
    as_json: Json = False,
    values: Annotated[Values, typer.Option(help="What the numbers are, if they do not show it.")] = None,
    units: Annotated[Units, typer.Option(help="Whether a return of 1% is 0.01 or 1.")] = None,
    benchmark_values: Annotated[Values, typer.Option(help="The same for the benchmarks.")] = None,
    benchmark_units: Annotated[Units, typer.Option(help="The same for the benchmarks.")] = None,
    over_cash: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A benchmark that is already a return over cash.")
    ] = None,
    total_return: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A benchmark among factors that is not over cash.")
    ] = None,
    cash_units: Annotated[
        Literal["percent-a-year", "fraction-a-year", "percent", "fraction", "equity"] | None,
        typer.Option(help="What the numbers of a cash series are."),
    ] = None,
    stamps: Annotated[
        Literal["start", "end"] | None, typer.Option(help="Which end of its week or month a date names.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    time_zone: TimeZone = None,
    basis: Basis = None,
) -> None:
    """Say whether the best of another tool's backtests is more than luck. It needs no workspace."""
    from rdco_assets.data.readers.backtests import read_backtests
    from rdco_assets.validation.outside import wording
    from rdco_assets.workflows.views.second_opinion import declare_trials, second_opinion
    from rdco_assets.workspace import Workspace

    page, workspace = output or Path(f"{file.stem}-judged.html"), open_workspace() if declare else Workspace.find()
    if page.resolve() in {Path(given).resolve() for given in (file, *(benchmark or ()), cash or file)}:
        raise RefusedError(f"{page} is one of the files to be read. Give --output another name.")
    backtests = read_backtests(
        *(file, benchmark or (), cash),
        values=values,
        units=units,
        benchmark_values=benchmark_values,
        benchmark_units=benchmark_units,
        over_cash=over_cash or (),
        total_return=total_return or (),
        cash_units=cash_units,
        stamps=stamps,
        sheet=sheet,
        date_order=date_order,
        decimal=decimal,
        time_zone=time_zone,
        basis=basis,
    )
    judged = second_opinion(backtests, file.name, trials, prior, workspace)
    page = judged.save(page)
    _show(judged)
    if declare and workspace:
        added, n = declare_trials(workspace, judged)
        done = f"Declared {counted(added, 'trial')}" if added else "These trials are declared already"
        say(f"{done}. N is {n:,}.")
    say(f"The page: {page}")
    say(f"Next: {wording.next_step(judged.opinion)}")
    if as_json:
        found = {"trials": judged.trials, "survivors": judged.survivors, "results": judged.results.to_dicts()}
        told = {"warnings": judged.warnings, "notes": backtests.notes, "not_checked": wording.NOT_CHECKED}
        print_json(found | told | {"frequency": backtests.frequency, "page": page})


def _show(judged: "SecondOpinion") -> None:
    from rdco_assets.validation.outside import wording

    opinion = judged.opinion
    say(f"{wording.headline(opinion)}\n{wording.best_text(opinion)}\n")
    table(
        ("variant", "Sharpe", "IR", "IR needed", "outcome"),
        (
            (
                *(own.name, spell(own.dsr.sharpe), spell(own.dsr.ir), spell(own.dsr.needed_ir)),
                f"stopped at {own.stop.spec.short_name}" if own.stop else "survived",
            )
            for own in opinion.reports[:MOST_SHOWN]
        ),
    )
    say("IR is the Sharpe ratio of what the benchmark does not explain.", indent=2)
    say("\nLeft after each stage:")
    for step in opinion.funnel:
        say(f"{step.left:6,}  {step.title}")
    say(f"\n{' '.join([wording.basis(opinion), *opinion.backtests.notes])}")
    for warning in judged.warnings:
        say(f"Warning: {warning}")
    say(wording.NOT_CHECKED)
