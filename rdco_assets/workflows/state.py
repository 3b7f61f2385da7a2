"""Where a workspace stands. Nearly every workflow starts by reading this."""

import getpass
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from rdco_assets.core.errors import ConfigError, RefusedError
from rdco_assets.holdout.guard import HoldoutTask, next_task
from rdco_assets.holdout.ledger.rows import ClockSet, PolicyAmended
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import now
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.seal.reseal_calendar import due_reseal
from rdco_assets.holdout.settings import Policy
from rdco_assets.holdout.store.landing import landed_dates
from rdco_assets.storage.chain import Event, History
from rdco_assets.validation.verdict.rule import rule_text
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class WorkspaceState:
    """The verified ledger, and what follows from it.

    An edit to the policy in `rdco.toml` is already applied in `holdout`, but reaches the ledger only with `record`.
    """

    workspace: Workspace
    history: History
    holdout: HoldoutState
    amendment: PolicyAmended | None

    @classmethod
    def of(cls, workspace: Workspace) -> "WorkspaceState":
        history = workspace.stores.history()
        holdout = HoldoutState.of(history)
        if amendment := _amendment(holdout, workspace.config.policy):
            holdout = HoldoutState.of(history.extended(amendment, now()))
        return cls(workspace, history, holdout, amendment)

    @cached_property
    def book(self) -> TrialBook:
        return TrialBook.of(self.history)

    @property
    def benchmark(self) -> str:
        return self.holdout.benchmark or self.workspace.config.data.benchmark

    @cached_property
    def sessions(self) -> list[date]:
        """The benchmark's dates through the pipeline date. Later bars do not exist for this run."""
        return self.sessions_through(self.holdout.pin, self.benchmark)

    @property
    def as_of(self) -> date | None:
        """The pipeline date."""
        return self.sessions[-1] if self.sessions else None

    @property
    def task(self) -> HoldoutTask | None:
        """What `holdout_job` would do next."""
        return next_task(self.workspace.stores, self.holdout, self.book, self.sessions, self.workspace.config.access)

    def sessions_through(self, pin: date | None, benchmark: str) -> list[date]:
        last = min(pin or date.max, date.today())
        return [day for day in landed_dates(self.workspace.stores, [benchmark]).get(benchmark, []) if day <= last]

    def require_epoch(self) -> None:
        if self.holdout.epoch is None:
            first = "" if self.sessions else f"Import {self.benchmark}'s bars with `rdco import FILE`, then run"
            raise RefusedError(
                f"Nothing is sealed yet, and no search may come before the seal. {first or 'Run'} `rdco seal`."
            )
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
            raise RefusedError(f"The reseal of {due.on} is due, and may change TRAIN. Run `rdco run` first.")

    def require_head(self, ledger_head: str) -> None:
        """Before acting on a proposal that was made when the ledger had this head."""
        if self.history.head != ledger_head:
            raise RefusedError("The workspace changed while this was being considered. Run the command again.")

    def record(self, *events: Event) -> "WorkspaceState":
        """Put any amendment, any move of the pipeline date, and then these events in the ledger."""
        rows: list[Event] = [self.amendment] if self.amendment else []
        if self.holdout.as_of and self.as_of and self.as_of > self.holdout.as_of:
            rows.append(ClockSet(pin=self.holdout.pin, as_of=self.as_of))
        if not (rows or events):
            return self
        self.workspace.stores.ledger.append(*rows, *events)
        return WorkspaceState.of(self.workspace)


def principal() -> str:
    """Who is at the keyboard, as far as the operating system says."""
    try:
        return f"user:{getpass.getuser()}"
    except (KeyError, OSError):
        return "user:unknown"


def _amendment(holdout: HoldoutState, written: Policy) -> PolicyAmended | None:
    if holdout.epoch is None or written == holdout.written:
        return None
    requested = holdout.requested(written)
    in_force = holdout.policy.tightened(requested)
    return PolicyAmended(
        policy=written,
        bar=rule_text(in_force.verdict),
        tightened=tuple(holdout.policy.differences(in_force)),
        deferred=tuple(in_force.differences(requested)),
    )
