"""The owner's trading decisions."""

import math
import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rdco_assets.cli import arguments
from rdco_assets.cli.arguments import open_workspace
from rdco_assets.cli.daily import show_orders
from rdco_assets.cli.importing import DateOrder, Decimal
from rdco_assets.cli.terminal import Yes, at_terminal, confirm, say
from rdco_assets.core.words import counted, listed

if TYPE_CHECKING:
    from rdco_assets.workflows.trading.deploying import Proposal
    from rdco_assets.workspace import Workspace

Id = Annotated[str, typer.Argument(metavar="ID", help="An id, or the name of a strategy or thesis.")]
Broker = Annotated[Literal["simulator", "alpaca"] | None, typer.Option(help="The account, where there are two.")]
Mandate = Annotated[str, typer.Argument(metavar="ID", help="Its name or its id, as `rdco today` shows them.")]
Method = Literal["follow", "managed"]
Sizing = Annotated[
    Method | None, typer.Option(help="Hold the judged weights, or trade with stops. Default: `sizing.method`.")
]
Capital = Annotated[
    str | None,
    typer.Option(metavar="DOLLARS", help="Its own capital. To follow, the default is the most that met every limit."),
]
Quiet = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")]
# Accepted, so that a script can pass it to every decision. These never ask.
Unasked = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]

_PLACES = {"simulator": "on the simulator", "alpaca": "at Alpaca paper"}
_HALTED = " The account is halted, so it buys nothing until `rdco resume`."
_EARLIEST_LOT = date(1900, 1, 1)
_RULES = {
    "conviction-core": "No price will sell it",
    "satellite": "Stops will manage it",
    "index": "It is held, and scaled by any deployed overlay",
}


def deploy(candidate: Id, yes: Yes = False, sizing: Sizing = None, capital: Capital = None) -> None:
    """Trade a candidate that passed the holdout, at the configured paper broker."""
    amount = None if capital is None else _capital(capital, "--capital")
    deploy_candidate(open_workspace(), candidate, sizing, amount, yes=yes)
    say("Next: `rdco daily --dry-run` shows its first orders, and `rdco daily` places them.")


def deploy_candidate(
    workspace: "Workspace", typed: str, sizing: Method | None = None, capital: float | None = None, *, yes: bool
) -> None:
    from rdco_assets.workflows.trading import deploying

    proposal = deploying.propose_deploy(workspace, typed, sizing, capital)
    _show(proposal, "trades")
    confirm("Deploy?", yes)
    account = deploying.grant_mandate(workspace, proposal)
    say(f"Deployed as {proposal.row.mandate}.{_HALTED * account.book.halted}")


def incubate(candidate: Id, yes: Quiet = False, sizing: Sizing = None, capital: Capital = None) -> None:
    """Trade any swept candidate or thesis forward on the simulator, unvalidated. It is logged as a look."""
    from rdco_assets.workflows.trading import deploying

    amount, workspace = None if capital is None else _capital(capital, "--capital"), open_workspace()
    proposal = deploying.propose_incubation(workspace, candidate, sizing, amount)
    _show(proposal, "trades, unvalidated,")
    confirm("Incubate?", yes or not at_terminal())
    account = deploying.grant_mandate(workspace, proposal)
    say(f"Incubating as {proposal.row.mandate}, unvalidated.{_HALTED * account.book.halted}")
    say("Next: `rdco daily` after each close, and `rdco today` in the morning.")


def capital(
    mandate: Mandate,
    amount: Annotated[str, typer.Argument(metavar="DOLLARS", help="Its capital from now on.")],
    broker: Broker = None,
    yes: Quiet = False,
) -> None:
    """Give a strategy that is trading more or less capital."""
    from rdco_assets.sizing.words import dollars
    from rdco_assets.workflows.trading.capital import change_capital, propose_capital

    asked, workspace = _capital(amount, "DOLLARS"), open_workspace()
    proposal = propose_capital(workspace, mandate, asked, broker)
    previous = "an equal part of the account" if proposal.previous is None else dollars(proposal.previous)
    say(f"This changes the capital of {proposal.grant.name} from {previous} to {dollars(asked)}.")
    if proposal.record:
        say(proposal.record.summary)
    confirm("Change it?", yes or not at_terminal())
    change_capital(workspace, proposal)
    say("Changed. Next: `rdco daily --dry-run` shows the orders, and `rdco daily` places them.")


def adopt(
    symbol: str,
    file: Annotated[Path | None, typer.Argument(help="A broker's list of open tax lots, in place of --lot.")] = None,
    lots: Annotated[
        list[str] | None, typer.Option("--lot", metavar="SHARES,PRICE,DATE", help="One purchase. Repeat it for each.")
    ] = None,
    sleeve: Annotated[
        Literal["core", "conviction-core", "satellite", "index"], typer.Option(help="How the shares are managed.")
    ] = "core",
    thesis: Annotated[str | None, typer.Option(metavar="NAME", help="The thesis whose anchors may sell them.")] = None,
    broker: Broker = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    yes: Quiet = False,
) -> None:
    """Put shares that you already hold under a sleeve or a thesis. They count toward the caps."""
    from rdco_assets.data.readers import ReadOptions, read_lots
    from rdco_assets.sizing.book import Lot
    from rdco_assets.sizing.words import share_count
    from rdco_assets.workflows.trading import adopting

    if bool(lots) == bool(file):
        raise typer.BadParameter("Give a file of lots, or one --lot for each purchase.", param_hint="--lot")
    bought = [Lot(quantity=shares, price=price, bought_on=day) for shares, price, day in map(_lot, lots or ())]
    if file:
        rows = read_lots(file, symbol, ReadOptions(date_order=date_order, decimal=decimal))
        bought = [Lot(**lot) for lot in rows.iter_rows(named=True)]
        cost = math.fsum(lot.quantity * lot.price for lot in bought)
        say(f"{file.name} has {counted(len(bought), 'lot')} of {symbol.upper()}, which cost ${cost:,.2f}.")
    workspace, chosen = open_workspace(), "conviction-core" if sleeve == "core" else sleeve
    if at_terminal() and (thesis or chosen != "conviction-core"):
        confirm("rdco may then sell these shares on paper. Adopt?", yes)
    done = adopting.adopt(workspace, symbol, bought, chosen, thesis, broker)
    row = done.row
    rule = "Only its thesis's anchors, or you, will sell it" if thesis else _RULES[row.sleeve]
    shares = share_count(sum(lot.quantity for lot in row.lots))
    say(f"Adopted {shares} {row.symbol} {_PLACES[row.broker]}, as the mandate {row.mandate}. {rule}.")
    for warning in done.warnings:
        say(f"Warning: {warning}")
    say("Next: `rdco today`.")


def retire(
    mandate: Mandate,
    keep_shares: Annotated[bool, typer.Option("--keep-shares", help="Let its shares go unmanaged, unsold.")] = False,
    broker: Broker = None,
    yes: Quiet = False,
) -> None:
    """End a strategy or an adopted holding, and sell its shares."""
    from rdco_assets.workflows.trading import overrides

    workspace = open_workspace()
    if at_terminal() and not keep_shares:
        confirm("Its shares will be sold, in the core too. Retire?", yes)
    ended = overrides.retire(workspace, mandate, broker, keep_shares=keep_shares)
    say(f"Retired {ended.name}." + (" Its shares have left the book." if keep_shares else ""))
    _act_now(workspace)


def halt(
    reason: Annotated[str, typer.Option(help="For the ledger.")] = "By the owner's hand.",
    yes: Unasked = False,
) -> None:
    """Pull the kill switch: close the satellites and followed mandates, and buy nothing until `resume`."""
    from rdco_assets.workflows.trading import overrides

    workspace = open_workspace()
    halted = overrides.halt(workspace, reason)
    effect = "Satellites and followed mandates are sold, and nothing is bought. All else stays as it is."
    say(f"Halted: {listed(halted)}. {effect}" if halted else "Trading is already halted.")
    _act_now(workspace, halting=True)


def resume(broker: Broker = None, yes: Unasked = False) -> None:
    """End a halt, and call off its unfilled sales. Today's equity becomes the kill switch's peak."""
    from rdco_assets.workflows.trading import overrides

    workspace = open_workspace()
    say(f"Resumed: {listed(overrides.resume(workspace, broker))}.")
    _act_now(workspace)


def resolve(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SYMBOL]...", help="Symbols, or `cash`. Default: every break.")
    ] = None,
    yes: Yes = False,
) -> None:
    """End a reconciliation break by taking the broker's figures into the book."""
    from rdco_assets.workflows.trading import overrides

    workspace = open_workspace()
    found = overrides.breaks_of(workspace, names or [])
    for mismatch in (mismatch for breaks in found.values() for mismatch in breaks):
        say(mismatch.sentence)
    confirm("Take the broker's figures? The difference counts as neither profit nor loss.", yes)
    count = sum(len(overrides.resolve(workspace, broker, names or [])) for broker in found)
    say(f"Resolved {counted(count, 'break')}. The next `rdco daily` plans afresh.")


def _show(proposal: "Proposal", verb: str) -> None:
    from rdco_assets.cli.accounts import show_preview
    from rdco_assets.sizing.words import whole_dollars

    row = proposal.row
    say(
        f"This {verb} {row.candidate.label}{' on synthetic prices' * row.synthetic} {_PLACES[row.broker]}, from the "
        f"close of {row.on}, in the {row.sleeve} sleeve."
    )
    if proposal.preview:
        show_preview(proposal.preview)
    elif row.capital:
        say(f"Its capital is {whole_dollars(row.capital)}. TRAIN is too short to say which limits will bind.")
    if proposal.rivals and row.sizing == "follow":
        say(f"It shares the account's limits with {listed(proposal.rivals)}, so they may bind sooner than that shows.")
    if proposal.rivals and proposal.parts:
        part, each = whole_dollars(max(proposal.parts.values())), " each" * (len(proposal.parts) > 1)
        say(f"With no capital of {'their' if each else 'its'} own, {listed(proposal.parts)} will have {part}{each}.")
    if row.bands is None:
        say("Warning: TRAIN gives it no drift band, so only its signals are watched.")
    say("Its P&L is a look at the holdout: neither it nor its neighbours can query a block of the dates watched.")


def _capital(text: str, hint: str) -> float:
    from rdco_assets.sizing.capital import LEAST_CAPITAL

    is_amount = re.fullmatch(r"\$?(\d{1,3}(,\d{3}){1,3}|\d{1,12})(\.\d+)?", text.strip(), re.ASCII)
    if not is_amount or (amount := float(text.replace("$", "").replace(",", ""))) < LEAST_CAPITAL:
        raise typer.BadParameter(
            f"{text!r} is not an amount of ${LEAST_CAPITAL:.0f} or more, such as 25000.", param_hint=hint
        )
    return amount


def _lot(text: str) -> tuple[float, float, date]:
    parts = text.replace("$", "").split(",")
    try:
        shares, price = float(parts[0]), float(parts[1])
    except (ValueError, IndexError):
        shares = price = math.nan
    if len(parts) != 3 or not (1e-6 <= shares < 1e9 and 0 <= price < 1e9):
        raise typer.BadParameter(f"{text!r} is not a lot such as 100,54.20,2023-01-05.", param_hint="--lot")
    if (day := arguments.day(parts[2].strip(), "--lot")) < _EARLIEST_LOT:
        raise typer.BadParameter(f"{text!r} is dated in the year {day.year}.", param_hint="--lot")
    return round(shares, 9), price, day


def _act_now(workspace: "Workspace", *, halting: bool = False) -> None:
    from rdco_assets.workflows.trading.daily import act_now

    show_orders(workspace, act_now(workspace, halting=halting))
