"""A workspace's state: read and verified once by a workflow, and extended in memory as the workflow appends to it."""

import getpass
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pydantic import ValidationError

from rdco_assets.core.errors import ConfigError, RefusedError, StorageError
from rdco_assets.core.events import Event
from rdco_assets.data.feed import Feed
from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant, authorized
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.rows import ClockSet, PolicyAmended, Served
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger, now
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.holdout.store.landing import landed_dates
from rdco_assets.storage.tables import SURVIVORS
from rdco_assets.storage.trading_tables import DESKS
from rdco_assets.storage.warehouse import Reader
from rdco_assets.workspace import Workspace

# A pipeline date to pin, or "latest" to unpin. None leaves the pin as it is.
AsOf = date | Literal["latest"] | None


@dataclass(eq=False)
class WorkspaceState:
    """The verified ledger, and what follows from it. A workflow passes on only the values that a function uses.

    An edit to the policy in `rdco.toml` is already applied in `holdout`, but reaches the ledger only with `record`.
    """

    workspace: Workspace
    ledger: Ledger
    may_amend: bool = True
    # By ledger head, what TRAIN's version is a hash of. Every step of a run asks for it.
    train_parts: dict[str, object] = field(default_factory=dict)
    _dates: dict[str, list[date]] = field(default_factory=dict)

    @classmethod
    def read(cls, workspace: Workspace) -> "WorkspaceState":
        """For a workflow that changes nothing. One that does takes `locked_state`."""
        return cls(workspace, workspace.stores.open_ledger())

    @property
    def history(self) -> History:
        return self.ledger.history

    @property
    def book(self) -> TrialBook:
        return self.history.book

    @property
    def grants(self) -> list[MandateGrant]:
        return self.history.grants

    @property
    def amendment(self) -> PolicyAmended | None:
        return self.history.holdout.amendment_to(self.workspace.config.policy)

    @property
    def holdout(self) -> HoldoutState:
        return (self.history.extended(amendment, now()) if (amendment := self.amendment) else self.history).holdout

    @property
    def benchmark(self) -> str:
        return self.history.holdout.benchmark or self.workspace.config.data.benchmark

    @property
    def sessions(self) -> list[date]:
        """The benchmark's dates through the pipeline date. Later bars do not exist for this run."""
        return self.sessions_through(self.history.holdout.pin)

    @property
    def as_of(self) -> date | None:
        """The pipeline date."""
        return next(reversed(self.sessions), None)

    def sessions_through(self, pin: date | None, symbol: str | None = None) -> list[date]:
        if (symbol := symbol or self.benchmark) not in self._dates:
            self._dates[symbol] = landed_dates(self.workspace.stores, [symbol]).get(symbol, [])
        return self._dates[symbol][: bisect_right(self._dates[symbol], min(pin or date.max, date.today()))]

    def authorized(self, broker: BrokerName) -> dict[str, MandateGrant]:
        return authorized(self.grants, self.history.holdout.passed, broker)

    def require_epoch(self) -> None:
        if self.holdout.epoch is None:
            first = "Run" if self.sessions else f"Import {self.benchmark}'s bars with `rdco import FILE`, then run"
            raise RefusedError(f"Nothing is sealed yet, and no search may come before the seal. {first} `rdco seal`.")
        if (written := self.workspace.config.data.benchmark) != self.benchmark:
            raise ConfigError(
                f"rdco.toml has the benchmark {written}, but {self.benchmark} was registered at the seal. Change "
                "it back."
            )

    def require_train_end(self) -> date:
        self.require_epoch()
        if self.holdout.train_end is None:
            raise RefusedError("The seal was registered but not finished. Run `rdco run`, which finishes it.")
        return self.holdout.train_end

    def require_no_reseal_due(self) -> None:
        """Before anything is spent on a TRAIN that may be about to grow."""
        if due := due_reseal(self.holdout, self.sessions):
            raise RefusedError(
                f"The reseal of {due.on} is due, and may change TRAIN. Run `rdco run` first, or the `holdout_job`."
            )

    def record(self, *events: Event, amend: bool = True) -> None:
        """Put any amendment, any move of the pipeline date, and then these events in the ledger."""
        holdout, as_of = self.history.holdout, self.as_of
        rows: list[Event] = [self.amendment] if amend and self.may_amend and self.amendment else []
        if holdout.as_of and as_of and as_of > holdout.as_of:
            rows.append(ClockSet(pin=holdout.pin, as_of=as_of))
        if rows or events:
            with self.ledger.transaction() as transaction:
                for event in (*rows, *events):
                    transaction.append(event)
                    if isinstance(event, PolicyAmended) and any(line.startswith("gates.") for line in event.tightened):
                        transaction.tables.replace(SURVIVORS, [])  # Until they are judged by the stricter gates.

    def move_clock(self, as_of: AsOf) -> None:
        """Pin or unpin the pipeline date. History can be replayed, but not rewound."""
        holdout = self.history.holdout
        if (pin := pin_for(as_of, holdout.pin)) != holdout.pin:
            sessions = self.sessions_through(pin)
            if not sessions or (holdout.as_of and sessions[-1] < holdout.as_of):
                raise RefusedError(
                    f"The pipeline date is already {holdout.as_of}, and it never moves back. Give that date or a "
                    "later one."
                )
            with self.workspace.accounts_lock():
                self.ledger.append(ClockSet(pin=pin, as_of=sessions[-1]))
        self.record()

    def serve(self, feed: Feed) -> None:
        """Record that a feed has been handed out, so that its dates can never be sealed."""
        known = {symbol for served in self.history.of(Served) for symbol in served.symbols}
        new, through = tuple(sorted(set(feed.bars) - known)), self.holdout.served_through or date.min
        self.record(*[Served(through=max(feed.end, through), symbols=new)] if new or through < feed.end else [])


@contextmanager
def locked_state(workspace: Workspace, ledger_head: str | None = None) -> Iterator[WorkspaceState]:
    """The state, which only a halt can change within the block. `ledger_head` is that of an earlier proposal."""
    with workspace.lock():
        state = WorkspaceState.read(workspace)
        if ledger_head is not None and state.history.has_changed_since(ledger_head):
            raise RefusedError("The workspace changed while this was being considered. Run the command again.")
        yield state


@contextmanager
def locked_accounts(state: WorkspaceState) -> Iterator[dict[BrokerName, Account]]:
    """The accounts, which not even a halt can change within the block. `state` takes in any that came before it."""
    with state.workspace.accounts_lock():
        with state.workspace.warehouse.read() as tables:
            state.ledger.catch_up(tables)
            accounts = _stored_accounts(tables)
        yield accounts


@contextmanager
def trading_state(workspace: Workspace, ledger_head: str | None = None) -> Iterator[WorkspaceState]:
    """`locked_state`, for a decision that changes an account."""
    with locked_state(workspace, ledger_head) as state, locked_accounts(state):
        yield state


@contextmanager
def halting_state(workspace: Workspace) -> Iterator[WorkspaceState]:
    """For a halt, which does not wait for the workspace. It leaves alone the policy that other work runs under."""
    with workspace.halt_lock():
        yield WorkspaceState(workspace, workspace.stores.open_ledger(), may_amend=False)


def load_accounts(workspace: Workspace) -> dict[BrokerName, Account]:
    with workspace.warehouse.read() as tables:
        return _stored_accounts(tables)


def _stored_accounts(tables: Reader) -> dict[BrokerName, Account]:
    stored = tables.tuples(f"SELECT state FROM {DESKS} ORDER BY broker")
    try:
        return {account.broker: account for account in (Account.model_validate_json(text) for (text,) in stored)}
    except ValidationError as error:
        raise StorageError("The table `desks` was altered, and cannot be read. Restore a backup.") from error


def pin_for(as_of: AsOf, current: date | None) -> date | None:
    if isinstance(as_of, date) and as_of > date.today():
        raise RefusedError(f"--as-of {as_of} is in the future. Give {date.today()} or earlier, or `latest`.")
    return None if as_of == "latest" else as_of or current


def principal() -> str:
    """The user's name for the ledger, as far as the operating system says."""
    try:
        return f"user:{getpass.getuser()}"
    except (KeyError, OSError):
        return "user:unknown"
