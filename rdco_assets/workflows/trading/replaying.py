"""Trades past sessions in turn on the simulator. A stretch of them is traded in memory, and then stored as one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.events import Event
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.replanning import needs_plan
from rdco_assets.holdout.ledger.rows import ClockSet
from rdco_assets.workflows.state import AsOf, WorkspaceState, load_accounts, locked_accounts, pin_for
from rdco_assets.workflows.trading.accounts import store
from rdco_assets.workflows.trading.drift import PaperResults
from rdco_assets.workflows.trading.live import DAILY_JOB, LiveMarket
from rdco_assets.workflows.trading.opening import open_days
from rdco_assets.workflows.trading.planning import draft, put_in_place
from rdco_assets.workflows.trading.sending import send_orders
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.signals import SignalLog, SignalRunner
from rdco_assets.workflows.trading.watches import end_watches, still_watched

# The most that a kill or a halt can make it trade again.
STRETCH_SESSIONS = 63
PURPOSE = "signals, settlement, plan, orders"


def replay_sessions(state: WorkspaceState, as_of: AsOf) -> int:
    """Trade each session before the new pipeline date. Returns how many there were."""
    if "alpaca" in load_accounts(state.workspace):
        raise RefusedError("Only the simulator can trade past sessions, and this workspace has a book at Alpaca.")
    ahead, present = state.sessions_through(pin_for(as_of, state.holdout.pin)), state.as_of or date.max
    days = [day for day in ahead[:-1] if day >= present]
    if days:
        state.move_clock(days[0])
    for first in range(0, len(days), STRETCH_SESSIONS):
        while not _replay_stretch(state, days[first : first + STRETCH_SESSIONS]):
            continue
    return len(days)


def _replay_stretch(state: WorkspaceState, days: Sequence[date]) -> bool:
    """A halt need not wait for it. If one came meanwhile, nothing is stored and it returns False."""
    with locked_accounts(state) as before:
        head, stretch = state.history.head, _Stretch(state, before.get("simulator"))
    markets = open_days(state, before.values(), DAILY_JOB, PURPOSE, days) if before else None
    for day in days:
        stretch.move_clock(day)
        if markets:
            stretch.trade(next(markets))
    with locked_accounts(state) as after:
        if (head, before) != (state.history.head, after):
            return False
        with state.ledger.transaction() as transaction:
            transaction.extend(stretch.events)
            stretch.signals.write(transaction.tables)
            if stretch.changes:
                store(transaction, stretch.changes)
    return True


class _Stretch:
    """The steps of `daily`, with what they would store kept in `events`, `signals` and `changes`."""

    def __init__(self, state: WorkspaceState, account: Account | None) -> None:
        self.events: list[Event] = []
        self.signals = SignalLog(state.workspace)
        self.changes: list[AccountChange] = []
        self._state, self._holdout, self._watched = state, state.holdout, state.holdout.watched
        self._paper = PaperResults.read(state.workspace, "simulator")
        if account:
            self._account = account

    def move_clock(self, day: date) -> None:
        if day != self._holdout.pin:
            self.events.append(ClockSet(pin=day, as_of=day))
            self._holdout = replace(self._holdout, pin=day, as_of=day)

    def trade(self, live: LiveMarket) -> None:
        runner, allowed = SignalRunner(live, self._state.book, self._holdout), self._state.authorized("simulator")
        self.signals.catch_up(runner, self._state.sessions_through(live.day))
        self._keep(self._ending_watches(settle_account(live, self._account), live.day))
        if needs_plan(self._account, today := runner.to_trade(self._account), live.day):
            drafted = draft(self._paper, live, self._account, today, allowed)
            self._keep(self._ending_watches(put_in_place(live.config, self._account, drafted), live.day))
        if self._account.has_orders_to_send(live.day):
            self._keep(send_orders(live.config, self._account, allowed, must_stop=lambda: False))

    def _ending_watches(self, change: AccountChange, day: date) -> AccountChange:
        if not change.account.trouble:
            end_watches(change, self._state.grants, self._watched, day)
            self._watched = still_watched(change, self._watched)
        return change

    def _keep(self, change: AccountChange) -> None:
        """The next step gets the account as it would be read back."""
        self._account = Account.model_validate_json(change.account.model_dump_json())
        self._paper.add(change)
        self.changes.append(change)
        self.events += change.events
