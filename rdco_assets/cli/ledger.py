"""`rdco ledger`."""

from contextlib import suppress
from typing import Annotated

import typer

from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.terminal import Yes, confirm, say
from rdco_assets.core.errors import IntegrityError, RdcoError
from rdco_assets.core.words import counted

app = typer.Typer(help="Check, export and mend the hash-chained ledger.", no_args_is_help=True)


def alert_damage(error: IntegrityError) -> None:
    """Send the alert for damage that stopped a command. The command's own message matters more than a failure here."""
    from rdco_assets.workflows.alerts.announcing import announce_damage

    with suppress(RdcoError, OSError):
        announce_damage(open_workspace(), error)


@app.command()
def verify() -> None:
    """Check the chain, its checkpoint, the key, the budgets and every vault file."""
    from rdco_assets.workflows.admin import ledger_upkeep

    damage = ledger_upkeep.verify(open_workspace())
    if damage.faults:
        raise IntegrityError(" ".join(damage.faults))
    say(f"The ledger is sound: {counted(len(damage.sound), 'row')}, head {damage.sound.head}.")
    say("Its checkpoint, the key and the vault agree with it, and every rule was registered before its query.")


@app.command()
def export() -> None:
    """Print the ledger as JSON Lines. It can be checked without rdco."""
    from rdco_assets.workflows.admin import ledger_upkeep

    for line in ledger_upkeep.export(open_workspace()):
        print(line)


@app.command()
def recover(yes: Yes = False) -> None:
    """Record a loss that cannot be undone: keep the higher N, burn what was sealed, and go on."""
    from rdco_assets.workflows.admin import ledger_upkeep
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    damage = ledger_upkeep.propose_recovery(workspace)
    for fault in damage.faults:
        say(fault)
    say(
        f"Recovery keeps the {counted(len(damage.sound), 'sound row')} and the highest N on record, and burns all that "
        "was sealed. If you still have the right files, put them back instead."
    )
    confirm("Record the loss?", yes)
    loss = ledger_upkeep.recover(workspace)
    say(
        f"The loss is recorded. N is {loss.cumulative_n:,}. What was set aside is in "
        f"warehouse/recovered/{loss.archive}."
    )
    say(f"Next: {read_status(workspace).next_step}")


@app.command("start-afresh")
def start_afresh(yes: Yes = False) -> None:
    """Count from zero where the ledger is missing, as in a clone of someone else's workspace."""
    from rdco_assets.workflows.admin import ledger_upkeep
    from rdco_assets.workflows.views.status import read_status

    workspace = open_workspace()
    say(
        f"This workspace had {ledger_upkeep.propose_fresh_start(workspace).description}. A new one knows nothing of "
        "its trials, queries or FAILs, so a verdict is sound only if they shaped nothing that you will test."
    )
    confirm("Start a new count?", yes)
    ledger_upkeep.start_afresh(workspace)
    say("Started afresh: N is 0. `rdco ledger declare` adds trials that you know of.")
    say(f"Next: {read_status(workspace).next_step}")


@app.command()
def declare(
    count: Annotated[int, typer.Argument(min=1, help="How many.")],
    note: Annotated[str, typer.Option(help="What they were.")] = "",
    yes: Yes = False,
) -> None:
    """Add trials that you ran on the same markets with other tools to N."""
    from rdco_assets.workflows.research import declaring

    workspace = open_workspace()
    confirm(f"Add {counted(count, 'trial')} to N for good?", yes)
    _, n = declaring.declare(workspace, count, note)
    say(f"N is now {n:,}. The next `rdco run` judges every trial at that N.")
