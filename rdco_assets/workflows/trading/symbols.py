"""The symbols that trading needs fresh bars of."""

from rdco_assets.execution.broker import BrokerName
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.state import Situation
from rdco_assets.workflows.trading.accounts import load_desks
from rdco_assets.workflows.trading.mandates import appointments
from rdco_assets.workspace import Workspace


def traded_symbols(workspace: Workspace, broker: BrokerName | None = None) -> set[str]:
    """What is held, and what an active strategy may buy, at one broker or at both. Invented symbols are left out."""
    desks = [desk for desk in load_desks(workspace).values() if broker in (None, desk.broker)]
    if not desks:
        return set()
    situation, invented = Situation.of(workspace), set[str]()
    symbols = {symbol for desk in desks for symbol in desk.book.positions}
    for one in appointments(situation.history):
        if one.frozen and one.frozen.synthetic:
            invented |= set(one.frozen.members)
        elif one.frozen and not one.retired_on and broker in (None, one.broker):
            index = read_lists(workspace.stores, situation.holdout).memberships.get(one.frozen.universe or "")
            symbols |= set(one.frozen.members if index is None else index["tickers"][-1])
    return symbols - invented - set(workspace.config.data.delisted)
