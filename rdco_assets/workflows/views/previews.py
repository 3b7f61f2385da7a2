"""What an asset shows beside its first rows. It reads TRAIN's results and the book, and nothing from the vault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice

import numpy as np

from rdco_assets.report import thumbnails
from rdco_assets.storage.returns import stored_returns
from rdco_assets.storage.table import Table
from rdco_assets.storage.tables import BENCHMARK_RETURNS, DSR_GATE, GATE_RESULTS, LEAKAGE_AUDIT, SURVIVORS
from rdco_assets.storage.trading_tables import ATTRIBUTION, DRIFT
from rdco_assets.storage.warehouse import Reader
from rdco_assets.validation.gates.dsr import DsrResult
from rdco_assets.validation.gates.funnel import by_surface, funnel, strategy_outcomes
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.views.sql import Rows
from rdco_assets.workspace import Workspace

MOST_ATTACHMENTS = 8

Titled = Callable[[str], str]


@dataclass(frozen=True)
class Attachment:
    """A PNG, or a table."""

    title: str
    content: bytes | Rows


def attachments(workspace: Workspace, table: Table) -> list[Attachment]:
    def titled(surface: str) -> str:
        settings = workspace.config.surfaces.get(surface)
        return f"{surface} (synthetic)" if settings and settings.synthetic else surface

    if table.name not in _MAKERS:
        return []
    with workspace.warehouse.read() as tables:
        return list(islice(_MAKERS[table.name](tables, titled), MOST_ATTACHMENTS))


def _luck(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    judged = {row.trial_id: row for row in tables.rows(DSR_GATE, DsrResult, "dsr IS NOT NULL")}
    for surface, results in by_surface(tables.rows(GATE_RESULTS, GateResult)).items():
        if rows := [judged[result.trial_id] for result in results if result.trial_id in judged]:
            best, title = max(rows, key=lambda row: row.dsr or 0), f"IR against luck on {titled(surface)}"
            marks = {f"Luck's best of {best.n:,}": best.luck_ir or 0, "Needed to pass": best.needed_ir or 0}
            yield Attachment(title, thumbnails.histogram(title, [row.ir or 0 for row in rows], marks))


def _funnels(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    for surface, results in by_surface(tables.rows(GATE_RESULTS, GateResult)).items():
        title = f"The funnel on {titled(surface)}"
        yield Attachment(title, thumbnails.bars(title, {step.title: step.left for step in funnel(results)}))
        outcomes = [(outcome.strategy, outcome.summary) for outcome in strategy_outcomes(results)]
        yield Attachment(f"By strategy on {titled(surface)}", Rows(["strategy", "what happened"], outcomes))


def _equity(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    for surface, (best, *_) in by_surface(tables.rows(GATE_RESULTS, GateResult, "passed")).items():
        holds = tables.frame(f"FROM {BENCHMARK_RETURNS} WHERE surface = ? ORDER BY date", surface)
        returns = {
            best.label: stored_returns(tables, [best.trial_id])[best.trial_id],
            "Buy and hold: the surface": holds["surface_hold"].to_numpy(),
            "Buy and hold: the index": holds["index_hold"].to_numpy(),
        }
        curves = {name: (holds["date"].to_list(), np.cumprod(1 + own).tolist()) for name, own in returns.items()}
        title = f"The best survivor on {titled(surface)}"
        yield Attachment(title, thumbnails.lines(f"{title}: growth of 1", curves, log=True))


def _flattery(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    names = {
        "leakage_inflation": "Leakage inflation",
        "generalization_gap": "Generalization gap",
        "best_of_k_luck": "Best-of-K luck",
    }
    for row in tables.frame(f"FROM {LEAKAGE_AUDIT} WHERE fault IS NULL").iter_rows(named=True):
        title = f"What flatters a model of {row['symbol']}"
        points = {name: round(row[column], 1) for column, name in names.items() if row[column] is not None}
        yield Attachment(title, thumbnails.bars(f"{title}, in points of accuracy", points))


def _profit(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    query = f"SELECT broker, mandate, list(date ORDER BY date), list(pnl ORDER BY date) FROM {ATTRIBUTION} GROUP BY ALL"
    rows = sorted(tables.tuples(query))
    if curves := {f"{mandate} at {broker}": (days, list(accumulate(pnl))) for broker, mandate, days, pnl in rows}:
        yield Attachment("Profit to date", thumbnails.lines("Profit to date, in dollars", curves))


def _bands(tables: Reader, titled: Titled) -> Iterator[Attachment]:
    names = {"cumulative": "On paper", "floor": "The alarm's floor", "expected": "The backtest's edge"}
    for (mandate,), own in tables.frame(f"FROM {DRIFT} ORDER BY date").group_by("mandate", maintain_order=True):
        curves = {name: (own["date"].to_list(), own[column].to_list()) for column, name in names.items()}
        yield Attachment(f"Drift of {mandate}", thumbnails.lines(f"Residual return of {mandate}", curves))


_MAKERS = {
    DSR_GATE.name: _luck,
    GATE_RESULTS.name: _funnels,
    SURVIVORS.name: _equity,
    LEAKAGE_AUDIT.name: _flattery,
    ATTRIBUTION.name: _profit,
    DRIFT.name: _bands,
}
