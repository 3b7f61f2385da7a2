"""`rdco adopt`: shares that the owner already has come under a sleeve or a thesis."""

import math
from collections.abc import Sequence
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.simulator import Simulator
from rdco_assets.holdout.decisions import Adopted
from rdco_assets.holdout.landing import manifest
from rdco_assets.sizing import changes
from rdco_assets.sizing.book import BookSleeve, Lot, Mandate
from rdco_assets.workflows import thesis
from rdco_assets.workflows.situation import Situation, principal
from rdco_assets.workflows.trading.appointments import appointments
from rdco_assets.workflows.trading.brokers import connected, synced
from rdco_assets.workflows.trading.desk import Change, commit
from rdco_assets.workflows.trading.opening import open_account
from rdco_assets.workflows.trading.settling import reconcile_desk
from rdco_assets.workspace import Workspace


def adopt(
    workspace: Workspace,
    typed_symbol: str,
    lots: Sequence[Lot],
    sleeve: BookSleeve,
    thesis_name: str | None = None,
    broker: BrokerName | None = None,
) -> Adopted:
    """On the simulator the shares are transferred in. At Alpaca they must be all of the symbol that is not rdco's."""
    symbol, broker = normal_symbol(typed_symbol), broker or workspace.config.trading.broker
    if sleeve != "conviction-core" and (thesis_name or symbol in workspace.config.sweep.core_symbols):
        reason = "A thesis" if thesis_name else f"{symbol} is in `sweep.core_symbols`, and it"
        raise RefusedError(f"{reason} belongs in the conviction core, where no price sells. Leave out --sleeve.")
    with workspace.lock():
        situation = Situation.of(workspace)
        if symbol not in manifest(workspace.stores) or manifest(workspace.stores)[symbol].kind != "bars":
            raise RefusedError(f"{symbol} has no bars. Run `rdco fetch --symbol {symbol}`, or import them.")
        found = thesis.find(situation, thesis_name) if thesis_name else None
        if found and symbol not in found.thesis.symbols:
            raise RefusedError(f"{found.thesis.name} is not about {symbol}. Add it to the thesis's `symbols`.")
        live, change = open_account(situation, broker, f"adopted {symbol}", [symbol])
        if live.last_bar(symbol) is None:
            raise RefusedError(f"{symbol} has no bars by the pipeline date, {live.day}.")
        if late := [lot.bought_on for lot in lots if lot.bought_on > max(live.day, _today(situation))]:
            raise RefusedError(f"A lot is dated {late[0]}, which has not come yet. Correct its date.")

        code_id = found.strategy.code_id if found else None
        active = [one for one in appointments(situation.history) if one.broker == broker and not one.retired_on]
        name = next((one.mandate for one in active if code_id and one.code_id == code_id), None)
        name = name or (found.thesis.name if found else symbol)
        desk, book = change.desk, change.desk.book
        if any(lot in holding.lots for holding in book.holdings if holding.symbol == symbol for lot in lots):
            raise RefusedError(f"The book already has that lot of {symbol}. Give only lots that it lacks.")
        if all(one.mandate != name for one in active) or book.mandate(name).sleeve != sleeve:
            book = changes.appoint(book, Mandate(id=name, sleeve=sleeve, origin="adopted"))
        scales = {symbol: live.served.scales[symbol]} | desk.scales
        price = live.feed.bars[symbol]["close"][-1] * scales[symbol]
        change.desk = desk.but(book=changes.adopt(book, name, symbol, lots, price), scales=scales)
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
        change.events += [*(thesis.unrecorded(situation, found) if found else ()), row]
        commit(workspace, change)
        return row


def _today(situation: Situation) -> date:
    return situation.holdout.pin or date.today()


def _bring_in(workspace: Workspace, day: date, change: Change, symbol: str, quantity: float) -> None:
    with connected(workspace, change.desk) as broker:
        if isinstance(broker, Simulator):
            broker.transfer(symbol, quantity)
        reconcile_desk(day, change, broker)
        change.desk = synced(change.desk, broker)
    for found in (one for one in change.desk.breaks if one.symbol == symbol):
        spare = max(round(found.found - (found.expected - quantity), 6), 0)
        raise RefusedError(
            f"The paper account has {spare:g} shares of {symbol} that are not rdco's, "
            f"and the lots add up to {quantity:g}. Give lots for all of them, or for shares held elsewhere, add "
            "--broker simulator."
        )
