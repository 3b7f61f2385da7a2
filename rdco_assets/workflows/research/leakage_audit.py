"""The leakage audit, as an asset and as `rdco audit`. It runs inside TRAIN."""

import re
from dataclasses import dataclass
from pathlib import Path

from rdco_assets.core.errors import DataError
from rdco_assets.core.ids import content_id
from rdco_assets.core.words import suggestion
from rdco_assets.data.feed import Feed
from rdco_assets.data.symbols import normal_symbol
from rdco_assets.holdout.ledger.rows import AuditRevealed
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.tables import LEAKAGE_AUDIT
from rdco_assets.validation.leakage.audit import audit
from rdco_assets.validation.leakage.result import Audit
from rdco_assets.workflows.data.train import Train, read_feed
from rdco_assets.workflows.state import WorkspaceState, locked_state, principal
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class AuditRow:
    """A row of `leakage_audit`, where the columns are described."""

    symbol: str
    version: str
    leakage_inflation: float | None = None
    generalization_gap: float | None = None
    best_of_k_luck: float | None = None
    training_accuracy: float | None = None
    validation_accuracy: float | None = None
    alert: str | None = None
    fault: str | None = None


@dataclass(frozen=True)
class Audited:
    """`reveals` counts the times that this symbol's last segment has been revealed, this one included."""

    audit: Audit
    page: Path
    reveals: int


def audit_symbol(workspace: Workspace, typed: str, *, reveal: bool) -> Audited:
    """Audit any imported symbol, and write its page. A reveal is in the ledger before it is shown."""
    from rdco_assets.report.leakage import render_audit  # Plotly is slow to import, and a run draws no page.

    with locked_state(workspace) as state:
        symbol, train_end, config = normal_symbol(typed), state.require_train_end(), workspace.config
        known = [series.symbol for series in manifest(workspace.stores).values() if series.kind == "bars"]
        if symbol not in known:
            raise DataError(f"No bars of {symbol} are imported.{suggestion(symbol, known) or ' Import them first.'}")
        feed = read_feed(workspace, state.holdout, train_end, [symbol])
        if not feed.history_bars([symbol]):
            raise DataError(f"{symbol} has no bars in TRAIN, which ends on {train_end}, so it cannot be audited.")
        found = audit(feed.surface([symbol], 1).market, symbol, config.audit, reveal=reveal)
        state.serve(feed)
        if reveal:
            start, end = found.dates[found.split.test.start].item(), found.dates[-1].item()
            state.record(AuditRevealed(symbol=symbol, start=start, end=end, principal=principal()))
    page = workspace.root / f"audit-{re.sub(r'[^A-Z0-9.-]', '_', symbol)}.html"
    write_whole(page, render_audit(found, config.audit).encode())
    return Audited(found, page, sum(row.symbol == symbol for row in state.history.of(AuditRevealed)))


def publish(state: WorkspaceState, train: Train) -> None:
    """Write `leakage_audit` for the benchmark and each one-symbol surface. It never reveals."""
    state.serve(train.feed)
    alone = [surface.tape.symbols[0] for surface in train.surfaces.values() if len(surface.tape.symbols) == 1]
    with state.workspace.warehouse.read() as tables:
        done = {row.version: row for row in tables.rows(LEAKAGE_AUDIT, AuditRow)}
    rows = [_row(state.workspace, train.feed, symbol, done) for symbol in dict.fromkeys([state.benchmark, *alone])]
    with state.workspace.warehouse.write() as tables:
        tables.replace(LEAKAGE_AUDIT, rows)


def _row(workspace: Workspace, feed: Feed, symbol: str, done: dict[str, AuditRow]) -> AuditRow:
    surface, settings = feed.surface([symbol], 1), workspace.config.audit
    version = content_id(surface.version, settings.model_dump())
    if version in done:
        return done[version]
    try:
        found = audit(surface.market, symbol, settings, reveal=False)
    except DataError as error:
        return AuditRow(symbol, version, fault=str(error))
    return AuditRow(
        symbol,
        version,
        found.leakage_inflation,
        found.generalization_gap,
        found.best_of_k_luck,
        found.training_accuracy,
        found.validation_accuracy,
        " ".join(found.alerts) or None,
    )
