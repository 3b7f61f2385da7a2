"""The pages that give a run's answer: what survived, and where the rest stopped."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.report import thumbnails
from rdco_assets.storage.returns import stored_returns
from rdco_assets.storage.tables import BENCHMARK_RETURNS, GATE_RESULTS, SURVIVORS
from rdco_assets.validation.gates.funnel import by_surface, funnel, strategy_outcomes
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, stage_name
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import MOST_CHARTS, PREVIEW, Details, page, text_table
from rdco_assets.workflows.views.asset_pages.sources import GATED_DSR, Sources
from rdco_assets.workflows.views.last_run import answer_text, closest_text, is_synthetic


def gate_results(sources: Sources) -> AssetPage:
    def details() -> Details:
        yield from _funnels(sources)
        surfaces = by_surface(sources.progress.last.results)
        titled = {sources.config.surface_title(name): results for name, results in surfaces.items()}
        for surface, results in titled.items():
            outcomes = ((outcome.strategy, outcome.summary) for outcome in strategy_outcomes(results))
            yield f"By strategy on {surface}", text_table(("strategy", "what happened"), outcomes)
        rows = (
            (sources.trial_name(key), spell(ir), spell_probability(dsr), _outcome(stage))
            for key, ir, dsr, stage in sources.first_rows(
                GATE_RESULTS, f"trial_id, ir, {GATED_DSR}, stage", "passed DESC"
            )
        )
        yield PREVIEW, text_table(("trial", "IR", sources.dsr_title, "outcome"), rows)
        for surface, results in islice(titled.items(), MOST_CHARTS):
            title = f"The funnel on {surface}"
            yield title, thumbnails.bars(title, {step.title: step.left for step in funnel(results)})

    return _answer_page(sources, details)


def survivors(sources: Sources) -> AssetPage:
    def details() -> Details:
        best = sources.first_rows(
            SURVIVORS, f"trial_id, ir, {GATED_DSR}, sharpe, fills, tax_drag", "dsr DESC NULLS LAST"
        )
        rows = (
            (
                sources.trial_name(key),
                spell(ir),
                spell_probability(dsr),
                spell_sharpe(sharpe, fills or 0),
                spell_percent(drag),
            )
            for key, ir, dsr, sharpe, fills, drag in best
        )
        yield from _funnels(sources)
        yield PREVIEW, text_table(("survivor", "IR", sources.dsr_title, "Sharpe", "tax drag"), rows)
        yield from islice(_equity_charts(sources), MOST_CHARTS)

    return _answer_page(sources, details)


def _answer_page(sources: Sources, details: Callable[[], Details]) -> AssetPage:
    """A trial on real prices comes before any on synthetic ones."""
    state, progress = sources.state, sources.progress
    if not progress.judged:
        return page(progress.why_empty(progress.last.answer), details)
    judged, passed = (
        sorted(results, key=partial(is_synthetic, state)) for results in (progress.judged, progress.last.survivors)
    )
    step = _survivor_step(sources, passed[0]) if passed else f"See why with `rdco explain {judged[0].trial_id}`."
    sentences = [
        answer_text(state, judged, passed),
        closest_text(judged, sources.config),
        f"The best survivor is {sources.trial_name(passed[0].trial_id)}." if passed else "",
        *(progress.lags or [step]),
    ]
    return page(
        sentences,
        details,
        survivors=len(passed),
        of_them_synthetic=sum(is_synthetic(state, survivor) for survivor in passed) or None,
        judged=len(judged),
        train_end=str(sources.holdout.train_end),
    )


def _survivor_step(sources: Sources, best: GateResult) -> str:
    if not sources.query(f"SELECT 1 FROM {SURVIVORS} WHERE trial_id = ?", best.trial_id):
        return "The gates have been tightened since. Judge the trials again with `rdco run`."
    read = f"Read its tear sheet with `rdco report --trial {best.trial_id}`"
    if query := sources.holdout.queries.get(best.candidate_id):
        return f"It has been put to the holdout ({query.verdict}). {read}."
    return f"{read}; to ask the holdout about it, `rdco holdout submit {best.trial_id}`."


def _outcome(stage: str | None) -> str:
    return "survived" if stage is None else stage if stage == SUPERSEDED else f"stopped at {stage_name(stage)}"


def _funnels(sources: Sources) -> Details:
    for surface, results in by_surface(sources.progress.last.results).items():
        steps = ((step.title, f"{step.left:,}") for step in funnel(results))
        yield f"Left after each stage on {sources.config.surface_title(surface)}", text_table(("stage", "left"), steps)


def _equity_charts(sources: Sources) -> Details:
    for surface, (best, *_) in by_surface(sources.progress.last.survivors).items():
        with sources.state.workspace.warehouse.read() as tables:
            holds = tables.frame(f"FROM {BENCHMARK_RETURNS} WHERE surface = ? ORDER BY date", surface)
            stored = stored_returns(tables, [best.trial_id])
        if best.trial_id not in stored:  # An upgrade can empty the returns, until the next run.
            continue
        returns = {
            best.label: stored[best.trial_id],
            "Buy and hold: the surface": holds["surface_hold"].to_numpy(),
            "Buy and hold: the index": holds["index_hold"].to_numpy(),
        }
        curves = {name: (holds["date"].to_list(), np.cumprod(1 + own).tolist()) for name, own in returns.items()}
        title = f"The best survivor on {sources.config.surface_title(surface)}"
        yield title, thumbnails.lines(f"{title}: growth of 1", curves, log=True)
