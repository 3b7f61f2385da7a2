"""`rdco today` and the dry run: the accounts as a daily run would leave them. Only the look is recorded."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from rdco_assets.core.errors import RdcoError, StrategyError
from rdco_assets.data.calendar import sessions
from rdco_assets.data.series import VIX
from rdco_assets.data.vendors.timing import Clock, finished_session
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.orders import OrderReport
from rdco_assets.holdout.feeds.silence import silenced
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.strategy.evaluate import regime_labels
from rdco_assets.strategy.loader import load
from rdco_assets.strategy.thesis import Standing
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import Situation, principal
from rdco_assets.workflows.trading.accounts import Desk, load_desks
from rdco_assets.workflows.trading.drift import Assessment, assess
from rdco_assets.workflows.trading.live import Live
from rdco_assets.workflows.trading.mandates import Appointment, appointments
from rdco_assets.workflows.trading.planning import draft, needs_plan, replace_orders
from rdco_assets.workflows.trading.results import recent_fills, stored_profits
from rdco_assets.workflows.trading.settling import settle_desk
from rdco_assets.workflows.trading.signals import todays_signals
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class Regime:
    """What an overlay calls the benchmark's state. It scales nothing unless it `is_deployed`."""

    strategy: str
    label: str
    sessions: int
    is_deployed: bool


@dataclass(frozen=True, eq=False)
class AccountOutlook:
    """`is_draft` if the plan is not recorded yet. `fills` are those since the last run on an earlier session."""

    desk: Desk
    is_draft: bool
    mandates: list[Appointment]
    fills: list[Fill]
    profits: list[Attribution]
    assessments: list[Assessment]


@dataclass(frozen=True, eq=False)
class Outlook:
    """`behind` counts the finished sessions that the benchmark lacks; `late` has other series' last dates."""

    day: date
    anchor_day: date
    pinned: bool
    behind: int
    late: dict[str, date]
    regimes: list[Regime]
    accounts: list[AccountOutlook]
    theses: dict[str, Standing]


def look_ahead(workspace: Workspace, purpose: str) -> Outlook:
    with workspace.lock():
        # What has been seen cannot be unseen, so the date is recorded and cannot then be pinned before it.
        situation, desks = replace(Situation.of(workspace), amendment=None).record(), load_desks(workspace)
        live = Live.open(situation, desks.values(), principal(), purpose)
        day = registry.present(situation)
        return Outlook(
            day=live.day,
            anchor_day=day,
            pinned=situation.holdout.pin is not None,
            behind=sessions_behind(live.day),
            late=_late(live, desks.values()),
            regimes=_regimes(live),
            accounts=[_account(live, desk) for desk in desks.values()],
            theses={
                one.mandate: registry.standing(situation, one.code_id, day)
                for one in live.active
                if one.code_id and one.sleeve == "conviction-core"
            },
        )


def sessions_behind(day: date) -> int:
    return len(sessions(day + timedelta(days=1), finished_session(Clock().now(), timedelta())))


def _account(live: Live, stored: Desk) -> AccountOutlook:
    workspace, signals = live.situation.workspace, todays_signals(live, stored.broker)
    settled = settle_desk(live, stored, may_cancel=False)
    desk = settled.desk
    if needs_plan(live, desk, signals):
        planned = draft(live, desk, signals)
        cancelled: dict[str, OrderReport] = {
            ticket.order.client_id: replace(ticket.report, state="done") for ticket in desk.tickets if ticket.report
        }
        replace_orders(desk, planned, cancelled.get)
        desk = planned.desk
    ids = [{ticket.order.client_id for ticket in one.tickets} for one in (desk, stored)]
    return AccountOutlook(
        desk=desk,
        is_draft=desk.book.planned_on != stored.book.planned_on or ids[0] != ids[1],
        mandates=[one for one in appointments(live.situation.history) if one.broker == desk.broker],
        fills=[*recent_fills(workspace, desk), *settled.fills],
        profits=roll_up([*stored_profits(workspace, desk.broker), *settled.profits]),
        assessments=assess(live, desk),
    )


def _late(live: Live, desks: Iterable[Desk]) -> dict[str, date]:
    watched = sorted({VIX, *(holding.symbol for desk in desks for holding in desk.book.holdings)})
    return {symbol: last for symbol in watched if (last := live.served.last_dates.get(symbol)) and last < live.day}


def _regimes(live: Live) -> list[Regime]:
    """From the active overlays, or with none, from the default cell of each overlay that a surface lists."""
    situation, regimes = live.situation, []
    frozen = [(one.frozen, one.origin) for one in live.active if one.frozen and one.sleeve == "overlay"]
    cells = [
        (load(situation.book.strategies[cell.code_id].source), cell.params, origin == "deployed")
        for one, origin in frozen
        for cell in one.candidate.cells
    ]
    if not cells:
        with suppress(RdcoError):
            plugins = load_listed(situation.workspace).plugins.values()
            cells = [(plugin, {}, False) for plugin in plugins if plugin.strategy.metadata.sleeve == "overlay"]
    market = live.feed.surface([situation.benchmark], 1).market
    for plugin, params, is_deployed in cells:
        try:
            with silenced():
                labels = regime_labels(plugin.cell(params), market.with_features(plugin.features))
        except StrategyError:
            continue
        for label, within in labels.items():
            if within[-1]:
                regimes.append(Regime(plugin.name, label, int(np.append(within[::-1], False).argmin()), is_deployed))
    return regimes
