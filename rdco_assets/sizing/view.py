"""The market as one session's close shows it."""

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rdco_assets.core.tape import Tape
from rdco_assets.core.units import BARS_PER_YEAR, Floats
from rdco_assets.sizing.settings import SizingSettings

# A Brownian path's mean range is twice its mean absolute move (Feller 1951).
RANGE_PER_MOVE = 2.0


class Quote(NamedTuple):
    """`price` is the latest close, however old. The day's bar is NaN as on a `Tape`, and so is any unknown figure."""

    price: float = math.nan
    atr: float = math.nan
    volatility: float = math.nan
    open: float = math.nan
    high: float = math.nan
    low: float = math.nan
    close: float = math.nan
    dividend: float = 0.0
    tradable: bool = True

    @property
    def measured(self) -> bool:
        """Whether there is enough history, with enough movement, to size a position on."""
        return self.atr > 0 and self.volatility > 0


class Gauges:
    """All that sizing measures on a tape, worked out once. Each row depends only on the bars up to it.

    The tape's prices must be tradable dollars on the days that are viewed. `benchmark` is exempt from the R caps.
    """

    def __init__(self, tape: Tape, settings: SizingSettings, benchmark: str | None = None) -> None:
        import pandas as pd  # Slow to import, and every command loads this module.

        self.tape = tape
        self.benchmark = benchmark
        self.days: list[date] = tape.dates.astype("datetime64[D]").tolist()
        self.columns = {symbol: column for column, symbol in enumerate(tape.symbols)}
        latest = pd.DataFrame(tape.close).ffill()
        previous = latest.shift(1).to_numpy()
        self.returns: Floats = (tape.close + tape.dividend) / previous - 1
        ranges = pd.DataFrame(_true_ranges(tape, previous))
        atr = ranges.rolling(settings.atr_bars, min_periods=settings.atr_bars // 2 + 1).mean()
        deviation = (
            pd.DataFrame(self.returns).rolling(settings.volatility_bars, settings.volatility_bars // 2 + 1).std()
        )
        volatility = deviation.to_numpy() * math.sqrt(BARS_PER_YEAR)
        tradable = () if tape.tradable is None else (tape.tradable,)
        bars = (tape.open, tape.high, tape.low, tape.close, tape.dividend, *tradable)
        self.panels: tuple[NDArray[Any], ...] = (latest.to_numpy(), atr.to_numpy(), volatility, *bars)

    def cut_to(self, tape: Tape) -> "Gauges":
        """The gauges of `tape`, which must be the first bars of its own."""
        cut, bars = copy(self), len(tape.dates)
        cut.tape, cut.days, cut.returns = tape, self.days[:bars], self.returns[:bars]
        cut.panels = tuple(panel[:bars] for panel in self.panels)
        return cut

    def view(
        self,
        bar: int,
        frozen: Mapping[str, str] | None = None,
        barred: Collection[str] = (),
        delisted: Collection[str] = (),
        cash_in_doubt: bool = False,
        buying_power: float | None = None,
    ) -> "View":
        """The view at the close of a row of the tape, which may be counted from the end."""
        bar = range(len(self.days))[bar]
        return View(self, bar, self.days[bar], frozen or {}, barred, delisted, cash_in_doubt, buying_power)


@dataclass(frozen=True, eq=False)
class View:
    gauges: Gauges
    bar: int
    day: date

    frozen: Mapping[str, str]
    """Symbols that are neither traded nor marked today, each with a phrase that says why."""

    barred: Collection[str]
    """Symbols that may be held and sold, but not bought."""

    delisted: Collection[str]
    """Symbols whose bars have ended for good."""

    cash_in_doubt: bool
    """Purchases keep their goals, and wait until the book and the broker agree on cash."""

    buying_power: float | None = None
    """The purchases that the broker accepts before any sale has filled. None if it funds them as they fill."""

    _quotes: dict[str, Quote] = field(default_factory=dict, init=False, repr=False)

    @property
    def cash_rate(self) -> float:
        return self.gauges.tape.cash_rate.item(self.bar)

    def quote(self, symbol: str) -> Quote:
        quote = self._quotes.get(symbol)
        if quote is None:
            column = self.gauges.columns.get(symbol)
            figures: list[Any] = (
                [] if column is None else [panel.item(self.bar, column) for panel in self.gauges.panels]
            )
            quote = self._quotes[symbol] = Quote(*figures)
        return quote

    def obstacle(self, symbol: str) -> str | None:
        """Why a symbol cannot be traded today, if it cannot."""
        if symbol in self.frozen:
            return self.frozen[symbol] or "it is frozen"
        if symbol in self.delisted:
            return "it is delisted"
        return "it has no bar today" if math.isnan(self.quote(symbol).close) else None

    def price(self, symbol: str, mark: float) -> float:
        """Today's close, or else the book's `mark`: after a split that the book has missed, the close is no loss."""
        close = self.quote(symbol).close
        return mark if math.isnan(close) or symbol in self.frozen else close

    def returns(self, symbols: Sequence[str], bars: int) -> Floats:
        """The latest total returns, as bars by symbols, with NaN where there is none."""
        rows = self.gauges.returns[max(0, self.bar + 1 - bars) : self.bar + 1]
        columns = [self.gauges.columns.get(symbol, -1) for symbol in symbols]
        return np.where(np.array(columns) < 0, np.nan, rows[:, columns]) if -1 in columns else rows[:, columns]


def _true_ranges(tape: Tape, previous: Floats) -> Floats:
    """Wilder's true range. It is estimated from the move where a bar shows no more than its close does."""
    true_range = np.maximum(tape.high, previous) - np.minimum(tape.low, previous)
    move = np.abs(tape.close - previous)
    drawn_from_closes = (tape.open == previous) & (tape.high - tape.low == move)
    return np.where(
        np.isnan(tape.open) | (tape.high == tape.low) | drawn_from_closes, RANGE_PER_MOVE * move, true_range
    )
