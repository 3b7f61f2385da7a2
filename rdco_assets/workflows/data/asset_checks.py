"""The checks on data. Each returns what is wrong, in sentences; an empty list is a pass."""

from rdco_assets.core.words import counted
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.storage import tables
from rdco_assets.workflows.data.fetching.record import last_failures
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

MAX_MISSING_SHARE = 0.05


def fetch_succeeded(workspace: Workspace) -> list[str]:
    """Every source gave what was wanted of it when it was last asked."""
    return last_failures(workspace)


def wall(state: WorkspaceState) -> list[str]:
    """No table has a date after the TRAIN end or a sealed symbol, and no served date is in a block past the wall."""
    workspace, train_end, holdout = state.workspace, state.require_train_end(), state.holdout
    faults = []
    with workspace.warehouse.read() as reader:
        for table in (tables.BARS, tables.FEATURES, tables.CUSTOM_FEATURES):
            if late := reader.tuples(f"SELECT count(*) FROM {table} WHERE date > ?", train_end)[0][0]:
                faults.append(f"`{table}` has {late} rows after the TRAIN end, {train_end}.")
        published = {symbol for (symbol,) in reader.tuples(f"SELECT DISTINCT symbol FROM {tables.BARS}")}
    for block in holdout.symbol_blocks.values():
        if block.state in ("SEALED", "ACCRUING") and not published.isdisjoint(block.symbols):
            faults.append(f"`{tables.BARS}` has symbols of block {block.id}.")
    return faults + [
        f"Block {block.id} starts on {block.start}, but dates through {holdout.served_through} were served."
        for block in holdout.blocks.values()
        if block.state in ("SEALED", "ACCRUING") and holdout.served_through and block.start <= holdout.served_through
    ]


def data_quality(workspace: Workspace) -> list[str]:
    """No symbol that a surface uses is quarantined for impossible prices, false jumps, stale bars or gaps."""
    rows = workspace.warehouse.query(f"SELECT symbol, fault FROM {tables.DATA_QUALITY} WHERE fault IS NOT NULL")
    return [f"{symbol} is quarantined: {fault}." for symbol, fault in rows]


def vendors_agree(workspace: Workspace) -> list[str]:
    """No download of a symbol that research uses has a return over one percentage point from the stored one."""
    used = {symbol for (symbol,) in workspace.warehouse.query(f"SELECT symbol FROM {tables.DATA_QUALITY}")}
    return [
        f"{check.symbol}: {check.source} and {check.against} are over a point apart on {len(check.far_apart):,} of "
        f"{counted(len(check.compared), 'return')}."
        for check in disputes(workspace.stores)
        if check.symbol in used and check.symbol not in workspace.config.data.trusted
    ]


def index_coverage(workspace: Workspace) -> list[str]:
    """Each point-in-time surface has prices for 95% of its index's members, in every scored year."""
    query = f"""
        SELECT surface, max(missing_share), arg_max(year, missing_share),
               (SELECT count(*) FROM {tables.MISSING_MEMBERS} m WHERE m.surface = c.surface)
        FROM {tables.COVERAGE} c GROUP BY surface HAVING max(missing_share) > ? ORDER BY surface
    """
    return [
        f"On the surface {surface}, {counted(count, 'member')} lack prices: {share:.0%} of the index in {year}. "
        'Survivorship remains. `rdco sql "FROM missing_members"` lists them.'
        for surface, share, year, count in workspace.warehouse.query(query, MAX_MISSING_SHARE)
    ]
