"""Holds each strategy's paper results to its bands, and its live signals to a backtest's."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from rdco_assets.core.errors import StrategyError
from rdco_assets.monitor.drift import Drift, measure_drift
from rdco_assets.monitor.kelly import calibrate_on_paper
from rdco_assets.monitor.signals import compare_signals
from rdco_assets.storage.trading_tables import ATTRIBUTION, DRIFT, FILLS
from rdco_assets.workflows.research.as_traded import factors_on
from rdco_assets.workflows.trading.accounts import Desk
from rdco_assets.workflows.trading.live import Live
from rdco_assets.workflows.trading.mandates import Appointment
from rdco_assets.workflows.trading.signals import backtest_weights, stored_signals


@dataclass(frozen=True, eq=False)
class Assessment:
    """`drift` has an entry for each of `days`. Only a deployed strategy can earn `kelly`."""

    appointment: Appointment
    days: list[date]
    drift: Drift
    kelly: float | None
    kelly_reason: str


def assess(live: Live, desk: Desk) -> list[Assessment]:
    """The desk's active strategies that have bands and at least one session on paper."""
    workspace, found = live.situation.workspace, []
    for one in live.active:
        surface = live.surface(one.frozen) if one.frozen and one.broker == desk.broker else None
        if not (surface and one.frozen and one.frozen.bands):
            continue
        own = "WHERE broker = ? AND mandate = ? AND date > ?", one.broker, one.mandate, one.since
        with workspace.warehouse.read() as tables:
            returns = dict(tables.tuples(f"SELECT date, signal_return FROM {ATTRIBUTION} {own[0]}", *own[1:]))
            [(fills,)] = tables.tuples(f"SELECT count(*) FROM {FILLS} {own[0]}", *own[1:])
        bars = np.flatnonzero(np.isin(surface.tape.dates, np.array(list(returns), dtype="datetime64[D]")))
        if not len(bars):
            continue
        days: list[date] = surface.tape.dates[bars].tolist()
        factors, paper = factors_on(surface, one.sleeve, bars), np.array([returns[day] for day in days])
        had_kelly = desk.book.mandate(one.mandate).kelly is not None
        earned = calibrate_on_paper(one.frozen.bands, paper, factors, fills, workspace.config.drift, had_kelly)
        kelly, reason = earned.kelly, earned.reason
        if one.origin != "deployed":
            kelly, reason = None, "Kelly needs a PASS and a deploy."
        found.append(Assessment(one, days, measure_drift(one.frozen.bands, paper, factors), kelly, reason))
    return found


def publish_drift(live: Live, desks: list[Desk]) -> None:
    """Rewrite the active strategies' rows of `drift`."""
    rows, mandates = [], []
    for found in (one for desk in desks for one in assess(live, desk)):
        one, drift = found.appointment, found.drift
        matches, tripped_at = (
            _signal_matches(live, one),
            len(found.days) if drift.tripped_at is None else drift.tripped_at,
        )
        figures = zip(found.days, drift.cumulative.tolist(), drift.expected.tolist(), drift.floor.tolist(), strict=True)
        for place, (day, *band) in enumerate(figures):
            rows.append((day, one.broker, one.mandate, *band, place >= tripped_at, matches.get(day)))
        mandates.append(one.mandate)
    if rows:
        with live.situation.workspace.warehouse.write() as tables:
            tables.delete(DRIFT, "mandate", mandates)
            tables.insert(DRIFT, pl.DataFrame(rows, DRIFT.schema, orient="row"))


def _signal_matches(live: Live, one: Appointment) -> dict[date, bool]:
    """A thesis has none to compare: its signal is its owner's record."""
    stored = {
        day: row for day, row in stored_signals(live.situation.workspace, one.mandate).items() if day >= one.since
    }
    surface = live.surface(one.frozen) if one.frozen else None
    if not (one.frozen and surface and stored) or one.sleeve == "conviction-core":
        return {}
    try:
        weights = backtest_weights(live, one.frozen, surface, one.since, live.day)
    except StrategyError:
        return {}
    dates = surface.tape.dates[-len(weights) :]
    differing = {found.day for found in compare_signals(stored, dates, surface.tape.symbols, weights)}
    return {day: day not in differing for day in stored}
