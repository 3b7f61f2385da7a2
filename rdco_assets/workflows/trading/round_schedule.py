"""When an unattended daily round runs: once its data is there, and again until the next open while any is late.

Dagster's schedule and `rdco daily --if-due` both ask `reason_to_skip`, download, and then ask `start_try`.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

from pydantic import BaseModel, ValidationError

from rdco_assets.core.words import listed
from rdco_assets.data.calendar import NEW_YORK, sessions, sessions_after
from rdco_assets.data.series import VIX
from rdco_assets.data.vendors.timing import finished_session
from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import active_grants
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.storage.files import write_whole
from rdco_assets.workflows.alerts import announcing
from rdco_assets.workflows.data.required_symbols import traded_symbols
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workspace import Workspace

FILE_NAME = "round.json"
# In New York. The slowest sources of bars are final at 20:00, on a half day too.
FIRST_TRY = time(20, 30)
# From then on, what only a signal needs no longer holds up the other mandates' orders.
SIGNALS_AWAITED_UNTIL = time(23)
# On the day of the next session.
LAST_TRY = time(9)
# A series that lacks more sessions than this has stopped, and is not merely late.
MOST_SESSIONS_LATE = 5


class Tries(BaseModel):
    """`warehouse/round.json`: how the tries for one session stand. Losing it costs only a repeat of the round."""

    session: date = date.min
    has_had_last: bool = False

    late: list[str] = []
    """The series that the newest try lacked."""

    ran_without: list[str] | None = None
    """Those that the newest round lacked. None if it did not end, or is to be repeated for its broker's sake."""


def reason_to_skip(workspace: Workspace, now: datetime) -> str | None:
    """Why no try is due at this time."""
    session = finished_session(now, timedelta())
    if not load_accounts(workspace):
        return "Nothing is deployed, incubated or adopted."
    if now < _at(session, FIRST_TRY):
        return f"The round for {session} starts at {FIRST_TRY:%H:%M} in New York."
    tries = _read_tries(workspace, session)
    return f"The round for {session} is over." if tries.has_had_last or tries.ran_without == [] else None


def start_try(state: WorkspaceState, now: datetime, unquoted: Collection[str]) -> str | None:
    """After the downloads, note what is late. Returns why the round must wait, or None if it is to run now.

    `unquoted` are the symbols that still lack the broker's own bar. A session is settled only once, so the
    benchmark and what is held or ordered are awaited until the last try.
    """
    workspace, session = state.workspace, finished_session(now, timedelta())
    last_try = _at(sessions_after(session, 1)[0], LAST_TRY)
    behind = {} if state.holdout.pin else _sessions_behind(state, session, unquoted)
    awaited = {symbol for symbol, count in behind.items() if count == 1 or symbol == state.benchmark}
    if now >= _at(session, SIGNALS_AWAITED_UNTIL):
        held = (holding.symbol for account in load_accounts(workspace).values() for holding in account.book.holdings)
        awaited &= {state.benchmark, *held}

    with _editing_tries(workspace, session) as tries:
        tries.late, tries.has_had_last = sorted(behind), now >= last_try
        must_wait = not tries.has_had_last and (bool(awaited) or tries.late == tries.ran_without)
        if not must_wait:
            tries.ran_without = None
    announcing.await_data_until(workspace, last_try if tries.late else None)
    if tries.has_had_last and behind and state.as_of != session:  # No check finds this: it is an earlier day's round.
        text = f"{state.benchmark}'s bars end on {state.as_of}, so no later round has run. `rdco fetch` says why."
        announcing.announce_once(workspace, "the data did not come", {text: text})
    if must_wait:
        return f"The round for {session} waits for {listed(tries.late)}. Its last try is at {last_try:%H:%M on %F}."
    return None


def end_try(workspace: Workspace, accounts: Collection[Account]) -> None:
    """Note that a round has sent its orders. If a broker failed, or its cash is off, the next try repeats it."""
    is_sound = not any(own.trouble or any(found.kind == "cash" for found in own.breaks) for own in accounts)
    if (workspace.warehouse.folder / FILE_NAME).exists():
        with _editing_tries(workspace) as tries:
            tries.ran_without = tries.late if is_sound else None


def _sessions_behind(state: WorkspaceState, session: date, unquoted: Collection[str]) -> dict[str, int]:
    """How many sessions each series lacks, of those that the round needs and that are late or `unquoted`."""
    workspace, landed = state.workspace, manifest(state.workspace.stores)
    needed = traded_symbols(workspace, read_lists(workspace.stores, state.holdout), state.grants)
    if any(grant.frozen and "vix" in grant.frozen.features for grant in active_grants(state.grants)):
        needed.add(VIX)
    counts = {
        symbol: len(sessions(landed[symbol].last_date + timedelta(days=1), session))
        for symbol in {state.benchmark, *needed} & landed.keys()
    }
    counts |= {symbol: 1 for symbol in needed.intersection(unquoted) if counts.get(symbol) == 0}
    return {s: count for s, count in counts.items() if count and (count <= MOST_SESSIONS_LATE or s == state.benchmark)}


def _at(day: date, hour: time) -> datetime:
    return datetime.combine(day, hour, NEW_YORK)


def _read_tries(workspace: Workspace, session: date | None) -> Tries:
    """Those of this session, or with None, of the newest that has had any."""
    try:
        tries = Tries.model_validate_json((workspace.warehouse.folder / FILE_NAME).read_bytes())
    except (FileNotFoundError, ValidationError):
        tries = Tries()
    return Tries(session=session) if session and session != tries.session else tries


@contextmanager
def _editing_tries(workspace: Workspace, session: date | None = None) -> Iterator[Tries]:
    with workspace.warehouse.lock("round"):
        yield (tries := _read_tries(workspace, session))
        write_whole(workspace.warehouse.folder / FILE_NAME, tries.model_dump_json().encode())
