"""The conditions behind the asset checks. Each returns what is wrong, in sentences; an empty list is a pass."""

from datetime import date, timedelta

from rdco_assets.core.words import counted
from rdco_assets.holdout.integrity.access_audit import access_log_faults
from rdco_assets.holdout.integrity.ledger_audit import budget_faults
from rdco_assets.holdout.seal.reseal_calendar import due_reseal, next_reseal_date
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.storage import tables
from rdco_assets.validation.gates.stages import SUPERSEDED
from rdco_assets.workflows.admin.ledger_upkeep import verify
from rdco_assets.workflows.data.fetching import last_failures
from rdco_assets.workflows.research.strategy_files import listed_files, present_code_id
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Workspace

# How long after a reseal's day its bars may take to be imported before that is worth a warning.
GRACE = timedelta(days=7)
MAX_MISSING_SHARE = 0.05
# A search this wide has cells that even a real edge does not suit.
WIDE_SEARCH = 50


def ledger_integrity(workspace: Workspace) -> list[str]:
    """The ledger's chain matches its anchor, the key is right, and no vault file was altered."""
    return verify(workspace).faults


def fetch_succeeded(workspace: Workspace) -> list[str]:
    """Every source gave what was wanted of it when it was last asked."""
    return last_failures(workspace)


def wall(workspace: Workspace) -> list[str]:
    """No table has a date after the TRAIN end or a sealed symbol, and no served date is in a block past the wall."""
    state = WorkspaceState.of(workspace)
    train_end, holdout = state.require_train_end(), state.holdout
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
    with workspace.warehouse.read() as reader:
        rows = reader.tuples(f"SELECT symbol, fault FROM {tables.DATA_QUALITY} WHERE fault IS NOT NULL")
    return [f"{symbol} is quarantined: {fault}." for symbol, fault in rows]


def vendors_agree(workspace: Workspace) -> list[str]:
    """No download of a symbol that research uses has a return over one percentage point from the stored one."""
    with workspace.warehouse.read() as reader:
        used = {symbol for (symbol,) in reader.tuples(f"SELECT symbol FROM {tables.DATA_QUALITY}")}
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
    with workspace.warehouse.read() as reader:
        return [
            f"On the surface {surface}, {counted(count, 'member')} lack prices: {share:.0%} of the index in {year}. "
            'Survivorship remains. `rdco sql "FROM missing_members"` lists them.'
            for surface, share, year, count in reader.tuples(query, MAX_MISSING_SHARE)
        ]


def leakage(workspace: Workspace) -> list[str]:
    """Neither the leakage inflation nor the generalization gap is over its limit."""
    with workspace.warehouse.read() as reader:
        return [
            alert for (alert,) in reader.tuples(f"SELECT alert FROM {tables.LEAKAGE_AUDIT} WHERE alert IS NOT NULL")
        ]


def strategy_contract(workspace: Workspace) -> list[str]:
    """Every strategy file that a surface lists loads and may be registered."""
    with workspace.warehouse.read() as reader:
        rows = reader.tuples(f"SELECT subject, detail FROM {tables.PLAN_NOTES} WHERE is_fault")
    return [f"{subject} was left out. {detail}" for subject, detail in rows]


def lookahead(workspace: Workspace) -> list[str]:
    """No listed strategy's weights change when later data is cut off or altered."""
    return _sweep_faults(workspace, "lookahead")


def strategies_run(workspace: Workspace) -> list[str]:
    """No cell of a listed strategy raised, or gave weights that break the contract."""
    return _sweep_faults(workspace, "crashed")


def few_survivors(workspace: Workspace) -> list[str]:
    """Most trials fail, as they should: on real prices, no more than half of a wide search survives."""
    query = f"""
        SELECT surface, count(*) FILTER (passed) AS survivors, count(*) AS trials FROM {tables.GATE_RESULTS}
        WHERE stage IS DISTINCT FROM ? GROUP BY surface HAVING trials >= ? AND 2 * survivors > trials ORDER BY surface
    """
    invented = {name for name, surface in workspace.config.surfaces.items() if surface.synthetic}
    with workspace.warehouse.read() as reader:
        return [
            f"{survivors:,} of {trials:,} trials survive on {surface}, where most should fail. Before a query, look "
            "for stale or smoothed prices, costs that are too low, and a series that was not known on its dates."
            for surface, survivors, trials in reader.tuples(query, SUPERSEDED, WIDE_SEARCH)
            if surface not in invented
        ]


def access_log_complete(workspace: Workspace) -> list[str]:
    """The access log has no gap in its numbering, and has every seal, query and look that the ledger has."""
    history = workspace.stores.history()
    with workspace.warehouse.read() as reader:
        return access_log_faults(reader, history)


def budget(workspace: Workspace) -> list[str]:
    """No block has answered more queries than it was sealed with, and no candidate was charged twice."""
    return budget_faults(workspace.stores.history())


def reseal_calendar(workspace: Workspace) -> list[str]:
    """Every reseal whose day has come has been made."""
    state = WorkspaceState.of(workspace)
    holdout = state.holdout
    if due := due_reseal(holdout, state.sessions):
        return [f"The reseal of {due.on} is due. Run `rdco run`, or leave it to the sensor."]
    day = next_reseal_date(holdout, state.sessions)
    if day and holdout.pin is None and date.today() > day + GRACE:
        return [f"The reseal of {day} waits for data: {state.benchmark} ends on {state.as_of}. Import newer bars."]
    return []


def exceptions_signed_off(workspace: Workspace) -> list[str]:
    """Every human look at the holdout has been signed off."""
    return [
        f"Exception {row} is open: {look.owner}'s look at block {look.block_id}. Close it with `rdco holdout "
        f"sign-off {row}`."
        for row, look in WorkspaceState.of(workspace).holdout.open_exceptions.items()
    ]


def _sweep_faults(workspace: Workspace, status: str) -> list[str]:
    """One sentence for each listed file whose present code has such results on today's TRAIN."""
    state = WorkspaceState.of(workspace)
    query = f"""
        SELECT code_id, count(*), arg_min(fault, s.rowid)
        FROM {tables.SWEEP_RESULTS} s JOIN {tables.TRIALS} USING (trial_id)
        WHERE status = ? AND train_end = ? GROUP BY code_id
    """
    with workspace.warehouse.read() as reader:
        found = {key: (count, fault) for key, count, fault in reader.tuples(query, status, state.holdout.train_end)}
    return [
        f"{file} failed in {counted(found[key][0], 'trial')}. {found[key][1]}"
        for file, path in listed_files(workspace).items()
        if (key := present_code_id(path)) in found
    ]
