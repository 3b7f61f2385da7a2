"""`rdco report`: judges the stored trials, and writes the page."""

from pathlib import Path

from rdco_assets.core.errors import RefusedError, StrategyError
from rdco_assets.holdout.ledger.rows import QueryDebited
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
from rdco_assets.strategy.evaluate import regime_labels
from rdco_assets.validation.diagnostics.comparison import compare_with_constituents
from rdco_assets.validation.diagnostics.evidence import gather_evidence
from rdco_assets.validation.gates.results import GateResult, ranked, strategy_outcomes
from rdco_assets.validation.gates.surface import GateReport, SurfaceGates
from rdco_assets.validation.measure.benchmarks import Mask
from rdco_assets.validation.measure.scored_trial import ScoredTrial
from rdco_assets.workflows.data.train import current_trials, load_train
from rdco_assets.workflows.research.as_traded import traded_record_on
from rdco_assets.workflows.research.judging import surface_gates
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.research.theses.validating import current_thesis, judge_thesis
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workflows.trading.results import book_pages
from rdco_assets.workflows.views.caveats import gather_caveats
from rdco_assets.workflows.views.status import status
from rdco_assets.workspace import Workspace


def write_report(workspace: Workspace, path: Path | None) -> Path:
    path = path or workspace.root / "report.html"
    with workspace.lock():
        content = gather(workspace)
    write_whole(path, render(content).encode())
    return path.resolve()


def gather(workspace: Workspace) -> ReportContent:
    state, found = WorkspaceState.of(workspace), status(workspace)
    book, books, all_gates = state.book, book_pages(state), []
    if book.trials or not books:
        train = load_train(state)
        all_gates = [
            surface_gates(state, train, name, own) for name, own in current_trials(state, train).items() if own
        ]
    theses = _theses(state)
    if not (all_gates or theses or books):
        raise RefusedError("There are no trials on today's TRAIN and settings to report. Run `rdco run` first.")
    surfaces = [_surface(state, gates) for gates in all_gates]
    return ReportContent(
        workspace=workspace.root.name,
        benchmark=state.benchmark,
        as_of=found.as_of,
        train_start=next(iter(state.sessions), None),
        train_end=found.train_end,
        next_reseal=found.next_reseal,
        count=TrialCount(book.n, len(book.trials), len(list(state.history.of(QueryDebited))), book.declared),
        surfaces=surfaces,
        blocks=[
            BlockLine(b.id, b.state, b.start, b.end, b.bars, b.budget, b.spent, b.symbols, b.length)
            for b in found.blocks
        ],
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
        verdict_rule=state.holdout.rule.text,
        caveats=gather_caveats(state, found, surfaces) if state.holdout.train_end else [],
        ledger_head=state.history.head,
        books=books,
        theses=theses,
    )


def _surface(state: WorkspaceState, gates: SurfaceGates) -> SurfaceContent:
    """Judged now, so that every figure on the page is at the same N."""
    gate_reports = {scored.trial.id: gates.judge(scored) for scored in gates.scored_trials}
    results = ranked([GateResult.of(gates.surface, r, gates.pbo.get(r.scored.family)) for r in gate_reports.values()])
    closest = [gate_reports[outcome.closest.trial_id].scored for outcome in strategy_outcomes(results)]
    featured = {
        result.trial_id: "It was submitted to the holdout."
        for result in results
        if result.candidate_id in state.holdout.queries
    }
    featured.setdefault(results[0].trial_id, "It is the best survivor." if results[0].passed else "It came closest.")
    for result in results:
        if gate_reports[result.trial_id].scored.trial.candidate.constituents:
            featured.setdefault(result.trial_id, "It is an ensemble.")
    return SurfaceContent(
        name=gates.surface,
        settings=state.workspace.config.surfaces[gates.surface],
        gates=gates.settings,
        results=results,
        candidates={scored.trial.id: scored.trial.candidate for scored in gates.scored_trials},
        dsr={trial_id: gate_report.dsr for trial_id, gate_report in gate_reports.items() if gate_report.dsr},
        pbo=gates.pbo,
        confirmations=gates.confirmations,
        benchmarks=gates.benchmarks,
        coverage=gates.replays.surface.coverage,
        returns={scored.trial.id: scored.returns for scored in closest if len(scored.returns)},
        close_ups=[
            _close_up(state, gates, gate_reports[key], why)
            for key, why in featured.items()
            if gate_reports[key].scored in gates.varying
        ],
        regimes={
            e.trial.candidate.strategy: found for e in closest if e in gates.varying and (found := _regimes(gates, e))
        },
    )


def _close_up(state: WorkspaceState, gates: SurfaceGates, gate_report: GateReport, why: str) -> CloseUp:
    trial, book = gate_report.scored.trial, state.book
    evidence, as_traded = gather_evidence(gates, gate_report.scored, book.grids[trial.id]), None
    if gate_report.stop is None or trial.candidate.id in state.holdout.queries:
        as_traded = traded_record_on(state, gates.replays.surface, trial.candidate, book.strategy_of(trial).source)
    prior = book.strategy_of(trial).economic_prior
    return CloseUp(why, prior, gate_report, evidence, compare_with_constituents(gates, gate_report.scored), as_traded)


def _theses(state: WorkspaceState) -> list[ThesisContent]:
    codes = (frozen.strategy.code_id for frozen in registry.registered(state))
    return [
        ThesisContent(
            judge_thesis(state, prepared).gate_report,
            traded_record_on(state, prepared.surface, prepared.trial.candidate, prepared.found.strategy.source),
        )
        for code_id in codes
        if (prepared := current_thesis(state, code_id))
    ]


def _regimes(gates: SurfaceGates, scored: ScoredTrial) -> dict[str, Mask]:
    """Over the scored dates. A strategy whose labels cannot be had gets no chart; `rdco check` says why."""
    surface, candidate = gates.replays.surface, scored.trial.candidate
    try:
        plugin = gates.replays.plugin_of(candidate.code_id)
        labels = regime_labels(plugin.cell(candidate.params), surface.market.with_features(plugin.features))
    except StrategyError:
        return {}
    return {label: dates[surface.start :] for label, dates in labels.items()}
