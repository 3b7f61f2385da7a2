"""`rdco doctor`: the set-up, keys, freshness and missed runs, each with what to do about it."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rdco_assets.core.errors import RdcoError
from rdco_assets.core.words import counted, listed
from rdco_assets.data.vendors.keys import missing_keys
from rdco_assets.storage.trading_tables import ATTRIBUTION, BROKER_STATE
from rdco_assets.strategy.worker import landlock
from rdco_assets.workflows.alerts.outbox import address_faults
from rdco_assets.workflows.data import fetching
from rdco_assets.workflows.data.train import check_symbols
from rdco_assets.workflows.holdout.asset_checks import ledger_integrity, reseal_calendar
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workflows.trading.accounts import alpaca
from rdco_assets.workflows.trading.asset_checks import problems, reconciliation
from rdco_assets.workflows.trading.lateness import lateness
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
    found = _diagnosed("Ledger", _ledger(workspace))
    if any(diagnosis.verdict == "problem" for diagnosis in found):
        return found
    state = WorkspaceState.read(workspace)
    examinations = {
        "Set-up": _set_up(state),
        "Data": _data(state),
        "Sources": _sources(workspace),
        "Broker": _broker(workspace),
        "Daily runs": _runs(state),
        "Alerts": _alerts(workspace),
    }
    return found + [line for subject, findings in examinations.items() for line in _diagnosed(subject, findings)]


def _diagnosed(subject: str, findings: Findings) -> list[Diagnosis]:
    try:
        return [Diagnosis(subject, *finding) for finding in findings]
    except RdcoError as error:
        return [Diagnosis(subject, "problem", str(error))]


def _each(verdict: Verdict, faults: list[str], otherwise: str) -> Findings:
    yield from ((verdict, fault) for fault in faults)
    if not faults:
        yield "ok", otherwise


def _ledger(workspace: Workspace) -> Findings:
    yield from _each("problem", ledger_integrity(workspace), "The chain, its checkpoint, the key and the vault agree.")
    folder = workspace.private_folder
    if os.name == "posix" and folder.exists() and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield "warning", f"Other users can open {folder}, which holds the key. Run `chmod 700` on it."


def _set_up(state: WorkspaceState) -> Findings:
    strategies = load_listed(state.workspace)
    broken = [f"{file}: {fault}" for file, fault in strategies.broken.items()]
    yield from _each(
        "problem", broken, f"rdco.toml is valid, with {counted(len(strategies.plugins), 'sound strategy file')}."
    )
    if landlock.version():
        yield (
            "ok",
            "Landlock confines strategy code: it can read only libraries, keep no file and open no socket. It cannot "
            "stop data that is pasted into the source, or that lies inside a library.",
        )
    else:
        yield (
            "warning",
            "This system has no Landlock, so only Python's audit hooks confine strategy code. They cannot stop native "
            "code, such as DuckDB or Polars, from reading a file, writing one or opening a connection.",
        )
    if state.holdout.epoch is None:
        yield "warning", "Nothing is sealed yet. Run `rdco seal` before any search."
    else:
        yield from (("warning", fault) for fault in reseal_calendar(state))


def _data(state: WorkspaceState) -> Findings:
    if state.as_of is None:
        yield "warning", f"{state.benchmark} has no bars. Run `rdco fetch`, or `rdco import FILE`."
        return
    if state.holdout.pin:
        yield "warning", f"The date is pinned at {state.as_of}. `rdco daily --as-of latest` unpins it."
    elif late := lateness(state.as_of, None):
        yield "warning", late
    else:
        yield "ok", f"{state.benchmark} has the last finished session, {state.as_of}."
    try:
        check_symbols(state.workspace, state.holdout)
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
        with alpaca(workspace.config) as broker:
            identity = broker.identity()
        faults = [f"The paper account takes no orders: {identity.obstacle}."] if identity.obstacle else []
        if account and account.account_id != identity.account_id:
            faults.append("The keys open another paper account than the book's. Run `rdco daily` for the way out.")
        yield from _each("problem", faults, "The keys open a paper account that takes orders.")
    yield from (("problem", fault) for fault in reconciliation(workspace))


def _runs(state: WorkspaceState) -> Findings:
    workspace, sessions, accounts = state.workspace, state.sessions, load_accounts(state.workspace)
    query = f"""
        SELECT date FROM {ATTRIBUTION} WHERE broker = $1 EXCEPT SELECT date FROM {BROKER_STATE} WHERE broker = $1
        ORDER BY date
    """
    faults = []
    for broker, account in accounts.items():
        missed = [day for (day,) in workspace.warehouse.query(query, broker) if day in sessions[-RECENT_SESSIONS:]]
        if missed:
            faults.append(
                f"{broker}: no run was made on {counted(len(missed), 'session')}, the last being {missed[-1]}."
            )
        if waiting := sum(day > account.book.settled_on for day in sessions):
            faults.append(f"{broker}: the book is {counted(waiting, 'session')} behind the bars. Run `rdco daily`.")
        elif account.outdated or any(ticket.report is None for ticket in account.tickets):
            faults.append(f"{broker}: the day's orders have not gone out. Run `rdco daily`.")
    breaks = reconciliation(workspace)  # They are the broker's problems.
    faults += [problem for problem in problems(state) if problem not in breaks]
    yield from _each("warning", faults, "None has been missed lately." if accounts else "Nothing is trading.")


def _alerts(workspace: Workspace) -> Findings:
    faults = address_faults(workspace)
    if faults is None:
        yield "warning" if load_accounts(workspace) else "ok", "No address is set in `[alerts]`, so nothing is sent."
    else:
        yield from _each("problem", faults, "Every address is one that Apprise knows.")
