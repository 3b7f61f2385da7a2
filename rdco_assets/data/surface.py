"""Builds a surface's market and tape. TRAIN, the holdout and synthetic checks all come through here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.ids import array_id, content_id
from rdco_assets.core.market import Inputs, Market
from rdco_assets.core.tape import Tape
from rdco_assets.core.units import Dates, Floats
from rdco_assets.data.coverage import Coverage
from rdco_assets.data.settings import Start
from rdco_assets.data.tradable import marks, screen

# A strategy sees the last close through a gap this long, so that one missing bar does not blank its indicators.
CARRY_BARS = 5


@dataclass(frozen=True, eq=False)
class Surface:
    """The same bars as strategies see them and as the engine trades them. Bars from `start` on are scored.

    `stored_ids` are hashes of both tapes as their bars are stored. `screening` is a hash of what the screen for
    untradable bars made of them, or None if it changed nothing. It is kept out of `version`, and so out of trial ids.
    `counted_as` has the members that format 1's quarantine left, if they differ and trials were counted on them.
    """

    market: Market
    tape: Tape
    index_tape: Tape
    start: int
    stored_ids: tuple[str, str]
    screening: str | None
    cycle_starts: tuple[date, ...] = ()
    coverage: Coverage | None = None
    counted_as: "Surface | None" = None

    @property
    def scored_dates(self) -> Dates:
        return self.tape.dates[self.start :]

    @cached_property
    def version(self) -> str:
        """A hash of all the data that a trial's result could depend on, except optional features."""
        others = array_id(self.tape.cash_rate, self.market.inputs.volume, self.market.inputs.members)
        return content_id(self.stored_ids, others, self.tape.symbols, self.start, sorted(map(str, self.cycle_starts)))

    @property
    def screened_version(self) -> str:
        """The key of what is simulated on these tapes."""
        return content_id(self.version, self.screening) if self.screening else self.version

    def data_version(self, features: Collection[str]) -> str:
        """A hash of `version` and of those of these features that the surface has."""
        if self.counted_as:
            return self.counted_as.data_version(features)
        served = self.market.inputs.features
        return content_id(self.version, {name: array_id(served[name]) for name in features if name in served})

    def equal_weight_returns(self) -> Floats:
        """The mean total return of the members, rebalanced at every close without cost. Cash where there are none."""
        returns = self.market.returns.where(self.market.members.shift(1, fill_value=False))
        return returns.mean(axis=1).fillna(self.market.cash_rate).to_numpy()

    @property
    def first_bars(self) -> dict[str, int]:
        """The row of each symbol's first close. One with no close is left out."""
        priced = np.isfinite(self.tape.close)
        columns = zip(self.tape.symbols, priced.T, strict=True)
        return {symbol: int(column.argmax()) for symbol, column in columns if column.any()}

    def starting(self, start: Start, warmup: int) -> "Surface":
        """Apply a surface's `start` setting. It can put the first scored bar off, but never shorten the warm-up."""
        if start is None:
            return self
        if start == "all-listed":
            return replace(self, start=max(self.first_bars.values(), default=0) + warmup)
        return replace(self, start=max(self.start, self.scored_from(start).start))

    def scored_from(self, day: date) -> "Surface":
        return replace(self, start=max(1, int(np.searchsorted(self.tape.dates, np.datetime64(day)))))


def build_surface(
    members: Mapping[str, pl.DataFrame],
    index: pl.DataFrame,
    features: pl.DataFrame,
    warmup: int,
    custom: Mapping[str, pl.DataFrame],
    membership: NDArray[np.bool_] | None = None,
) -> Surface:
    """Lay the members' rows on the dates of `features`, from the first bar of any member on.

    At least one member must have a row within those dates. Scoring starts after `warmup` bars. A `membership` is
    those dates by the sorted symbols.
    """
    first = min(rows.item(0, "date") for rows in members.values() if len(rows))
    features = features.filter(pl.col("date") >= first)
    dates = features["date"].to_numpy()
    cash_rate = features["cash_rate"].to_numpy()
    symbols = tuple(sorted(members))
    laid = _lay_out(symbols, [members[symbol] for symbol in symbols], dates, cash_rate)
    laid_index = _lay_out(("index",), [index], dates, cash_rate)
    tape, index_tape = laid.tape, laid_index.tape
    if membership is not None:
        tape = replace(tape, members=np.ascontiguousarray(membership[-len(dates) :]))

    scale = _total_return_scale(tape)
    close = pd.DataFrame(tape.close * scale).ffill(limit=CARRY_BARS).to_numpy()
    opening, high, low = (np.where(np.isnan(p), close, p * scale) for p in (tape.open, tape.high, tape.low))
    served = {"vix": features["vix"].to_numpy()} | {
        name: features.select("date").join_asof(rows, on="date")["close"].to_numpy() for name, rows in custom.items()
    }
    inputs = Inputs(
        open=opening,
        high=high,
        low=low,
        close=close,
        volume=laid.volume / scale,
        members=(np.isfinite(close) & (True if tape.members is None else tape.members)).astype(np.float64),
        benchmark=(index_tape.close * _total_return_scale(index_tape))[:, 0],
        cash_rate=cash_rate,
        features={name: values for name, values in served.items() if np.isfinite(values).any()},
    )
    market = Market(pd.DatetimeIndex(dates, name="date"), pd.Index(symbols, name="symbol"), inputs)
    screening = content_id(laid.findings, laid_index.findings) if laid.findings or laid_index.findings else None
    return Surface(market, tape, index_tape, warmup, (laid.stored_id, laid_index.stored_id), screening)


@dataclass(frozen=True, eq=False)
class _Laid:
    """`findings` are the screen's: for each kind that it found, the flat positions on the tape."""

    tape: Tape
    volume: Floats
    stored_id: str
    findings: dict[str, list[int]]


def _lay_out(symbols: tuple[str, ...], series: list[pl.DataFrame], dates: Dates, cash_rate: Floats) -> _Laid:
    """Builds the screened tape. A row off `dates` or with no positive close is dropped; its dividend is kept."""
    shape = (len(dates), len(symbols))
    panels = {name: np.full(shape, np.nan, order="F") for name in ("open", "high", "low", "close", "volume")}
    dividend, marked = np.zeros(shape), np.full(shape, np.nan, order="F")
    found = {name: np.zeros(shape, np.bool_) for name in ("untradable", "bad_open", "bad_close", "bad_high", "bad_low")}
    for column, rows in enumerate(series):
        days = rows["date"].to_numpy()
        places = np.searchsorted(dates[:-1], days)
        kept = (dates[places] == days) & (rows["close"].to_numpy() > 0)
        bars = places[kept]
        for name, panel in panels.items():
            panel[bars, column] = rows[name].to_numpy()[kept]
        screened = screen(rows)
        marked[bars, column] = marks(rows, screened)[kept]
        for name, mask in found.items():
            mask[places[kept & getattr(screened, name)], column] = True
        amounts, paid_on = rows["dividend"].to_numpy(), np.cumsum(kept) - kept
        paid = (amounts != 0) & (paid_on > 0) & (paid_on < len(bars))
        np.add.at(dividend[:, column], bars[paid_on[paid]], amounts[paid])

    panels = {name: np.ascontiguousarray(panel) for name, panel in panels.items()}
    close = panels["close"]
    opening, high, low = (np.where(panels[name] > 0, panels[name], np.nan) for name in ("open", "high", "low"))
    high = np.fmax(high, np.maximum(opening, close)) + 0 * opening
    low = np.fmin(low, np.minimum(opening, close)) + 0 * opening
    stored_id = array_id(dates, opening, high, low, close, dividend)

    np.maximum(opening, close, out=high, where=found["bad_high"])
    np.minimum(opening, close, out=low, where=found["bad_low"])
    np.copyto(close, marked, where=found["bad_close"])
    unknown = found["bad_open"] | found["bad_close"]
    opening[unknown] = high[unknown] = low[unknown] = np.nan
    tradable = ~found["untradable"] if found["untradable"].any() else None
    tape = Tape(dates, symbols, opening, high, low, close, dividend, cash_rate, tradable=tradable)
    findings = {name: np.flatnonzero(mask).tolist() for name, mask in found.items() if mask.any()}
    return _Laid(tape, panels["volume"], stored_id, findings)


def _total_return_scale(tape: Tape) -> Floats:
    """The factors that turn split-adjusted prices into total-return prices whose first close is 1."""
    reinvested = np.cumprod(1 + np.nan_to_num(tape.dividend / tape.close), axis=0)
    first_close = tape.close[np.isfinite(tape.close).argmax(axis=0), np.arange(len(tape.symbols))]
    scale: Floats = reinvested / first_close
    return scale
