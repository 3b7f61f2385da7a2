"""`rdco audit` and `rdco calibrate`: studies of the method, which spend no trials."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import Json, print_json, say, table
from rdco_assets.core.figures import spell
from rdco_assets.core.words import counted

if TYPE_CHECKING:
    from rdco_assets.validation.calibration import Rates

CURVE_WIDTH = 40


def audit(
    symbol: str,
    reveal: Annotated[
        bool, typer.Option("--reveal", help="Score the audit's last segment. Each reveal is logged.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure how much leakage and selection flatter a small classifier, inside TRAIN."""
    from rdco_assets.workflows.research.leakage_audit import audit_symbol

    result = audit_symbol(open_workspace(), symbol, reveal=reveal)
    found = result.audit
    if as_json:
        keys = ("symbol", "leakage_inflation", "generalization_gap", "best_of_k_luck", "test_accuracy", "alerts")
        print_json({key: getattr(found, key) for key in keys} | {"reveals": result.reveals, "page": result.page})
        return
    table(("Leakage audit", found.symbol), found.readouts())
    for alert in found.alerts:
        say(f"Alert: {alert}")
    if result.reveals:
        say(f"The last segment has been revealed {counted(result.reveals, 'time')}. Only the first look was a test.")
    say(f"The chart: {result.page}")


def calibrate(
    worlds: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Worlds for each true IR.")] = 100,
    seed: Annotated[int, typer.Option(min=0, metavar="S")] = 0,
    world: Annotated[
        Literal["reference", "reversion", "hidden-drift", "one-episode", "many-symbols", "gaps", "decay", "tuned"],
        typer.Option(help="The kind of market."),
    ] = "reference",
    ir: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The true IRs. Default: 0,0.5,0.75,1,1.5.")
    ] = None,
    strategy: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Sweep these, not the built-ins.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")] = None,
    rule: Annotated[
        Literal["joint", "independent"] | None, typer.Option(help="The gates' rule. Default: the policy's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure how often the gates promote luck, and how often they find a real edge, on simulated markets."""
    try:
        irs = tuple(dict.fromkeys(map(float, arguments.comma_list(ir))))
    except ValueError:
        raise typer.BadParameter("Give numbers, such as 0,1,1.5.", param_hint="--ir") from None
    from tqdm import tqdm

    from rdco_assets.workflows.research import calibrating
    from rdco_assets.workspace import Workspace

    study = calibrating.Study(world, worlds, seed, irs or calibrating.Study.irs, strategy or (), rule)
    workspace, interval = Workspace.find(), 0.2 if sys.stderr.isatty() else 30
    with tqdm(total=worlds * len(study.irs), unit="world", mininterval=interval, maxinterval=60, delay=1) as progress:
        rows = calibrating.calibrate(workspace, study, workers or os.cpu_count() or 1, progress.update)
    if as_json:
        keys = ("ir", "attainable_ir", "worlds", "reached", "promoted")
        print_json([{key: getattr(row, key) for key in keys} for row in rows])
        return
    policy = "this workspace's policy" if workspace else "the default policy"
    policy += f" with the {rule} rule" if rule else ""
    say(f"The {world} world, seed {seed}, under {policy} and without tax. Intervals are 95%.")
    say("The attainable IR is that of the grids' best cell on TRAIN, after costs, averaged over the worlds.\n")
    _show_rates(rows)


def _show_rates(rows: Sequence["Rates"]) -> None:
    from rdco_assets.validation.calibration import wilson_interval
    from rdco_assets.validation.gates.stages import Stage

    def share(count: int, total: int) -> str:
        low, high = wilson_interval(count, total)
        return f"{count / total:6.1%} ({low:.1%} to {high:.1%})"

    table(
        ("true IR", "attainable", "worlds", "reached the holdout", "promoted"),
        (
            (
                f"{row.ir:g}",
                spell(row.attainable_ir),
                f"{row.worlds:,}",
                share(row.reached, row.worlds),
                share(row.promoted, row.worlds),
            )
            for row in rows
        ),
    )
    say("\nPower curve: # promoted, + reached the holdout and failed it")
    for row in rows:
        promoted, reached = (round(CURVE_WIDTH * count / row.worlds) for count in (row.promoted, row.reached))
        print(f"  IR {row.ir:<5g}|{('#' * promoted).ljust(reached, '+').ljust(CURVE_WIDTH)}|")
    say("\nWorlds with a trial left after each stage")
    table(
        ("stage", *(f"IR {row.ir:g}" for row in rows)),
        (
            (stage.spec.title, *(f"{row.left[stage] / row.worlds:6.1%}" for row in rows))
            for before, stage in zip([None, *Stage], Stage, strict=False)
            if not stage.spec.usually_idle or (before and any(row.left[stage] < row.left[before] for row in rows))
        ),
    )
