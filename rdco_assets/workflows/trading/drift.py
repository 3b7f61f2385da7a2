"""Holds each strategy's paper results to its bands, and its live signals to a backtest's."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from rdco_assets.core.errors import StrategyError
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.monitor.drift import Drift, measure_drift
from rdco_assets.monitor.kelly import calibrate_on_paper
from rdco_assets.monitor.signals import compare_signals
from rdco_assets.monitor.train_record import factors_on
from rdco_assets.storage.trading_tables import ATTRIBUTION, DRIFT, FILLS
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.signals import SignalRunner, stored_signals
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Assessment:
    """`drift` has an entry for each of `days`. Only a deployed strategy can earn `kelly`."""

    grant: MandateGrant
    days: list[date]
    drift: Drift
    kelly: float | None
    kelly_reason: str


@dataclass(eq=False)
class PaperResults:
    """One account's signal returns by mandate and session, and the mandate and session of each of its fills."""

    returns: defaultdict[str, dict[date, float]]
    fills: list[tuple[str, date]]

    @classmethod
    def read(cls, workspace: Workspace, broker: BrokerName) -> "PaperResults":
        with workspace.warehouse.read() as tables:
            rows = tables.tuples(f"SELECT mandate, date, signal_return FROM {ATTRIBUTION} WHERE broker = ?", broker)
            found = cls(defaultdict(dict), tables.tuples(f"SELECT mandate, date FROM {FILLS} WHERE broker = ?", broker))
        for mandate, day, signal_return in rows:
            found.returns[mandate][day] = signal_return
        return found

    def add(self, change: AccountChange) -> None:
        for profit in change.profits:
            self.returns[profit.mandate][profit.day] = profit.signal_return
        self.fills += [(fill.mandate, fill.day) for fill in change.fills]


def assess(results: PaperResults, live: LiveMarket, account: Account) -> list[Assessment]:
    """The account's active strategies that have bands and at least one session on paper."""
    assessments = []
    for grant in active_grants(live.active, account.broker):
        if not (grant.frozen and (bands := grant.frozen.bands) and (surface := live.surface(grant.frozen))):
            continue
        returns = {day: figure for day, figure in results.returns[grant.mandate].items() if day > grant.since}
        fills = sum(mandate == grant.mandate and day > grant.since for mandate, day in results.fills)
        bars = np.flatnonzero(np.isin(surface.tape.dates, np.array(list(returns), dtype="datetime64[D]")))
        if not len(bars):
            continue
        days: list[date] = surface.tape.dates[bars].tolist()
        factors, paper = factors_on(surface, grant.sleeve, bars), np.array([returns[day] for day in days])
        had_kelly = account.book.mandate(grant.mandate).kelly is not None
        earned = calibrate_on_paper(bands, paper, factors, fills, live.config.drift, had_kelly)
        kelly = (
            (earned.kelly, earned.reason) if grant.origin == "deployed" else (None, "Kelly needs a PASS and a deploy.")
        )
        assessments.append(Assessment(grant, days, measure_drift(bands, paper, factors), *kelly))
    return assessments


def earned_kelly(results: PaperResults, live: LiveMarket, account: Account) -> list[Assessment]:
    """Those of `assess` that are deployed, or that must give up a Kelly size."""
    had_kelly = {mandate.id for mandate in account.book.mandates if mandate.kelly is not None}
    concerned = [grant for grant in live.active if grant.origin == "deployed" or grant.mandate in had_kelly]
    return assess(results, replace(live, active=concerned), account)


def publish_drift(workspace: Workspace, runner: SignalRunner, accounts: list[Account]) -> None:
    """Rewrite the active strategies' rows of `drift`."""
    rows, assessments = [], list[Assessment]()
    for account in accounts:
        assessments += assess(PaperResults.read(workspace, account.broker), runner.live, account)
    for found in assessments:
        grant, drift = found.grant, found.drift
        matches = _signal_matches(runner, grant, stored_signals(workspace, grant.mandate))
        tripped_at = len(found.days) if drift.tripped_at is None else drift.tripped_at
        figures = zip(found.days, drift.cumulative.tolist(), drift.expected.tolist(), drift.floor.tolist(), strict=True)
        for place, (day, *band) in enumerate(figures):
            rows.append((day, grant.broker, grant.mandate, *band, place >= tripped_at, matches.get(day)))
    if rows:
        with workspace.warehouse.write() as tables:
            tables.delete(DRIFT, "mandate", [found.grant.mandate for found in assessments])
            tables.insert(DRIFT, DRIFT.frame(rows))


def _signal_matches(
    runner: SignalRunner, grant: MandateGrant, signals: Mapping[date, dict[str, float]]
) -> dict[date, bool]:
    """A thesis has none to compare: its signal is its owner's record."""
    stored = {day: row for day, row in signals.items() if day >= grant.since}
    surface = runner.live.surface(grant.frozen) if grant.frozen else None
    if not (grant.frozen and surface and stored) or grant.sleeve == "conviction-core":
        return {}
    try:
        weights = runner.backtest_weights(grant.frozen, surface, grant.since, runner.live.day)
    except StrategyError:
        return {}
    dates = surface.tape.dates[-len(weights) :]
    differing = {found.day for found in compare_signals(stored, dates, surface.tape.symbols, weights)}
    return {day: day not in differing for day in stored}
