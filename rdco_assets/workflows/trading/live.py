"""What one read of the live feed shows: each mandate's surface, and the prices that an account trades at."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import price_faults
from rdco_assets.data.series import RESEARCH_ONLY_SOURCE
from rdco_assets.data.surface import Surface
from rdco_assets.data.tradable import screen
from rdco_assets.execution.account import Account
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import MandateGranted
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.holdout.feeds.live import LiveFeed, rows_through
from rdco_assets.holdout.query.completeness import DELISTING_SLACK
from rdco_assets.sizing.view import Gauges
from rdco_assets.workflows.trading.layouts import Layouts
from rdco_assets.workspace import Config

# The principal of the daily round, whoever launches it.
DAILY_JOB = "daily_job"
# The bars in which a false jump would upset a stop or a size.
RECENT_BARS = 30
GET_NEWER = "Run `rdco fetch` or `rdco import FILE`, then `rdco daily`"
GET_NEWER_BARS = f"{GET_NEWER}; a symbol that has stopped trading belongs in `data.delisted`"


@dataclass(frozen=True, eq=False)
class LiveMarket:
    """`active` are the grants that the read was made for. `decided` has the weights that their code gave on it."""

    config: Config
    day: date
    served: LiveFeed
    active: Sequence[MandateGrant]
    layouts: Layouts
    decided: dict[tuple[object, ...], dict[str, float]] = field(default_factory=dict)
    _faults: dict[tuple[str, date], str | None] = field(default_factory=dict)
    _surfaces: dict[tuple[object, ...], Surface | None] = field(default_factory=dict)

    @property
    def feed(self) -> Feed:
        return self.served.feed

    def last_bar(self, symbol: str) -> date | None:
        rows = self.feed.bars.get(symbol)
        return rows["date"][-1] if rows is not None and len(rows) else None

    def is_delisted(self, symbol: str, day: date) -> bool:
        """Whether its bars ended before `day`, and a delisting is recorded for that time."""
        last = self.last_bar(symbol)
        if last is None or last >= day:
            return False
        recorded = self.feed.lists.renames.is_delisted(symbol, last - DELISTING_SLACK, last + DELISTING_SLACK)
        return recorded or symbol in self.config.data.delisted

    def price_fault(self, symbol: str, day: date) -> str | None:
        """Why its prices up to `day` cannot be believed, unless the owner vouches for them."""
        rows = self.feed.bars.get(symbol)
        if rows is None or symbol in self.config.data.trusted:
            return None
        if (symbol, day) not in self._faults:
            recent = rows_through(rows, day).tail(RECENT_BARS)
            misprint = "the newest close is a bad print" if screen(recent).bad_close[-1:].any() else None
            self._faults[symbol, day] = next(iter(price_faults(recent)), misprint)
        return self._faults[symbol, day]

    def surface(self, frozen: MandateGranted) -> Surface | None:
        """The candidate's surface through today, or None if none of its members has bars."""
        key = (frozen.universe, frozen.named_symbols, frozen.quarantined)
        if key in self._surfaces:
            return self._surfaces[key]
        if frozen.universe:  # A later bar can make a symbol a member today, so this one cannot be cut from a longer.
            surface = self.feed.frozen_surface(frozen, 1)
        else:
            present = [symbol for symbol in frozen.members if self.last_bar(symbol)]
            surface = self.layouts.surface(present, self.day) if present else None
        return self._surfaces.setdefault(key, surface)

    def gauges(self, account: Account, symbols: Collection[str]) -> Gauges:
        """The account's holdings and these symbols, in the book's dollars."""
        held, known = (holding.symbol for holding in account.book.holdings), {**self.served.scales, **account.scales}
        scales = {symbol: known[symbol] for symbol in {self.feed.benchmark, *held, *symbols} if self.last_bar(symbol)}
        return self.layouts.gauges(scales, account.seen, account.book.settled_on, self.day)

    def unfit(self, symbol: str, broker: BrokerName) -> str | None:
        """Why its bars cannot price an order today, if they cannot."""
        if (last := self.last_bar(symbol)) != self.day:
            return f"{f'its bars end on {last}' if last else 'it has no bars'}. {GET_NEWER_BARS}"
        if broker == "alpaca" and self.served.sources[symbol] == RESEARCH_ONLY_SOURCE:
            return (
                f"its newest bar is from {RESEARCH_ONLY_SOURCE}, which never prices an Alpaca order. "
                "Unless the date is pinned, `rdco daily` fetches Alpaca's own"
            )
        fault = self.price_fault(symbol, self.day)
        return fault and (
            f"in its recent bars, {fault}. Correct them with `rdco import FILE --symbol {symbol} --revise`, or if "
            "they are right, add it to `data.trusted`"
        )
