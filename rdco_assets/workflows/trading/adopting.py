"""`rdco adopt`: shares that the owner already has come under a sleeve or a thesis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.data.tradable import marks, screen
from rdco_assets.execution.account import Account, AccountChange
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.decisions import Adopted
from rdco_assets.execution.mandates import active_grants, with_adoption
from rdco_assets.execution.split_lots import in_todays_shares
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.sizing.book import BookSleeve, Lot
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import principal, trading_state
from rdco_assets.workflows.trading.accounts import commit, connected
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_account
from rdco_assets.workspace import Config, Workspace


@dataclass(frozen=True)
class Adoption:
    row: Adopted
    warnings: list[str]


def adopt(
    workspace: Workspace,
    typed_symbol: str,
    lots: Sequence[Lot],
    sleeve: BookSleeve,
    thesis_name: str | None = None,
    broker: BrokerName | None = None,
) -> Adoption:
    """On the simulator the shares are transferred in. At Alpaca they must be all of the symbol that is not rdco's."""
    symbol, broker = normal_symbol(typed_symbol), broker or workspace.config.trading.broker
    if sleeve != "conviction-core" and (thesis_name or symbol in workspace.config.sweep.core_symbols):
        reason = "A thesis" if thesis_name else f"{symbol} is in `sweep.core_symbols`, and it"
        raise RefusedError(f"{reason} belongs in the conviction core, where no price sells. Leave out --sleeve.")
    with trading_state(workspace) as state:
        landed = manifest(workspace.stores).get(symbol)
        if {symbol, f"^{symbol}"} & {VIX, BILL_RATE} or (landed and landed.kind != "bars"):
            raise RefusedError(f"{symbol} is a series for strategies to read, and has no shares. Name a stock or fund.")
        if landed is None:
            raise RefusedError(f"{symbol} has no bars. Run `rdco fetch --symbol {symbol}`, or import them.")
        found = registry.find(workspace, state.book, thesis_name) if thesis_name else None
        if found and symbol not in found.thesis.symbols:
            raise RefusedError(f"{found.thesis.name} is not about {symbol}. Add it to the thesis's `symbols`.")
        live, change = open_account(state, broker, f"adopted {symbol}", [symbol])
        if live.last_bar(symbol) is None:
            raise RefusedError(f"{symbol} has no bars by the pipeline date, {live.day}.")
        if late := [lot for lot in lots if lot.bought_on > max(live.day, state.holdout.pin or date.today())]:
            raise RefusedError(f"A lot is dated {late[0].bought_on}, which has not come yet. Correct its date.")
        scales = {symbol: live.served.scales[symbol]} | change.account.scales
        bars, splits = live.feed.bars[symbol], live.served.splits[symbol]
        restated = [in_todays_shares(lot, bars, scales[symbol], splits) for lot in lots]
        code_id, active = found.strategy.code_id if found else None, active_grants(state.grants, broker)
        name = next((grant.mandate for grant in active if code_id and grant.code_id == code_id), None)
        row = Adopted(
            broker=broker,
            on=live.day,
            principal=principal(),
            mandate=name or (found.thesis.name if found else symbol),
            sleeve=sleeve,
            symbol=symbol,
            lots=tuple(lot for lot, _ in restated),
            thesis=code_id,
        )
        book = with_adoption(change.account.book, active, row, marks(bars, screen(bars))[-1] * scales[symbol])
        change.account = change.account.but(book=book, scales=scales)
        _bring_in(workspace.config, change, row)
        change.events += [*(registry.unrecorded(state.book, found) if found else ()), row]
        commit(state.ledger, change)
        out_since = registry.standing(state.book, state.holdout, code_id).exited_on if code_id else None
        notes = [note for _, note in restated if note]
        return Adoption(row, [*notes, *_warnings(live, change.account, row, out_since)])


def _warnings(live: LiveMarket, account: Account, row: Adopted, out_since: date | None) -> Iterator[str]:
    if out_since:
        yield f"The thesis has been out since {out_since}, so the next `rdco daily` sells these shares."
    if account.book.halted and row.sleeve == "satellite":
        yield "The account is halted, so the next `rdco daily` sells these shares unless you `rdco resume` first."
    if (last := live.last_bar(row.symbol)) != live.day:
        yield f"The bars of {row.symbol} end on {last}, so its profit is counted from that close."


def _bring_in(config: Config, change: AccountChange, row: Adopted) -> None:
    quantity = math.fsum(lot.quantity for lot in row.lots)
    with connected(config, change.account) as broker:
        broker.transfer(row.symbol, quantity)
        reconcile_account(row.on, change, broker)
    for mismatch in (mismatch for mismatch in change.account.breaks if mismatch.symbol == row.symbol):
        spare = max(round(mismatch.found - (mismatch.expected - quantity), 6), 0)
        raise RefusedError(
            f"The paper account has {spare:g} shares of {row.symbol} that are not rdco's, and the lots add up to "
            f"{quantity:g}. Give lots for all of them, or for shares held elsewhere, add --broker simulator."
        )
