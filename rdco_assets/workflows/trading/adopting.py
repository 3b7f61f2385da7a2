"""`rdco adopt`: shares that the owner already has come under a sleeve or a thesis."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.simulator import Simulator
from rdco_assets.holdout.ledger.decisions import Adopted
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import BookSleeve, Lot, Mandate
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.state import WorkspaceState, principal
from rdco_assets.workflows.trading.accounts import Account, AccountChange, commit
from rdco_assets.workflows.trading.brokers import connected, synced
from rdco_assets.workflows.trading.live import LiveMarket
from rdco_assets.workflows.trading.mandates import active_grants
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_account
from rdco_assets.workspace import Workspace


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
    with workspace.lock():
        state = WorkspaceState.of(workspace)
        landed = manifest(workspace.stores).get(symbol)
        if {symbol, f"^{symbol}"} & {VIX, BILL_RATE} or (landed and landed.kind != "bars"):
            raise RefusedError(f"{symbol} is a series for strategies to read, and has no shares. Name a stock or fund.")
        if landed is None:
            raise RefusedError(f"{symbol} has no bars. Run `rdco fetch --symbol {symbol}`, or import them.")
        found = registry.find(state, thesis_name) if thesis_name else None
        if found and symbol not in found.thesis.symbols:
            raise RefusedError(f"{found.thesis.name} is not about {symbol}. Add it to the thesis's `symbols`.")
        live, change = open_account(state, broker, f"adopted {symbol}", [symbol])
        if live.last_bar(symbol) is None:
            raise RefusedError(f"{symbol} has no bars by the pipeline date, {live.day}.")
        if late := [lot.bought_on for lot in lots if lot.bought_on > max(live.day, state.holdout.pin or date.today())]:
            raise RefusedError(f"A lot is dated {late[0]}, which has not come yet. Correct its date.")

        code_id = found.strategy.code_id if found else None
        active = active_grants(state.history, broker)
        name = next((grant.mandate for grant in active if code_id and grant.code_id == code_id), None)
        name = name or (found.thesis.name if found else symbol)
        account, book = change.account, change.account.book
        for holding in book.holdings:
            if holding.symbol == symbol and any(lot in holding.lots for lot in lots):
                raise RefusedError(
                    f"The mandate {holding.mandate} already has that lot of {symbol}. Give only lots that the book "
                    f"lacks, or to move it, first run `rdco retire {holding.mandate} --keep-shares`."
                )
        if any(grant.mandate == name and grant.code_id != code_id for grant in active):
            raise RefusedError(
                f"The mandate {name} follows an earlier version of the thesis. Run `rdco retire {name} --keep-shares`, "
                "then adopt all of the lots."
            )
        if all(grant.mandate != name for grant in active) or book.mandate(name).sleeve != sleeve:
            book = changes.add_mandate(book, Mandate(id=name, sleeve=sleeve, origin="adopted"))
        scales = {symbol: live.served.scales[symbol]} | account.scales
        price = live.feed.bars[symbol]["close"][-1] * scales[symbol]
        change.account = account.but(book=changes.adopt(book, name, symbol, lots, price), scales=scales)
        _bring_in(workspace, live.day, change, symbol, math.fsum(lot.quantity for lot in lots))
        row = Adopted(
            broker=broker,
            on=live.day,
            principal=principal(),
            mandate=name,
            sleeve=sleeve,
            symbol=symbol,
            lots=tuple(lots),
            thesis=code_id,
        )
        change.events += [*(registry.unrecorded(state, found) if found else ()), row]
        commit(workspace, change)
        return Adoption(row, list(_warnings(live, change.account, row)))


def _warnings(live: LiveMarket, account: Account, row: Adopted) -> Iterator[str]:
    if row.thesis:
        state = WorkspaceState.of(live.state.workspace)
        if broke_on := registry.standing(state, row.thesis, registry.present(state)).exited_on:
            yield f"The thesis has been out since {broke_on}, so the next `rdco daily` sells these shares."
    if account.book.halted and row.sleeve == "satellite":
        yield "The account is halted, so the next `rdco daily` sells these shares unless you `rdco resume` first."
    if (last := live.last_bar(row.symbol)) != live.day:
        yield f"The bars of {row.symbol} end on {last}, so its profit is counted from that close."


def _bring_in(workspace: Workspace, day: date, change: AccountChange, symbol: str, quantity: float) -> None:
    with connected(workspace, change.account) as broker:
        if isinstance(broker, Simulator):
            broker.transfer(symbol, quantity)
        reconcile_account(day, change, broker)
        change.account = synced(change.account, broker)
    for found in (mismatch for mismatch in change.account.breaks if mismatch.symbol == symbol):
        spare = max(round(found.found - (found.expected - quantity), 6), 0)
        raise RefusedError(
            f"The paper account has {spare:g} shares of {symbol} that are not rdco's, "
            f"and the lots add up to {quantity:g}. Give lots for all of them, or for shares held elsewhere, add "
            "--broker simulator."
        )
