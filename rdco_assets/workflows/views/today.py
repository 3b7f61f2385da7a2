"""`rdco today` and the dry run: the accounts as a daily run would leave them. Only the look is recorded."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from rdco_assets.core.errors import RdcoError, StrategyError
from rdco_assets.data.series import VIX
from rdco_assets.execution.account import Account
from rdco_assets.execution.decisions import Halted
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.execution.netting import Fill
from rdco_assets.execution.orders import OrderReport
from rdco_assets.execution.replanning import needs_plan, replace_orders
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.monitor.paper_band import PaperBand
from rdco_assets.monitor.performance import BenchmarkReturns, Performance
from rdco_assets.report.book_content import Action
from rdco_assets.strategy.past_wall import SealedCell
from rdco_assets.strategy.thesis import Standing
from rdco_assets.workflows.research.strategy_files import load_listed
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import WorkspaceState, load_accounts, locked_state, principal
from rdco_assets.workflows.trading.drift import PaperResults, assess
from rdco_assets.workflows.trading.lateness import sessions_behind
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.opening import open_live
from rdco_assets.workflows.trading.planning import draft
from rdco_assets.workflows.trading.results import recent_fills, stored_bands, stored_fills, stored_profits
from rdco_assets.workflows.trading.settling import settle_account
from rdco_assets.workflows.trading.signals import SignalRunner
from rdco_assets.workflows.views.actions import actions_for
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
    performance: Performance
    benchmark: BenchmarkReturns
    bands: dict[str, PaperBand]

    kelly_reasons: dict[str, str]
    """Why each deployed strategy has earned Kelly sizing, or has not."""

    halts: list[Halted]
    """The kill switch's, if the next daily run will fire it."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """`behind` counts the finished sessions that the benchmark lacks; `late` has other series' last dates."""

    day: date
    anchor_day: date
    benchmark: str
    actions: list[Action]
    pinned: bool
    behind: int
    late: dict[str, date]
    regimes: list[Regime]
    accounts: list[AccountOutlook]
    theses: dict[str, Standing]


def look_ahead(workspace: Workspace, purpose: str) -> Outlook:
    with locked_state(workspace) as state:
        state.record(amend=False)  # What has been seen cannot be unseen, so the date cannot be pinned before it.
        book, holdout, stored = state.book, state.holdout, load_accounts(workspace)
        live = open_live(state, stored.values(), principal(), purpose)
        runner = SignalRunner(live, book, holdout)
        sections = [_account(state, runner, account) for account in stored.values()]
        halts = [halt for section in sections for halt in section.halts]
        return Outlook(
            day=live.day,
            anchor_day=registry.present(holdout),
            benchmark=state.benchmark,
            actions=actions_for(state, stored, [section.account for section in sections], halts),
            pinned=holdout.pin is not None,
            behind=sessions_behind(live.day),
            late=_late(live, stored.values()),
            regimes=_regimes(workspace, live, book),
            accounts=sections,
            theses={
                grant.mandate: registry.standing(book, holdout, grant.code_id)
                for grant in live.active
                if grant.code_id and grant.sleeve == "conviction-core"
            },
        )


def _account(state: WorkspaceState, runner: SignalRunner, stored: Account) -> AccountOutlook:
    workspace, live, signals = state.workspace, runner.live, runner.today(stored.broker, stored.book)
    settled = settle_account(live, stored, may_cancel=False)
    account, halts, paper = settled.account, [], PaperResults.read(workspace, stored.broker)
    if needs_plan(account, signals, live.day):
        planned = draft(paper, live, account, signals, state.authorized(stored.broker))
        cancelled: dict[str, OrderReport] = {
            ticket.order.client_id: replace(ticket.report, state="done") for ticket in account.tickets if ticket.report
        }
        replace_orders(account, planned, cancelled.get)
        account, halts = planned.account, [event for event in planned.events if isinstance(event, Halted)]
    ids = [{ticket.order.client_id for ticket in version.tickets} for version in (account, stored)]
    grants = [grant for grant in state.grants if grant.broker == account.broker]
    profits = [*stored_profits(workspace, account.broker), *settled.profits]
    fills = [*stored_fills(workspace, account.broker), *settled.fills]
    return AccountOutlook(
        account=account,
        is_draft=account.book.planned_on != stored.book.planned_on or ids[0] != ids[1],
        mandates=grants,
        fills=[*recent_fills(workspace, account), *settled.fills],
        performance=Performance.of(profits, fills, account.book),
        benchmark=BenchmarkReturns.over(profits, _benchmark_returns(live)),
        bands=stored_bands(workspace, grants),
        kelly_reasons={
            found.grant.mandate: found.kelly_reason
            for found in assess(paper, live, account)
            if found.grant.origin == "deployed"
        },
        halts=halts,
    )


def _benchmark_returns(live: LiveMarket) -> dict[date, float]:
    """With dividends. Only their products over an account's own sessions leave this module."""
    returns = live.feed.surface([live.feed.benchmark], 1).market.returns.iloc[:, 0].dropna()
    return dict(zip(returns.index.to_numpy("datetime64[D]").tolist(), returns.tolist(), strict=True))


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
