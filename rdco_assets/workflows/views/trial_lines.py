"""Gathers trials in brief, for a page's table and heat maps."""

from collections.abc import Collection, Iterable

from rdco_assets.core.trial import Trial
from rdco_assets.report.trial_list import SurfaceCurves, TrialLine
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.workflows.views.lookup import Sweep, TrialLookup


def swept_lines(lookup: TrialLookup, sweep: Sweep, codes: Collection[str] | None = None) -> list[TrialLine]:
    """A surface's trials, or those of some code ids, judged now, so that every figure on a page is at the same N."""
    gates, trials = sweep.gates, sweep.trials
    is_synthetic, lines = trials.workspace.config.surfaces[sweep.name].synthetic, []
    for scored in gates.scored_trials:
        if codes is None or scored.candidate.code_id in codes:
            report, query = gates.judge(scored, go_on=False), trials.holdout.queries.get(scored.candidate.id)
            if report.dsr:
                gates.family_pbo(scored)  # Its row has the family's PBO, however early it stopped.
            measured, verdict = scored.measurement if report.dsr else None, query.verdict if query else None
            is_old = scored.candidate.code_id in lookup.replaced
            lines.append(
                TrialLine(gates.result(report), scored.candidate, is_synthetic, measured, report.dsr, verdict, is_old)
            )
    return lines


def bare_line(lookup: TrialLookup, trial: Trial, result: GateResult, measurement: Measurement | None) -> TrialLine:
    """For a thesis, or a superseded trial."""
    state, is_old = lookup.state, trial.candidate.code_id in lookup.replaced
    query, config = state.history.holdout.queries.get(trial.candidate.id), state.workspace.config
    is_synthetic = config.is_synthetic(trial.surface, trial.candidate.symbols)
    return TrialLine(result, trial.candidate, is_synthetic, measurement, None, query.verdict if query else None, is_old)


def surface_curves(sweeps: Iterable[Sweep]) -> dict[str, SurfaceCurves]:
    return {
        sweep.name: SurfaceCurves(sweep.gates.months, sweep.gates.benchmarks, sweep.trials.train.feed.benchmark)
        for sweep in sweeps
    }
