"""`rdco report`: gathers the last run's results, and writes the page."""

from collections.abc import Sequence
from pathlib import Path

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.events import QueryDebited
from rdco_assets.holdout.landing import manifest
from rdco_assets.report.content import BlockLine, ReportContent, SurfaceContent, TrialCount, VerdictLine
from rdco_assets.report.render import render
from rdco_assets.storage import tables
from rdco_assets.storage.files import write_whole
from rdco_assets.storage.warehouse import Reader
from rdco_assets.validation.dsr_gate import DsrResult
from rdco_assets.validation.pbo_gate import PboResult
from rdco_assets.validation.results import GateResult, by_surface, fates
from rdco_assets.workflows import health
from rdco_assets.workflows.situation import Situation
from rdco_assets.workflows.status import Status, status
from rdco_assets.workflows.sweeping import stored_returns
from rdco_assets.workspace import Workspace

# A rate is carried forward, which is harmless over holidays and not over months.
STALE_RATE_DAYS = 31


def write_report(workspace: Workspace, path: Path | None) -> Path:
    path = path or workspace.root / "report.html"
    with workspace.lock():
        content = gather(workspace)
    write_whole(path, render(content).encode())
    return path.resolve()


def gather(workspace: Workspace) -> ReportContent:
    situation, found = Situation.of(workspace), status(workspace)
    situation.require_train_end()
    book, current = situation.book, by_surface(found.results)
    if not current:
        raise RefusedError("There are no results on today's TRAIN to report. Run `rdco run` first.")
    with workspace.warehouse.read() as reader:
        surfaces = [_surface(workspace, reader, name, results) for name, results in current.items()]
    return ReportContent(
        workspace=workspace.root.name,
        benchmark=situation.benchmark,
        as_of=found.as_of,
        train_end=found.train_end,
        next_reseal=found.next_reseal,
        count=TrialCount(book.n, len(book.trials), len(list(situation.history.of(QueryDebited))), book.declared),
        surfaces=surfaces,
        blocks=[BlockLine(b.id, b.state, b.start, b.end, b.bars, b.budget, b.spent) for b in found.blocks],
        verdicts=[
            VerdictLine(
                query.submission.trial_id,
                query.submission.candidate.label,
                query.submission.surface,
                query.verdict,
                query.answer.block_id if query.answer else None,
                str(query.answer.interval) if query.answer else None,
            )
            for query in found.queries
        ],
        bar=situation.holdout.bar.text,
        caveats=_caveats(situation, found, surfaces),
        ledger_head=situation.history.head,
    )


def _surface(workspace: Workspace, reader: Reader, name: str, results: Sequence[GateResult]) -> SurfaceContent:
    own = {result.trial_id for result in results}
    holds = reader.frame(f"FROM {tables.BENCHMARK_RETURNS} WHERE surface = ? ORDER BY date", name)
    return SurfaceContent(
        name=name,
        settings=workspace.config.surfaces.get(name),
        results=results,
        dsr={row.trial_id: row for row in reader.rows(tables.DSR_GATE, DsrResult) if row.trial_id in own},
        pbo=reader.rows(tables.PBO_GATE, PboResult, "surface = ?", name),
        dates=holds["date"].to_numpy(),
        surface_hold=holds["surface_hold"].to_numpy(),
        index_hold=holds["index_hold"].to_numpy(),
        returns=stored_returns(reader, [fate.closest.trial_id for fate in fates(results)]),
    )


def _caveats(situation: Situation, found: Status, surfaces: Sequence[SurfaceContent]) -> list[str]:
    workspace = situation.workspace
    caveats = []
    if judged_at := {row.n for surface in surfaces for row in surface.dsr.values() if row.n < found.n}:
        caveats.append(f"The gates were last judged at N = {min(judged_at):,}. `rdco run` judges them at today's N.")
    for check in (health.strategy_contract, health.data_quality, health.exceptions_signed_off):
        caveats += check(workspace)
    caveats += found.notes
    caveats += [
        f"{surface.name} is a hand-picked list, chosen knowing which symbols lasted. That flatters its raw Sharpe "
        "ratios and its buy-and-hold; the IR takes out its equal-weight return for this reason."
        for surface in surfaces
        if surface.settings and len(surface.settings.symbols) > 1 and not surface.synthetic
    ]
    return [
        *caveats,
        *_data_caveats(situation),
        "Returns are after costs and before tax, for strategies and benchmarks alike. Tax would cost the "
        "strategies more.",
        "Strategies are long-only, and see prices and volumes but no fundamentals.",
    ]


def _data_caveats(situation: Situation) -> list[str]:
    workspace = situation.workspace
    with workspace.warehouse.read() as reader:
        opens = reader.tuples(f"SELECT symbol, count(open) FROM {tables.BARS} GROUP BY symbol ORDER BY symbol")
        [(unrated,)] = reader.tuples(f"SELECT count(*) FROM {tables.FEATURES} WHERE bill_rate IS NULL")
    landed, train_end = manifest(workspace.stores), situation.require_train_end()
    caveats = []
    if close_only := [symbol for symbol, count in opens if not count]:
        caveats.append(f"There are only closes for {listed(close_only)}, so their orders fill at the next close.")
    if unknown := [symbol for symbol, _ in opens if symbol in landed and landed[symbol].basis == "unknown"]:
        caveats.append(
            f"{listed(unknown)} came with no adjusted close or dividends, so their returns may lack dividends."
        )
    if unrated:
        rate = workspace.config.data.cash_rate_percent
        caveats.append(f"Cash earns a constant {rate:g}% a year on {counted(unrated, 'date')} with no bill rate.")
    for rates in (one for one in landed.values() if one.kind == "rates"):
        if (train_end - rates.last_date).days > STALE_RATE_DAYS:
            caveats.append(f"Bill rates end on {rates.last_date}, and the last one is used from then on.")
    return caveats
