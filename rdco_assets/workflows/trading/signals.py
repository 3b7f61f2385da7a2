"""Each mandate's signal, from the source in the ledger. Editing a strategy's file changes nothing here."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import compress

import numpy as np

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.core.units import Floats
from rdco_assets.core.words import listed
from rdco_assets.data.series import VIX
from rdco_assets.data.surface import Surface
from rdco_assets.engine.schedule import first_bars
from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import MandateGranted
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.sizing.book import Book
from rdco_assets.sizing.signal import Signal, Signals, starts_period
from rdco_assets.storage.trading_tables import LIVE_SIGNALS
from rdco_assets.storage.warehouse import Writer
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.trading.live import GET_NEWER, GET_NEWER_BARS, LiveMarket
from rdco_assets.workspace import Workspace

# A member whose bars ended this long before a strategy began was already gone. An index drops one within this time.
GONE = timedelta(days=30)


@dataclass(frozen=True, eq=False)
class SignalRunner:
    """Runs the registered strategies of `book` on the live bars, and theses on the anchor records of `holdout`."""

    live: LiveMarket
    book: TrialBook
    holdout: HoldoutState

    def today(self, broker: BrokerName, book: Book | None = None) -> Signals:
        """Of one account, since a thesis's name can be a mandate at both, with leave to buy at only one.

        The account's `book` says which decision days a followed mandate has missed.
        """
        signals, day = Signals(), self.live.day
        for grant in active_grants(self.live.active, broker):
            try:
                if grant.sleeve == "conviction-core" and grant.code_id:
                    signals.by_mandate[grant.mandate] = self._thesis_signal(grant, grant.code_id)
                elif grant.frozen:
                    surface = self._fresh_surface(grant.frozen, day)
                    weights = self._weights_on(grant.frozen, surface, day)
                    missed = self._missed(grant.frozen, surface, book) if book and grant.sizing == "follow" else None
                    signals.by_mandate[grant.mandate] = Signal(weights, missed=missed)
                    if grant.frozen.universe:
                        signals.barred |= set(surface.market.symbols[surface.market.inputs.members[-1] == 0])
            except StrategyError as error:
                signals.silent[grant.mandate] = str(error)
        signals.barred -= {symbol for signal in signals.by_mandate.values() for symbol in signal.weights}
        return signals

    def to_trade(self, account: Account) -> Signals:
        """A halted account's satellites are sold whatever they say, so their code is not run."""
        asked = [grant for grant in self.live.active if not (account.book.halted and grant.sleeve == "satellite")]
        return replace(self, live=replace(self.live, active=asked)).today(account.broker, account.book)

    def on(self, frozen: MandateGranted, day: date) -> Mapping[str, float]:
        """The weights at a close. Raises `StrategyError` if there are none to be had."""
        if frozen.sleeve == "conviction-core":
            return registry.standing(self.book, self.holdout, frozen.candidate.code_id, day).weights
        return self._weights_on(frozen, self._fresh_surface(frozen, day), day)

    def backtest_weights(self, frozen: MandateGranted, surface: Surface, first: date, last: date) -> Floats:
        """The rows from `first` to `last` of a backtest that ends on `last`."""
        source = self.book.strategies[frozen.candidate.code_id].source
        cell = SealedCell(source, frozen.candidate.params, self.live.config.sweep)
        market = surface.market.with_features(frozen.features).until(last)
        first_bar = int(np.searchsorted(surface.tape.dates, np.datetime64(first)))
        try:
            return cell.weights(market, first_bar)[first_bar:]
        except CannotRunError as error:
            raise StrategyError(f"its code could not run. {error} Then run `rdco daily`") from None
        except StrategyError:
            # Its own message could quote a price from the sealed block.
            raise StrategyError(
                "its code fails on the live bars. `rdco check` on its file may show why, but the code that trades is "
                f"frozen: `rdco retire {frozen.mandate}` ends it"
            ) from None

    def _thesis_signal(self, grant: MandateGrant, code_id: str) -> Signal:
        """An anchor that is recorded after the close acts at once. Over adopted holdings, a thesis can only sell."""
        standing = registry.standing(self.book, self.holdout, code_id)
        if not grant.frozen:
            return Signal(exit=standing.exit_fired)
        is_new = standing.confirmed_on is not None and standing.confirmed_on > grant.since
        return Signal(standing.weights, True, standing.exit_fired, standing.confirmed_on if is_new else None)

    def _missed(self, frozen: MandateGranted, surface: Surface, book: Book) -> dict[str, float] | None:
        """The weights of the newest decision day, if it is past and was not acted on. The grant's day is the first."""
        dates, horizon = surface.tape.dates, frozen.candidate.horizon
        if not starts_period(horizon, book.mandate(frozen.mandate).decided_on, self.live.day):
            return None
        decided = max(frozen.on, dates[first_bars(dates, horizon)][-1].item())
        return self._weights_on(frozen, surface, decided) if dates[0].item() <= decided < self.live.day else None

    def _weights_on(self, frozen: MandateGranted, surface: Surface, day: date) -> dict[str, float]:
        if (key := (frozen.broker, frozen.mandate, day)) not in self.live.decided:
            [row] = self.backtest_weights(frozen, surface, day, day)
            weights = zip(surface.tape.symbols, row.tolist(), strict=True)
            self.live.decided[key] = {symbol: weight for symbol, weight in weights if weight}
        return self.live.decided[key]

    def _fresh_surface(self, frozen: MandateGranted, day: date) -> Surface:
        """Raises `StrategyError` if an input has not reached `day`, since the signal would then be of another day."""
        surface, last_dates = self.live.surface(frozen), self.live.served.last_dates
        if surface is None or not (market := surface.market.until(day)).inputs.members[-1].any():
            raise StrategyError(f"none of its symbols has recent bars. {GET_NEWER}")
        needed = [VIX if name == "vix" else name for name in frozen.features]
        if late := [name for name in needed if name not in last_dates or (name == VIX and last_dates[name] < day)]:
            raise StrategyError(f"{_ends(late, last_dates)}. {GET_NEWER}")
        first = np.searchsorted(surface.tape.dates, np.datetime64((day if frozen.universe else frozen.on) - GONE))
        recent = np.asarray(market.inputs.members[first:].any(axis=0))
        members = compress(surface.tape.symbols, recent)
        late = [symbol for symbol in members if last_dates[symbol] < day and not self.live.is_delisted(symbol, day)]
        is_added_late = frozen.universe and set(late) & set(frozen.named_symbols)
        if is_added_late or len(late) > self.holdout.policy.holdout.max_missing_members * recent.sum():
            raise StrategyError(f"{_ends(late, last_dates)}. {GET_NEWER_BARS}")
        return surface


def _ends(late: Sequence[str], last_dates: Mapping[str, date]) -> str:
    return listed(f"{name} ends on {last_dates[name]}" if name in last_dates else f"{name} is missing" for name in late)


@dataclass(eq=False)
class SignalLog:
    """The `rows` that `live_signals` lacks. A stored signal is never changed."""

    workspace: Workspace
    rows: list[tuple[date, str, str | None, float]] = field(default_factory=list)
    _known: dict[str, set[date]] = field(default_factory=dict)

    def catch_up(self, runner: SignalRunner, sessions: Sequence[date]) -> None:
        """Add each strategy's signal for today, and for sessions that were missed."""
        for mandate, frozen in {grant.mandate: grant.frozen for grant in runner.live.active if grant.frozen}.items():
            if mandate not in self._known:
                self._known[mandate] = set(stored_signals(self.workspace, mandate))
            known = self._known[mandate]
            for day in (day for day in sessions[bisect_left(sessions, frozen.on) :] if day not in known):
                with suppress(StrategyError):  # The plan reports it, and the next run tries again.
                    held: dict[str | None, float] = {s: share for s, share in runner.on(frozen, day).items() if share}
                    self.rows += [(day, mandate, symbol, weight) for symbol, weight in (held or {None: 0.0}).items()]
                    known.add(day)

    def write(self, tables: Writer) -> None:
        tables.insert(LIVE_SIGNALS, LIVE_SIGNALS.frame(self.rows))


def record_signals(workspace: Workspace, runner: SignalRunner, sessions: Sequence[date]) -> None:
    log = SignalLog(workspace)
    log.catch_up(runner, sessions)
    if log.rows:
        with workspace.warehouse.write() as tables:
            log.write(tables)


def stored_signals(workspace: Workspace, mandate: str) -> dict[date, dict[str, float]]:
    rows = workspace.warehouse.query(f"SELECT date, symbol, weight FROM {LIVE_SIGNALS} WHERE mandate = ?", mandate)
    stored: dict[date, dict[str, float]] = {}
    for day, symbol, weight in rows:
        stored.setdefault(day, {}).update({symbol: weight} if symbol else {})
    return stored
