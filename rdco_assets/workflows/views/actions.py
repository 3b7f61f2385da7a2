"""What needs the owner, most urgent first. `rdco today` and the report both open with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rdco_assets.core.words import counted, listed
from rdco_assets.data.calendar import sessions_after
from rdco_assets.execution import faults
from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import Halted
from rdco_assets.execution.mandates import active_grants, with_name
from rdco_assets.report.book_content import Action
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workflows.trading import asset_checks
from rdco_assets.workflows.trading.lateness import lateness

RESUME = "rdco resume"


def pending_actions(state: WorkspaceState) -> list[Action]:
    """From stored state alone: it reads no live price, asks no broker and changes nothing."""
    stored = load_accounts(state.workspace)
    return actions_for(state, stored, list(stored.values()))


def actions_for(
    state: WorkspaceState,
    stored: Mapping[BrokerName, Account],
    accounts: Sequence[Account],
    unrecorded_halts: Sequence[Halted] = (),
) -> list[Action]:
    """`accounts` are the `stored` ones, or those as a daily run would leave them, with the halts that it would make."""
    if not accounts:
        return []
    halts = [*state.history.of(Halted), *unrecorded_halts]
    halted = [
        Action(fault, RESUME if stored[own.broker].book.halted else "rdco daily", True)
        for own in accounts
        for fault in asset_checks.halt_findings(halts, own)
    ]
    stale = dict.fromkeys(with_name(line, state.grants) for own in accounts for line in own.stale)
    breaks = (fault for own in accounts for fault in asset_checks.break_findings(state.workspace, own))
    known = all(stored[own.broker].breaks for own in accounts if own.breaks)  # Only a stored break can be resolved.
    unplanned = (unfinished_round(state, stored[own.broker], own) for own in accounts)
    return [
        *halted,
        *_urgent((fault for own in accounts for fault in faults.trouble(own)), "rdco daily"),
        *_urgent(breaks, "rdco resolve" if known else "rdco daily"),
        *_old_bars(state),
        *(Action(line, "rdco fetch" if "`rdco fetch`" in line else None, True) for line in stale),
        *_urgent(unplanned, "rdco daily"),
        *_urgent((fault for own in accounts for fault in faults.passed_caps(own)), "rdco daily --dry-run"),
        *_urgent((fault for own in accounts for fault in asset_checks.refusal_findings(state, own)), "rdco doctor"),
        *_urgent([*asset_checks.within_bands(state), *asset_checks.signals_match(state)], None),
        *(action for own in accounts for action in _waiting_orders(own)),
    ]


def next_command(actions: Iterable[Action]) -> str | None:
    """The first that mends something. It is never `rdco resume`, which is a choice and calls off a halt's sales."""
    return next((action.command for action in actions if action.command not in (None, RESUME)), None)


def _urgent(texts: Iterable[str | None], command: str | None) -> list[Action]:
    return [Action(text, command, True) for text in dict.fromkeys(texts) if text]


def _old_bars(state: WorkspaceState) -> list[Action]:
    late, active = lateness(state.as_of, state.holdout.pin), active_grants(state.grants)
    if late and active and all(grant.is_synthetic for grant in active):
        return [
            Action(
                f"The bars end on {state.as_of}. Only synthetic prices are traded, which no vendor has.", None, False
            )
        ]
    return _urgent([late], "rdco fetch")


def unfinished_round(state: WorkspaceState, stored: Account, account: Account) -> str | None:
    if behind := sum(day > stored.book.settled_on for day in state.sessions):
        return f"{account.broker}: the book is {counted(behind, 'session')} behind the bars. Run `rdco daily`."
    if unsent := [ticket.order.symbol for ticket in account.tickets if ticket.report is None]:
        orders = f"{counted(len(unsent), 'order')} ({listed(unsent)}) {'has' if len(unsent) == 1 else 'have'}"
        return None if account.passed_caps else f"{account.broker}: {orders} not been sent. Run `rdco daily`."
    if stored.outdated or stored.book.planned_on != stored.book.settled_on:
        return f"{account.broker}: the book has changed, and its next orders are not planned. Run `rdco daily`."
    return None


def _waiting_orders(account: Account) -> Iterator[Action]:
    if waiting := [ticket.order for ticket in account.tickets if ticket.state == "open"]:
        [session] = sessions_after(waiting[0].decided_on, 1)
        orders = f"{counted(len(waiting), 'order')} {'waits' if len(waiting) == 1 else 'wait'}"
        trades = listed(f"{order.side} {order.symbol}" for order in waiting)
        yield Action(f"{account.broker}: {orders} for the session of {session}: {trades}.", None, False)
