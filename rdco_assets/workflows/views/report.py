"""`rdco report`: judges the stored trials, and writes the page."""

from dataclasses import fields
from pathlib import Path

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.core.units import Mask
from rdco_assets.holdout.ledger.rows import QueryDebited
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.report.content import (
    BlockLine,
    CloseUp,
    ReportContent,
    SurfaceContent,
    ThesisContent,
    TrialCount,
    VerdictLine,
)
from rdco_assets.report.render import render
from rdco_assets.storage.files import write_whole
from rdco_assets.validation.diagnostics.comparison import compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import gather_evidence
from rdco_assets.validation.gates.funnel import ranked, strategy_outcomes
from rdco_assets.validation.gates.report import GateReport
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.measurement import ScoredTrial
from rdco_assets.workflows.research.as_traded import traded_record_on
from rdco_assets.workflows.research.asset_checks import plausible_results
from rdco_assets.workflows.research.judging import SweptTrials
from rdco_assets.workflows.research.theses.registry import registered
from rdco_assets.workflows.research.theses.validating import current_thesis, thesis_gates
from rdco_assets.workflows.state import WorkspaceState, load_accounts, locked_state
from rdco_assets.workflows.trading.results import book_page
from rdco_assets.workflows.views.caveats import gather_caveats
from rdco_assets.workflows.views.status import status
from rdco_assets.workspace import Config, Workspace


def write_report(workspace: Workspace, path: Path | None) -> Path:
    path = path or workspace.root / "report.html"
    with locked_state(workspace) as state:
        content = gather(state)
    write_whole(path, render(content).encode())
    return path.resolve()


def gather(state: WorkspaceState) -> ReportContent:
    workspace, holdout, book, found = state.workspace, state.holdout, state.book, status(state)
    books = [book_page(workspace, account, state.grants) for account in load_accounts(workspace).values()]
    swept = SweptTrials.of(state) if book.trials or not books else None
    surfaces = [_surface(swept, gates) for gates in swept.all_gates()] if swept else []
    theses = [
        ThesisContent(
            thesis_gates(workspace, holdout, book.n, prepared).report,
            traded_record_on(workspace.config, holdout, prepared.surface, frozen.candidate, frozen.strategy.source),
        )
        for frozen in registered(book, workspace.config.engine)
        if (prepared := current_thesis(workspace, holdout, book, frozen.strategy.code_id))
    ]
    if not (surfaces or theses or books):
        raise RefusedError("There are no trials on today's TRAIN and settings to report. Run `rdco run` first.")
    return ReportContent(
        workspace=workspace.root.name,
        benchmark=state.benchmark,
        as_of=found.as_of,
        train_start=next(iter(state.sessions), None),
        train_end=found.train_end,
        next_reseal=found.next_reseal,
        count=TrialCount(book.n, len(book.trials), len(state.history.of(QueryDebited)), book.declared),
        surfaces=surfaces,
        blocks=[BlockLine(*(getattr(block, key.name) for key in fields(BlockLine))) for block in found.blocks],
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
        verdict_rule=holdout.rule.text,
        caveats=gather_caveats(state, found.notes, surfaces) if holdout.train_end else [],
        ledger_head=state.history.head,
        books=books,
        theses=theses,
        implausible=plausible_results(state),
    )


def _surface(swept: SweptTrials, gates: SurfaceGates) -> SurfaceContent:
    """Judged now, so that every figure on the page is at the same N."""
    config, holdout, book = swept.workspace.config, swept.holdout, swept.book
    reports = {scored.trial.id: gates.judge(scored) for scored in gates.scored_trials}
    results = ranked(list(map(gates.result, reports.values())))
    closest = [reports[outcome.closest.trial_id].scored for outcome in strategy_outcomes(results)]
    featured = {r.trial_id: "It was submitted to the holdout." for r in results if r.candidate_id in holdout.queries}
    featured.setdefault(results[0].trial_id, "It is the best survivor." if results[0].passed else "It came closest.")
    for result in results:
        if reports[result.trial_id].scored.candidate.constituents:
            featured.setdefault(result.trial_id, "It is an ensemble.")
    close_ups = [(reports[key], why) for key, why in featured.items() if reports[key].scored in gates.varying]
    regimes = {cell.candidate.strategy: _regimes(gates, cell) for cell in closest if cell in gates.varying}
    return SurfaceContent(
        name=gates.surface,
        settings=config.surfaces[gates.surface],
        gates=gates.settings,
        results=results,
        candidates={scored.trial.id: scored.candidate for scored in gates.scored_trials},
        dsr={trial_id: report.dsr for trial_id, report in reports.items() if report.dsr},
        pbo=gates.pbo,
        confirmations=gates.confirmations,
        benchmarks=gates.benchmarks,
        coverage=gates.replays.surface.coverage,
        comparison_portfolio=swept.comparison_portfolio(gates),
        returns={scored.trial.id: scored.returns for scored in closest if len(scored.returns)},
        close_ups=[_close_up(config, holdout, book, gates, report, why) for report, why in close_ups],
        regimes={strategy: labels for strategy, labels in regimes.items() if labels},
    )


def _close_up(
    config: Config, holdout: HoldoutState, book: TrialBook, gates: SurfaceGates, report: GateReport, why: str
) -> CloseUp:
    scored, trial, strategy = report.scored, report.scored.trial, book.strategy_of(report.scored.trial)
    evidence, as_traded = gather_evidence(gates, scored, book.grids[trial.id]), None
    if report.stop is None or trial.candidate.id in holdout.queries:
        as_traded = traded_record_on(config, holdout, gates.replays.surface, trial.candidate, strategy.source)
    return CloseUp(why, strategy.economic_prior, report, evidence, compare_with_constituents(gates, scored), as_traded)


def _regimes(gates: SurfaceGates, scored: ScoredTrial) -> dict[str, Mask]:
    """Over the scored dates. A strategy whose labels cannot be had gets no chart; `rdco check` says why."""
    surface, candidate = gates.replays.surface, scored.candidate
    try:
        plugin = gates.replays.plugin_of(candidate.code_id)
        labels = plugin.regimes(candidate.params, surface.market)
    except StrategyError:
        return {}
    return {label: dates[surface.start :] for label, dates in labels.items()}
