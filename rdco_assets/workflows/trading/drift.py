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
from rdco_assets.workflows.trading.accounts import Account
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.mandates import MandateGrant
from rdco_assets.workflows.trading.signals import backtest_weights, stored_signals


@dataclass(frozen=True, eq=False)
class Assessment:
    """`drift` has an entry for each of `days`. Only a deployed strategy can earn `kelly`."""

    grant: MandateGrant
    days: list[date]
    drift: Drift
    kelly: float | None
    kelly_reason: str


def assess(live: LiveMarket, account: Account) -> list[Assessment]:
    """The account's active strategies that have bands and at least one session on paper."""
    workspace, found = live.state.workspace, []
    for grant in live.active:
        surface = live.surface(grant.frozen) if grant.frozen and grant.broker == account.broker else None
        if not (surface and grant.frozen and grant.frozen.bands):
            continue
        own = "WHERE broker = ? AND mandate = ? AND date > ?", grant.broker, grant.mandate, grant.since
        with workspace.warehouse.read() as tables:
            returns = dict(tables.tuples(f"SELECT date, signal_return FROM {ATTRIBUTION} {own[0]}", *own[1:]))
            [(fills,)] = tables.tuples(f"SELECT count(*) FROM {FILLS} {own[0]}", *own[1:])
        bars = np.flatnonzero(np.isin(surface.tape.dates, np.array(list(returns), dtype="datetime64[D]")))
        if not len(bars):
            continue
        days: list[date] = surface.tape.dates[bars].tolist()
        factors, paper = factors_on(surface, grant.sleeve, bars), np.array([returns[day] for day in days])
        had_kelly = account.book.mandate(grant.mandate).kelly is not None
        earned = calibrate_on_paper(grant.frozen.bands, paper, factors, fills, workspace.config.drift, had_kelly)
        kelly, reason = earned.kelly, earned.reason
        if grant.origin != "deployed":
            kelly, reason = None, "Kelly needs a PASS and a deploy."
        found.append(Assessment(grant, days, measure_drift(grant.frozen.bands, paper, factors), kelly, reason))
    return found


def publish_drift(live: LiveMarket, accounts: list[Account]) -> None:
    """Rewrite the active strategies' rows of `drift`."""
    rows, mandates = [], []
    for found in (assessment for account in accounts for assessment in assess(live, account)):
        grant, drift = found.grant, found.drift
        matches, tripped_at = (
            _signal_matches(live, grant),
            len(found.days) if drift.tripped_at is None else drift.tripped_at,
        )
        figures = zip(found.days, drift.cumulative.tolist(), drift.expected.tolist(), drift.floor.tolist(), strict=True)
        for place, (day, *band) in enumerate(figures):
            rows.append((day, grant.broker, grant.mandate, *band, place >= tripped_at, matches.get(day)))
        mandates.append(grant.mandate)
    if rows:
        with live.state.workspace.warehouse.write() as tables:
            tables.delete(DRIFT, "mandate", mandates)
            tables.insert(DRIFT, pl.DataFrame(rows, DRIFT.schema, orient="row"))


def _signal_matches(live: LiveMarket, grant: MandateGrant) -> dict[date, bool]:
    """A thesis has none to compare: its signal is its owner's record."""
    stored = {
        day: row for day, row in stored_signals(live.state.workspace, grant.mandate).items() if day >= grant.since
    }
    surface = live.surface(grant.frozen) if grant.frozen else None
    if not (grant.frozen and surface and stored) or grant.sleeve == "conviction-core":
        return {}
    try:
        weights = backtest_weights(live, grant.frozen, surface, grant.since, live.day)
    except StrategyError:
        return {}
    dates = surface.tape.dates[-len(weights) :]
    differing = {found.day for found in compare_signals(stored, dates, surface.tape.symbols, weights)}
    return {day: day not in differing for day in stored}
