"""The checks on data. Each returns what is wrong, in sentences; an empty list is a pass."""

from datetime import date

from rdco_assets.core.words import counted, listed, with_remedy
from rdco_assets.holdout.integrity.ledger_audit import RESTORE
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.storage import tables
from rdco_assets.workflows.data.fetching.record import last_failures
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

MAX_MISSING_SHARE = 0.05
_PUBLISH_AGAIN = "`rdco run` writes the table again from TRAIN."


def fetch_succeeded(workspace: Workspace) -> list[str]:
    """Every source gave what was wanted of it when it was last asked."""
    return [with_remedy(failure, "`rdco fetch` asks again.") for failure in last_failures(workspace)]


def wall(state: WorkspaceState) -> list[str]:
    """No table has a date after the TRAIN end or a sealed symbol, and no served date is in a block past the wall."""
    workspace, train_end, holdout = state.workspace, state.require_train_end(), state.holdout
    faults = []
    with workspace.warehouse.read() as reader:
        for table in (tables.BARS, tables.FEATURES, tables.CUSTOM_FEATURES):
            if late := reader.tuples(f"SELECT count(*) FROM {table} WHERE date > ?", train_end)[0][0]:
                faults.append(
                    f"`{table}` has {counted(late, 'row')} after the TRAIN end, {train_end}. {_PUBLISH_AGAIN}"
                )
        published = {symbol for (symbol,) in reader.tuples(f"SELECT DISTINCT symbol FROM {tables.BARS}")}
    for block in holdout.symbol_blocks.values():
        if block.state in ("SEALED", "ACCRUING") and (shown := sorted(published.intersection(block.symbols))):
            faults.append(f"`{tables.BARS}` has {listed(shown)}, which block {block.id} holds back. {_PUBLISH_AGAIN}")
    return faults + [
        f"Block {block.id} starts on {block.start}, but dates through {holdout.served_through} were served. " + RESTORE
        for block in holdout.blocks.values()
        if block.state in ("SEALED", "ACCRUING") and holdout.served_through and block.start <= holdout.served_through
    ]


def data_quality(workspace: Workspace) -> list[str]:
    """No symbol that a surface uses is quarantined for impossible prices, false jumps, stale bars or gaps."""
    rows = workspace.warehouse.query(f"SELECT symbol, fault FROM {tables.DATA_QUALITY} WHERE fault IS NOT NULL")
    return [f"{symbol} is quarantined: {fault}. {_revise_or_trust(symbol)}" for symbol, fault in rows]


def vendors_agree(workspace: Workspace) -> list[str]:
    """No download of a symbol that research uses has a return over one percentage point from the stored one."""
    used = {symbol for (symbol,) in workspace.warehouse.query(f"SELECT symbol FROM {tables.DATA_QUALITY}")}
    used -= set(workspace.config.data.trusted)
    if not (checks := [check for check in disputes(workspace.stores) if check.symbol in used]):
        return []
    train_end = WorkspaceState.read(workspace).holdout.train_end or date.min
    return [
        f"{check.symbol}: {check.source} and {check.against} are over a point apart on "
        + (
            f"{counted(len(days), 'return')} in TRAIN (first on {min(days)}). "
            if (days := [day for day in check.far_apart if day <= train_end])
            else f"{counted(len(check.far_apart), 'return')} past the wall, where no date is shown. "
        )
        + _revise_or_trust(check.symbol)
        for check in checks
    ]


def index_coverage(workspace: Workspace) -> list[str]:
    """Each point-in-time surface has prices for 95% of its index's members, in every scored year."""
    query = f"""
        SELECT surface, min(year), max(missing_share), arg_max(year, missing_share),
               (SELECT count(*) FROM {tables.MISSING_MEMBERS} m WHERE m.surface = c.surface)
        FROM {tables.COVERAGE} c WHERE missing_share > ? GROUP BY surface ORDER BY surface
    """
    return [
        f"On the surface {surface}, {counted(count, 'member')} lack prices: over {MAX_MISSING_SHARE:.0%} of the index "
        f"first in {first}, and at worst {share:.0%}, in {worst}. Survivorship remains. "
        '`rdco sql "FROM missing_members"` lists them. Add their bars with `rdco import FILE`, or give '
        f"`[surfaces.{surface}]` a later `start`; either makes every cell a new trial."
        for surface, first, share, worst, count in workspace.warehouse.query(query, MAX_MISSING_SHARE)
    ]


def _revise_or_trust(symbol: str) -> str:
    return (
        f"Replace its bars with `rdco import FILE --symbol {symbol} --revise`, or if they are right, add it to "
        "`data.trusted` in rdco.toml."
    )
