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
from rdco_assets.validation.gates.results import GateResult, fates, ranked
from rdco_assets.validation.gates.surface import Jury, Ruling
from rdco_assets.validation.measure.benchmarks import Mask
from rdco_assets.validation.measure.scored_trial import Entrant
from rdco_assets.workflows.data.train import current_trials, load_train
from rdco_assets.workflows.research.as_traded import rehearse_on
from rdco_assets.workflows.research.judging import convene
from rdco_assets.workflows.research.theses import registry
from rdco_assets.workflows.research.theses.validating import current_case, hear
from rdco_assets.workflows.state import Situation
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
    situation, found = Situation.of(workspace), status(workspace)
    book, books, juries = situation.book, book_pages(situation), []
    if book.trials or not books:
        train = load_train(situation)
        juries = [convene(situation, train, name, own) for name, own in current_trials(situation, train).items() if own]
    theses = _theses(situation)
    if not (juries or theses or books):
        raise RefusedError("There are no trials on today's TRAIN and settings to report. Run `rdco run` first.")
    surfaces = [_surface(situation, jury) for jury in juries]
    return ReportContent(
        workspace=workspace.root.name,
        benchmark=situation.benchmark,
        as_of=found.as_of,
        train_start=next(iter(situation.sessions), None),
        train_end=found.train_end,
        next_reseal=found.next_reseal,
        count=TrialCount(book.n, len(book.trials), len(list(situation.history.of(QueryDebited))), book.declared),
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
        bar=situation.holdout.bar.text,
        caveats=gather_caveats(situation, found, surfaces) if situation.holdout.train_end else [],
        ledger_head=situation.history.head,
        books=books,
        theses=theses,
    )


def _surface(situation: Situation, jury: Jury) -> SurfaceContent:
    """Judged now, so that every figure on the page is at the same N."""
    rulings = {entrant.trial.id: jury.rule(entrant) for entrant in jury.entrants}
    results = ranked([GateResult.of(jury.surface, r, jury.pbo.get(r.entrant.family)) for r in rulings.values()])
    closest = [rulings[fate.closest.trial_id].entrant for fate in fates(results)]
    featured = {
        one.trial_id: "It was submitted to the holdout."
        for one in results
        if one.candidate_id in situation.holdout.queries
    }
    featured.setdefault(results[0].trial_id, "It is the best survivor." if results[0].passed else "It came closest.")
    for one in results:
        if rulings[one.trial_id].entrant.trial.candidate.constituents:
            featured.setdefault(one.trial_id, "It is an ensemble.")
    return SurfaceContent(
        name=jury.surface,
        settings=situation.workspace.config.surfaces[jury.surface],
        gates=jury.settings,
        results=results,
        candidates={entrant.trial.id: entrant.trial.candidate for entrant in jury.entrants},
        dsr={trial_id: ruling.dsr for trial_id, ruling in rulings.items() if ruling.dsr},
        pbo=jury.pbo,
        confirmations=jury.confirmations,
        yardstick=jury.yardstick,
        coverage=jury.replays.surface.coverage,
        returns={entrant.trial.id: entrant.returns for entrant in closest if len(entrant.returns)},
        close_ups=[
            _close_up(situation, jury, rulings[key], why)
            for key, why in featured.items()
            if rulings[key].entrant in jury.varying
        ],
        regimes={
            e.trial.candidate.strategy: found for e in closest if e in jury.varying and (found := _regimes(jury, e))
        },
    )


def _close_up(situation: Situation, jury: Jury, ruling: Ruling, why: str) -> CloseUp:
    trial, book = ruling.entrant.trial, situation.book
    evidence, as_traded = gather_evidence(jury, ruling.entrant, book.grids[trial.id]), None
    if ruling.stop is None or trial.candidate.id in situation.holdout.queries:
        as_traded = rehearse_on(situation, jury.replays.surface, trial.candidate, book.strategy_of(trial).source)
    prior = book.strategy_of(trial).economic_prior
    return CloseUp(why, prior, ruling, evidence, compare_with_constituents(jury, ruling.entrant), as_traded)


def _theses(situation: Situation) -> list[ThesisContent]:
    codes = (one.strategy.code_id for one in registry.registered(situation))
    return [
        ThesisContent(
            hear(situation, case).ruling,
            rehearse_on(situation, case.surface, case.trial.candidate, case.found.strategy.source),
        )
        for code_id in codes
        if (case := current_case(situation, code_id))
    ]


def _regimes(jury: Jury, entrant: Entrant) -> dict[str, Mask]:
    """Over the scored dates. A strategy whose labels cannot be had gets no chart; `rdco check` says why."""
    surface, candidate = jury.replays.surface, entrant.trial.candidate
    try:
        plugin = jury.replays.plugin_of(candidate.code_id)
        labels = regime_labels(plugin.cell(candidate.params), surface.market.with_features(plugin.features))
    except StrategyError:
        return {}
    return {label: dates[surface.start :] for label, dates in labels.items()}
