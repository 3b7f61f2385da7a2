"""`rdco today` and the dry run: the accounts as a daily run would leave them. Only the look is recorded."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from rdco_assets.core.errors import RdcoError, StrategyError
from rdco_assets.data.series import VIX
from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.replanning import needs_plan, replace_orders
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.monitor.attribution import Attribution, roll_up
from rdco_assets.sizing.capital import capitals
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.thesis import Standing
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import load_accounts, locked_state, principal
from rdco_assets.workflows.trading.daily import sessions_behind
from rdco_assets.workflows.trading.drift import Assessment, assess
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.opening import open_live
from rdco_assets.workflows.trading.planning import draft
from rdco_assets.workflows.trading.results import recent_fills, stored_profits
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.signals import SignalRunner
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

    account: Account
    is_draft: bool
    mandates: list[MandateGrant]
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
    with locked_state(workspace) as state:
        state.record(amend=False)  # What has been seen cannot be unseen, so the date cannot be pinned before it.
        book, holdout, accounts = state.book, state.holdout, load_accounts(workspace).values()
        live = open_live(state, accounts, principal(), purpose)
        runner = SignalRunner(live, book, holdout)
        return Outlook(
            day=live.day,
            anchor_day=registry.present(holdout),
            pinned=holdout.pin is not None,
            behind=sessions_behind(live.day),
            late=_late(live, accounts),
            regimes=_regimes(workspace, live, book),
            accounts=[_account(workspace, runner, own, state.grants, state.authorized(own.broker)) for own in accounts],
            theses={
                grant.mandate: registry.standing(book, holdout, grant.code_id)
                for grant in live.active
                if grant.code_id and grant.sleeve == "conviction-core"
            },
        )


def _account(
    workspace: Workspace,
    runner: SignalRunner,
    stored: Account,
    grants: Sequence[MandateGrant],
    allowed: Collection[str],
) -> AccountOutlook:
    live, signals = runner.live, runner.today(stored.broker, stored.book)
    settled = settle_account(live, stored, may_cancel=False)
    account = settled.account
    if needs_plan(account, signals, live.day):
        planned = draft(workspace, live, account, signals, allowed)
        cancelled: dict[str, OrderReport] = {
            ticket.order.client_id: replace(ticket.report, state="done") for ticket in account.tickets if ticket.report
        }
        replace_orders(account, planned, cancelled.get)
        account = planned.account
    ids = [{ticket.order.client_id for ticket in version.tickets} for version in (account, stored)]
    return AccountOutlook(
        account=account,
        is_draft=account.book.planned_on != stored.book.planned_on or ids[0] != ids[1],
        mandates=[grant for grant in grants if grant.broker == account.broker],
        fills=[*recent_fills(workspace, account), *settled.fills],
        profits=roll_up([*stored_profits(workspace, account.broker), *settled.profits], capitals(account.book)),
        assessments=assess(workspace, live, account),
    )


def _late(live: LiveMarket, accounts: Iterable[Account]) -> dict[str, date]:
    watched = sorted({VIX, *(holding.symbol for account in accounts for holding in account.book.holdings)})
    return {symbol: last for symbol in watched if (last := live.served.last_dates.get(symbol)) and last < live.day}


def _regimes(workspace: Workspace, live: LiveMarket, book: TrialBook) -> list[Regime]:
    """From the active overlays, or with none, from the default cell of each overlay that a surface lists."""
    regimes = []
    frozen = [(grant.frozen, grant.origin) for grant in live.active if grant.frozen and grant.sleeve == "overlay"]
    cells = [
        (cell.strategy, book.strategies[cell.code_id].source, cell.params, origin == "deployed")
        for row, origin in frozen
        for cell in row.candidate.cells
    ]
    if not cells:
        with suppress(RdcoError):
            plugins = load_listed(workspace).plugins.values()
            cells = [
                (plugin.name, plugin.source, {}, False) for plugin in plugins if plugin.metadata.sleeve == "overlay"
            ]
    market = live.feed.surface([live.feed.benchmark], 1).market
    for name, source, params, is_deployed in cells:
        try:
            labels = SealedCell(source, params, workspace.config.sweep).regimes(market)
        except StrategyError:
            continue
        for label, within in labels.items():
            if within[-1]:
                regimes.append(Regime(name, label, int(np.append(within[::-1], False).argmin()), is_deployed))
    return regimes
