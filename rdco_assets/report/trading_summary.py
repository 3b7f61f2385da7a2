"""Reduces a backtest's holdings and trades to what a tear sheet shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.core.words import counted
from rdco_assets.engine.holdings import Holdings
from rdco_assets.validation.diagnostics.performance import period_sums

MOST_DRAWN = 9
MOST_LISTED = 20
TRIPS_LISTED = 5
BARS_AVERAGED = 5


@dataclass(frozen=True)
class HoldingLine:
    """`contribution` is its profit as a share of equity, summed over the days and taken a year."""

    symbol: str
    mean_weight: float
    largest_weight: float
    days_held: float
    contribution: float
    last_weight: float


@dataclass(frozen=True)
class RoundTrip:
    """`gain` is its profit over the dollars bought. It has no `exit` while it is open."""

    symbol: str
    entry: date
    exit: date | None
    bars: int
    gain: float


@dataclass(frozen=True)
class TripFigures:
    """Of the closed round trips. `profit_factor` is the winners' gains, summed, over the losers'."""

    count: int
    won: float
    mean_win: float | None
    mean_loss: float | None
    profit_factor: float | None
    median_bars: float


@dataclass(frozen=True, eq=False)
class TradingSummary:
    """`weights` are means over five bars, to each of `dates`. Turnover and costs are shares of equity, by year."""

    dates: Dates
    weights: Mapping[str, Floats]
    symbols_held: int
    holdings: Sequence[HoldingLine]
    turnover: Mapping[date, float]
    costs: Mapping[date, float]
    cost_drag: float
    trip_figures: TripFigures | None
    open_trips: int
    trips: Mapping[str, Sequence[RoundTrip]]

    @classmethod
    def of(cls, account: Holdings) -> "TradingSummary":
        dates, weights, symbols = account.dates, account.weights, account.tape.symbols
        means, years = weights.mean(axis=0), len(dates) / BARS_PER_YEAR
        held = [column for column in np.argsort(-means, kind="stable").tolist() if means[column] > 0]
        drawn = {symbols[column]: weights[:, column] for column in held[:MOST_DRAWN]}
        if others := held[MOST_DRAWN:]:
            drawn[counted(len(others), "other")] = weights[:, others].sum(axis=1)
        starts = np.arange(0, len(dates), BARS_AVERAGED)
        lengths = np.diff(starts, append=len(dates))
        contributions, trips = account.contributions.sum(axis=0) / years, account.round_trips()
        closed = trips.drop_nulls("exit")
        return cls(
            dates=dates[starts + lengths - 1],
            weights={name: np.add.reduceat(own, starts) / lengths for name, own in drawn.items()},
            symbols_held=len(held),
            holdings=[
                HoldingLine(symbols[column], own.mean(), own.max(), (own > 0).mean(), contributions[column], own[-1])
                for column in held[:MOST_LISTED]
                for own in [weights[:, column]]
            ],
            turnover=period_sums(account.turnover, dates, "Y"),
            costs=period_sums(account.costs, dates, "Y"),
            cost_drag=float(account.costs.sum()) / years,
            trip_figures=_trip_figures(closed) if len(closed) else None,
            open_trips=len(trips) - len(closed),
            trips={
                title: [RoundTrip(*row) for row in rows.select("symbol", "entry", "exit", "bars", "return").rows()]
                for title, rows in _listed(trips).items()
            },
        )


def _listed(trips: pl.DataFrame) -> dict[str, pl.DataFrame]:
    if len(trips) <= 3 * TRIPS_LISTED:
        return {"All": trips} if len(trips) else {}
    by_gain = trips.sort("return")
    lists = {"Best": by_gain.reverse(), "Worst": by_gain, "Last": trips.reverse()}
    return {title: rows.head(TRIPS_LISTED) for title, rows in lists.items()}


def _trip_figures(closed: pl.DataFrame) -> TripFigures:
    gains = closed["return"].to_numpy()
    wins, losses = gains[gains > 0], gains[gains <= 0]
    return TripFigures(
        count=len(gains),
        won=len(wins) / len(gains),
        mean_win=float(wins.mean()) if len(wins) else None,
        mean_loss=float(losses.mean()) if len(losses) else None,
        profit_factor=float(wins.sum() / -losses.sum()) if losses.sum() < 0 else None,
        median_bars=float(np.median(closed["bars"].to_numpy())),
    )
