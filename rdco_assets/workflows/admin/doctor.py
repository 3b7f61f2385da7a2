"""`rdco doctor`: the set-up, keys, freshness and missed runs, each with what to do about it."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from rdco_assets.core.errors import RdcoError
from rdco_assets.core.words import counted, listed
from rdco_assets.data.vendors.keys import missing_keys
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE
from rdco_assets.workflows.alerts.outbox import address_faults
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.data.train import check_symbols
from rdco_assets.workflows.research import asset_checks
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading import asset_checks as trading_health
from rdco_assets.workflows.trading.accounts import load_accounts
from rdco_assets.workflows.trading.brokers import alpaca
from rdco_assets.workflows.trading.daily import lateness
from rdco_assets.workspace import Workspace

# A missed run cannot be made up for, so it is named only for this long.
RECENT_SESSIONS = 10

Verdict = Literal["ok", "warning", "problem"]
Findings = Iterator[tuple[Verdict, str]]


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    verdict: Verdict
    detail: str


def examine(workspace: Workspace) -> list[Diagnosis]:
    """One examination that fails does not stop the others, unless the ledger cannot be trusted."""
    examinations: dict[str, Callable[[Workspace], Findings]] = {
        "Ledger": _ledger,
        "Set-up": _set_up,
        "Data": _data,
        "Sources": _sources,
        "Broker": _broker,
        "Daily runs": _runs,
        "Alerts": _alerts,
    }
    found = []
    for subject, examination in examinations.items():
        try:
            found += [Diagnosis(subject, verdict, detail) for verdict, detail in examination(workspace)]
        except RdcoError as error:
            found.append(Diagnosis(subject, "problem", str(error)))
        if subject == "Ledger" and any(diagnosis.verdict == "problem" for diagnosis in found):
            break
    return found


def _each(verdict: Verdict, faults: list[str], otherwise: str) -> Findings:
    yield from ((verdict, fault) for fault in faults)
    if not faults:
        yield "ok", otherwise


def _ledger(workspace: Workspace) -> Findings:
    yield from _each(
        "problem", asset_checks.ledger_integrity(workspace), "The chain, its anchor, the key and the vault agree."
    )
    folder = workspace.private_folder
    if os.name == "posix" and folder.exists() and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield "warning", f"Other users can open {folder}, which holds the key. Run `chmod 700` on it."


def _set_up(workspace: Workspace) -> Findings:
    strategies, state = load_listed(workspace), WorkspaceState.of(workspace)
    broken = [f"{file}: {fault}" for file, fault in strategies.broken.items()]
    yield from _each(
        "problem", broken, f"rdco.toml is valid, with {counted(len(strategies.plugins), 'sound strategy file')}."
    )
    if state.holdout.epoch is None:
        yield "warning", "Nothing is sealed yet. Run `rdco seal` before any search."
    else:
        yield from (("warning", fault) for fault in asset_checks.reseal_calendar(workspace))


def _data(workspace: Workspace) -> Findings:
    state = WorkspaceState.of(workspace)
    if state.as_of is None:
        yield "warning", f"{state.benchmark} has no bars. Run `rdco fetch`, or `rdco import FILE`."
        return
    if state.holdout.pin:
        yield "warning", f"The date is pinned at {state.as_of}. `rdco daily --as-of latest` unpins it."
    elif late := lateness(workspace):
        yield "warning", late
    else:
        yield "ok", f"{state.benchmark} has the last finished session, {state.as_of}."
    try:
        check_symbols(workspace)
    except RdcoError as error:
        yield "warning", str(error)


def _sources(workspace: Workspace) -> Findings:
    settings = workspace.config.fetch
    lacking = [(source, missing_keys(source)) for source in (settings.bars, settings.cross_check)]
    faults = [f"{source} needs {listed(names)} in the environment." for source, names in lacking if names]
    yield from _each("problem", faults, f"Bars come from {settings.bars}, and no key is missing.")
    yield from (("warning", failure) for failure in fetching.last_failures(workspace))


def _broker(workspace: Workspace) -> Findings:
    account = load_accounts(workspace).get("alpaca")
    if workspace.config.trading.broker == "simulator" and not account:
        yield "ok", "It is the simulator, which needs no keys."
    else:
        with alpaca(workspace) as broker:
            identity = broker.identity()
        faults = [f"The paper account takes no orders: {identity.obstacle}."] if identity.obstacle else []
        if account and account.account_id != identity.account_id:
            faults.append("The keys open another paper account than the book's. Run `rdco daily` for the way out.")
        yield from _each("problem", faults, "The keys open a paper account that takes orders.")
    yield from (("problem", fault) for fault in trading_health.reconciliation(workspace))


def _runs(workspace: Workspace) -> Findings:
    sessions, accounts = WorkspaceState.of(workspace).sessions, load_accounts(workspace)
    query = f"""
        SELECT date FROM {ATTRIBUTION} WHERE broker = $1 EXCEPT SELECT date FROM {BROKER_STATE} WHERE broker = $1
        ORDER BY date
    """
    faults = []
    for broker, account in accounts.items():
        with workspace.warehouse.read() as tables:
            missed = [day for (day,) in tables.tuples(query, broker) if day in sessions[-RECENT_SESSIONS:]]
        if missed:
            faults.append(
                f"{broker}: no run was made on {counted(len(missed), 'session')}, the last being {missed[-1]}."
            )
        if waiting := sum(day > account.book.settled_on for day in sessions):
            faults.append(f"{broker}: the book is {counted(waiting, 'session')} behind the bars. Run `rdco daily`.")
        elif account.outdated or any(ticket.report is None for ticket in account.tickets):
            faults.append(f"{broker}: the day's orders have not gone out. Run `rdco daily`.")
    for check in (check for check in trading_health.CHECKS if check is not trading_health.reconciliation):
        faults += check(workspace)
    yield from _each("warning", faults, "None has been missed lately." if accounts else "Nothing is trading.")


def _alerts(workspace: Workspace) -> Findings:
    faults = address_faults(workspace)
    if faults is None:
        yield "warning" if load_accounts(workspace) else "ok", "No address is set in `[alerts]`, so nothing is sent."
    else:
        yield from _each("problem", faults, "Every address is one that Apprise knows.")
