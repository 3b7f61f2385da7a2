"""Commands for a strategy before its first sweep. None costs a trial."""

from pathlib import Path
from typing import Annotated

import typer

from rdco_assets.cli.arguments import comma_list, open_workspace
from rdco_assets.cli.terminal import say
from rdco_assets.core.words import counted, listed


def new(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    prior: Annotated[str, typer.Option(metavar="TEXT", help="Why the edge should exist. You can write it later.")] = "",
    example: Annotated[
        str | None, typer.Option("--from", metavar="EXAMPLE", help="Copy a published strategy, such as dual_momentum.")
    ] = None,
) -> None:
    """Start a strategy in strategies/NAME.py, from a draft or an example."""
    from rdco_assets.workflows.research.drafting import new_strategy
    from rdco_assets.workflows.research.examples import copy_example

    if example is None:
        path = new_strategy(open_workspace(), name, prior)
        say(f"Wrote {_shown(path)}. Put in your rule{'' if prior.strip() else ' and its economic prior'}.")
        say(f"Next: `rdco add {path.stem}`, then `rdco check {_shown(path)}` and `rdco run`.")
        return
    copied = copy_example(open_workspace(), name, example, prior)
    shown, stem = _shown(copied.path), copied.path.stem
    say(f"Wrote {shown}, a copy of {example}. It costs nothing until a surface lists it.")
    if copied.surface:
        say(f"Next: `rdco add {stem} --surface {copied.surface}`, then `rdco check {shown}` and `rdco run`.")
    else:
        say(f"Paste this into rdco.toml:\n\n{copied.section}")
        say(f"Next: `rdco check {shown}`, import or fetch those symbols, and `rdco run`.")


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def check(
    file: Path,
    symbols: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Names for the synthetic symbols. By default, those of its surfaces."),
    ] = None,
) -> None:
    """Check a strategy's contract and look for lookahead, on synthetic bars. Costs no trials."""
    from rdco_assets.workflows.research.draft_check import check_draft

    checked = check_draft(file, comma_list(symbols))
    if checked.is_thesis:
        say(f"{file}: {checked.name} keeps the contract of a thesis. It is given no prices, so it cannot look ahead.")
        say("It is never swept: `rdco thesis validate` tests it on TRAIN, as one trial.")
        return
    say(
        f"{file}: {checked.name} keeps the contract, and no lookahead was found in "
        f"{counted(checked.cells_checked, 'sampled cell')}."
    )
    for warning in checked.warnings:
        say(f"Warning: {warning}")
    grid = f"Its grid has {counted(checked.cells, 'cell')}"
    for surface, trials in checked.trials.items():
        say(f"It was checked with the symbols of the surface {surface}. {grid}: {counted(trials, 'trial')} there.")
    for surface in checked.skipped:
        say(f"The surface {surface} has fewer symbols than its `min_symbols`, so a run skips it there.")
    if checked.trials:
        return
    if horizons := checked.own_horizons:
        cost = counted(checked.cells * len(horizons), "trial")
        say(f"{grid}, and it decides {listed(horizons)}: {cost} on each surface that lists it.")
    else:
        say(f"{grid}. Each costs a trial for every horizon of every surface that lists it.")


def add(
    strategy: Annotated[str, typer.Argument(metavar="NAME", help="A file in strategies/, or a path to copy there.")],
    surface: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
) -> None:
    """List a strategy on a surface in rdco.toml, so that the next run sweeps it."""
    from rdco_assets.workflows.research.drafting import add_strategy

    added = add_strategy(open_workspace(), strategy, surface)
    say(f"The surface {added.surface} lists {added.name}, whose whole grid is {counted(added.trials, 'trial')} there.")
    say(
        f"Next: `rdco check {_shown(added.path)}`, then `rdco run --only {added.path.stem}`; with --dry-run it shows "
        "the cost first."
    )
