"""The symbols whose bars a workspace needs."""

from collections.abc import Sequence

from rdco_assets.data.universe import Lists
from rdco_assets.execution.broker import BrokerName
from rdco_assets.execution.mandates import MandateGrant, active_grants
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.workflows.state import load_accounts
from rdco_assets.workspace import Workspace


def required_symbols(workspace: Workspace, history: History) -> tuple[list[str], set[str]]:
    """All of them, in the order in which to fetch them, and those that a vendor may well lack.

    The second are the past members of an index, and what has stopped trading.
    """
    config, lists = workspace.config, read_lists(workspace.stores, history.holdout)
    indexes = {name: rows for name, rows in lists.memberships.items() if name in config.universes}
    present = {ticker for rows in indexes.values() for ticker in rows["tickers"][-1]}
    past = {lists.renames.newest(t) for name in indexes for t in lists.tickers(name) if t not in present} - present
    named, traded = [config.data.benchmark, *config.listed_symbols], traded_symbols(workspace, lists, history.grants)
    ordered = dict.fromkeys([*named, *sorted(traded), *sorted(present), *sorted(past)])
    return list(ordered), (past - set(named)) | set(config.data.delisted)


def traded_symbols(
    workspace: Workspace, lists: Lists, grants: Sequence[MandateGrant], broker: BrokerName | None = None
) -> set[str]:
    """What is held, and what an active strategy may buy, at one broker or at both. Invented symbols are left out."""
    accounts = [account for account in load_accounts(workspace).values() if broker in (None, account.broker)]
    symbols = {symbol for account in accounts for symbol in account.book.positions}
    for frozen in (grant.frozen for grant in active_grants(grants, broker) if grant.frozen and accounts):
        index = lists.memberships.get(frozen.universe or "")
        members = frozen.members if index is None else index["tickers"][-1]
        symbols |= set() if frozen.synthetic else {*members, *frozen.named_symbols}
    invented = {
        symbol for grant in grants if grant.frozen and grant.frozen.synthetic for symbol in grant.frozen.members
    }
    return symbols - invented - set(workspace.config.data.delisted)
