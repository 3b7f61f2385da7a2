"""The symbols whose bars a workspace needs."""

from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.trading.symbols import traded_symbols
from rdco_assets.workspace import Workspace


def required_symbols(workspace: Workspace) -> list[str]:
    """The benchmark, the surfaces' symbols, what is traded, the indexes' members, and last the past members."""
    config = workspace.config
    present, past = _members(workspace)
    traded = sorted(traded_symbols(workspace))
    return list(
        dict.fromkeys([config.data.benchmark, *config.listed_symbols, *traded, *sorted(present), *sorted(past)])
    )


def past_members(workspace: Workspace) -> set[str]:
    """The wanted symbols that have left their index or stopped trading, which a vendor may well lack."""
    config = workspace.config
    named = {config.data.benchmark, *config.listed_symbols}
    return (_members(workspace)[1] - named) | set(config.data.delisted)


def _members(workspace: Workspace) -> tuple[set[str], set[str]]:
    """Today's members of the surfaces' indexes, and the others that there have been, under their newest tickers."""
    lists = read_lists(workspace.stores, HoldoutState.of(workspace.stores.history()))
    indexes = {name: rows for name, rows in lists.memberships.items() if name in workspace.config.universes}
    present = {ticker for rows in indexes.values() for ticker in rows["tickers"][-1]}
    past = {lists.renames.newest(ticker) for name in indexes for ticker in lists.tickers(name) if ticker not in present}
    return present, past - present
