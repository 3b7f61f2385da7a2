"""What one read of the live feed shows: each mandate's surface, and the prices that an account trades at."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import numpy as np

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.units import Dates, Floats
from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import price_faults
from rdco_assets.data.surface import Surface
from rdco_assets.holdout.feeds.live import LiveFeed, LiveRequest, live_feed
from rdco_assets.holdout.ledger.decisions import MandateGranted
from rdco_assets.holdout.query.completeness import DELISTING_SLACK
from rdco_assets.sizing.view import Gauges
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.accounts import Account
from rdco_assets.workflows.trading.mandates import MandateGrant, active_grants, mandate_grants

# The principal of the daily round, whoever launches it.
DAILY_JOB = "daily_job"
# The bars in which a false jump would upset a stop or a size.
RECENT_BARS = 30


@dataclass(frozen=True, eq=False)
class LiveMarket:
    state: WorkspaceState
    day: date
    served: LiveFeed
    _surfaces: dict[tuple[object, ...], Surface | None] = field(default_factory=dict)

    @classmethod
    def open(
        cls,
        state: WorkspaceState,
        accounts: Iterable[Account],
        principal: str,
        purpose: str,
        also: Collection[str] = (),
    ) -> "LiveMarket":
        """Reads what the mandates trade and the accounts hold, through the pipeline date, and logs that."""
        if state.as_of is None:
            raise RefusedError(f"{state.benchmark} has no bars yet. Run `rdco fetch`, or `rdco import FILE`.")
        workspace, known = state.workspace, mandate_grants(state.history)
        frozen = [grant.frozen for grant in known if grant.frozen and not grant.retired_on]
        series = {holding.symbol for account in accounts for holding in account.book.holdings}.union(
            also, *(row.features for row in frozen), *(row.members for row in frozen if not row.universe)
        )
        row = max((grant.ledger_row for grant in known), default=len(state.history))
        universes = {row.universe for row in frozen if row.universe}
        request = LiveRequest(principal, purpose, row, state.as_of, state.benchmark, series, universes)
        config = workspace.config
        served = live_feed(workspace.stores, state.holdout, request, config.data.cash_rate_percent, config.access)
        return cls(state, state.as_of, served)

    @property
    def feed(self) -> Feed:
        return self.served.feed

    @cached_property
    def active(self) -> list[MandateGrant]:
        return active_grants(self.state.history)

    def last_bar(self, symbol: str) -> date | None:
        rows = self.feed.bars.get(symbol)
        return rows["date"][-1] if rows is not None and len(rows) else None

    def is_delisted(self, symbol: str, day: date) -> bool:
        """Whether its bars ended before `day`, and a delisting is recorded for that time."""
        last = self.last_bar(symbol)
        if last is None or last >= day:
            return False
        recorded = self.feed.lists.renames.is_delisted(symbol, last - DELISTING_SLACK, last + DELISTING_SLACK)
        return recorded or symbol in self.state.workspace.config.data.delisted

    def price_fault(self, symbol: str, day: date) -> str | None:
        """Why its prices up to `day` cannot be believed, unless the owner vouches for them."""
        rows = self.feed.bars.get(symbol)
        if rows is None or symbol in self.state.workspace.config.data.trusted:
            return None
        return next(iter(price_faults(rows.filter(rows["date"] <= day)[-RECENT_BARS:])), None)

    def surface(self, frozen: MandateGranted) -> Surface | None:
        """The candidate's surface through today, or None if none of its members has bars."""
        key = (frozen.universe, frozen.members, frozen.quarantined)
        if key not in self._surfaces:
            self._surfaces[key] = frozen_surface(self.feed, frozen.members, frozen.universe, frozen.quarantined, 1)
        return self._surfaces[key]

    def gauges(self, account: Account, symbols: Collection[str]) -> Gauges:
        """The account's holdings and these symbols, in the book's dollars."""
        benchmark, held = self.state.benchmark, (holding.symbol for holding in account.book.holdings)
        tape = self.feed.surface([s for s in {benchmark, *held, *symbols} if self.last_bar(s)], 1).tape
        scales = np.array([account.scales.get(symbol, self.served.scales[symbol]) for symbol in tape.symbols])
        prices = {name: getattr(tape, name) * scales for name in ("open", "high", "low", "close", "dividend")}
        tape = replace(tape, **prices)
        _pay_late(tape.dates, tape.close, tape.dividend, tape.symbols, account.seen, account.book.settled_on)
        return Gauges(tape, self.state.workspace.config.sizing, benchmark)


def frozen_surface(
    feed: Feed, members: Collection[str], universe: str | None, quarantined: Collection[str], warmup: int
) -> Surface | None:
    if universe:
        roster = feed.roster(universe, quarantined) if universe in feed.lists.memberships else None
        return feed.index_surface(roster, warmup) if roster and roster.symbols else None
    present = [symbol for symbol in members if len(feed.bars.get(symbol, ()))]
    return feed.surface(present, warmup) if present else None


def _pay_late(
    dates: Dates, close: Floats, dividend: Floats, symbols: tuple[str, ...], seen: Mapping[str, date], settled_on: date
) -> None:
    """Moves dividends of sessions that were settled without the symbol's bar to its next bar."""
    ahead = dates > np.datetime64(settled_on)
    for column, symbol in enumerate(symbols):
        missed = (dates > np.datetime64(seen.get(symbol, settled_on))) & ~ahead
        if missed.any() and len(following := np.flatnonzero(ahead & np.isfinite(close[:, column]))):
            dividend[following[0], column] += dividend[missed, column].sum()
