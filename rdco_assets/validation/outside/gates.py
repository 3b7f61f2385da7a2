"""Takes a file's variants through the stages that need nothing but returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rdco_assets.core.blas import one_blas_thread
from rdco_assets.core.figures import spell
from rdco_assets.core.units import BARS_PER_YEAR, Dates, Floats
from rdco_assets.core.words import counted
from rdco_assets.data.readers.backtests import Backtests
from rdco_assets.validation.gates import cpcv, one_period, pbo, walk_forward
from rdco_assets.validation.gates.dsr import DsrResult, deflated, judge_dsr
from rdco_assets.validation.gates.family_search import FamilyConfirmation, confirm_search, without_each_period
from rdco_assets.validation.gates.funnel import FunnelStep
from rdco_assets.validation.gates.rules import JointRule
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.measure.benchmarks import TIE, Benchmarks, Track
from rdco_assets.validation.measure.walk_forward_steps import Step, month_starts
from rdco_assets.validation.outside.measuring import VariantMeasurement, measure_variants
from rdco_assets.validation.stats.residuals import Factors
from rdco_assets.validation.stats.search import Draws, Search
from rdco_assets.validation.stats.selection import Selector

SETTINGS = GateSettings(rule="joint")
# All the variants are one family, which the stages' findings call "the whole family".
FAMILY = "whole"
STAGES = (Stage.DSR, Stage.PBO, Stage.BENCHMARKS, Stage.WALK_FORWARD, Stage.CPCV, Stage.ONE_PERIOD)
TITLES = {stage: stage.spec.title for stage in STAGES} | {Stage.BENCHMARKS: "Beats its benchmark"}
# Under this many periods, half of them are too few to pick a variant on.
FEWEST_TO_SPLIT = 2 * SETTINGS.pbo_blocks


@dataclass(frozen=True, eq=False)
class VariantReport:
    """What each stage found for the variant in this `column` of the file. The search was repeated over `searched`."""

    column: int
    measurement: VariantMeasurement
    dsr: DsrResult
    stages: Mapping[Stage, StageResult]
    confirmation: FamilyConfirmation
    searched: Dates

    @property
    def name(self) -> str:
        return self.measurement.trial_id

    @property
    def stop(self) -> Stage | None:
        return next((stage for stage, result in self.stages.items() if not result.passed), None)

    @property
    def reason(self) -> str:
        return self.stages[self.stop].detail if self.stop else "It survived every stage that returns alone allow."


@dataclass(frozen=True, eq=False)
class Opinion:
    """`reports` are ranked: those that got furthest first, and then by z."""

    backtests: Backtests
    search: Search
    prior_strength: str
    reports: Sequence[VariantReport]

    @property
    def survivors(self) -> list[VariantReport]:
        return [report for report in self.reports if report.stop is None]

    @property
    def funnel(self) -> list[FunnelStep]:
        steps = [FunnelStep("Variants", len(self.reports))]
        for stage in self.reports[0].stages:
            steps.append(FunnelStep(TITLES[stage], steps[-1].left - sum(own.stop == stage for own in self.reports)))
        return steps


@one_blas_thread()
def judge_backtests(backtests: Backtests, others: int, prior_strength: str) -> Opinion:
    """`others` were tried and not kept, and count as independent trials."""
    (measured, residuals), rule = measure_variants(backtests), JointRule(SETTINGS)
    search = Search(len(measured) + others, _draws(backtests, residuals))
    needs = rule.thresholds(search, prior_strength)
    lucks = [
        replace(judge_dsr(own.cautious, needs, search, None, SETTINGS), dsr=deflated(own, needs.n)) for own in measured
    ]
    searches = {
        span: _family_stages(measured, residuals, backtests, slice(*span))
        for span in _spans_of_the_best(backtests, lucks)
    }
    reports = []
    for column, (own, luck) in enumerate(zip(measured, lucks, strict=True)):
        has = np.isfinite(backtests.returns[column])
        _, span = max((int(has[slice(*span)].sum()), span) for span in searches)
        found = {Stage.DSR: _too_short(own) or rule.luck(luck), **searches[span][0]}
        if backtests.factors:
            found[Stage.BENCHMARKS] = _beats_benchmark(own, next(iter(backtests.factors)))
        if luck.passed:
            found[Stage.ONE_PERIOD] = _outside_its_best_period(residuals[column][has], backtests.dates[has])
        stages = {stage: found[stage] for stage in STAGES if stage in found}
        reports.append(VariantReport(column, own, luck, stages, searches[span][1], backtests.dates[slice(*span)]))
    reports.sort(key=lambda own: (-(*STAGES, None).index(own.stop), math.inf if own.dsr.z is None else -own.dsr.z))
    return Opinion(backtests, search, prior_strength, reports)


def _draws(backtests: Backtests, residuals: Floats) -> Draws:
    """Each variant's mean is taken out over its own dates."""
    starts = month_starts(backtests.dates)
    sums = np.add.reduceat(residuals, starts, axis=1)
    for own, returns in zip(sums, backtests.returns, strict=True):
        bars = np.add.reduceat(np.isfinite(returns), starts, dtype=np.intp)
        own -= own.sum() * bars / max(bars.sum(), 1)
    return Draws().including(backtests.names, backtests.dates, sums)


def _spans_of_the_best(backtests: Backtests, lucks: Sequence[DsrResult]) -> list[tuple[int, int]]:
    """The runs of dates that the variants that pass Gate 1 span, or else the closest: each as a first row and an end.

    On dates that they lack, no search could have found them.
    """
    closest = int(np.argmax([-math.inf if luck.z is None else luck.z for luck in lucks]))
    spanned = np.zeros(len(backtests.dates), dtype=np.bool_)
    for column in [column for column, luck in enumerate(lucks) if luck.passed] or [closest]:
        has = np.isfinite(backtests.returns[column])
        spanned[has.argmax() : len(has) - has[::-1].argmax()] = True
    edges = np.flatnonzero(np.diff(spanned, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _family_stages(
    measured: Sequence[VariantMeasurement], residuals: Floats, backtests: Backtests, span: slice
) -> tuple[dict[Stage, StageResult], FamilyConfirmation]:
    """The tests of the search itself, on residual returns, from which no factor is left to take out."""
    cells = [row[span] for row, own in zip(residuals, measured, strict=True) if own.moments and row[span].any()]
    dates, per_year = backtests.dates[span], backtests.per_year
    if not cells or len(dates) < FEWEST_TO_SPLIT:
        why = f"It takes a variant that varies, over at least {FEWEST_TO_SPLIT} periods."
        untested = StageResult(False, f"The search cannot be repeated on other dates. {why}")
        return {stage: untested for stage in STAGES[1:] if stage != Stage.BENCHMARKS}, FamilyConfirmation("", FAMILY)

    def spliced(walks: Sequence[Sequence[Step]]) -> Floats:
        return np.concatenate([cells[step.cell][step.first : step.end] for step in walks[0]])

    flat, usual = np.zeros(len(dates)), SETTINGS.confirm
    nothing = Benchmarks(dates, Factors(flat, flat, flat), Track(flat, 0.0), Track(flat, 0.0), 0.0, per_year=per_year)
    in_periods = {
        name: math.ceil(getattr(usual, name) * per_year / BARS_PER_YEAR) for name in ("min_past_bars", "embargo_bars")
    }
    settings = usual.model_copy(update=in_periods)
    search = confirm_search("", FAMILY, [Selector(cells, nothing.factors)], nothing, spliced, settings)
    return {
        Stage.PBO: pbo.check(pbo.judge_pbo("", FAMILY, cells, SETTINGS), SETTINGS),
        Stage.WALK_FORWARD: walk_forward.check(search, settings),
        Stage.CPCV: cpcv.check(search, settings),
        Stage.ONE_PERIOD: one_period.check(search, SETTINGS.joint),
    }, search


def _outside_its_best_period(residuals: Floats, dates: Dates) -> StageResult:
    """A file may hold unrelated strategies, so each that passes Gate 1 must show this itself."""
    flat, kept, least = np.zeros(len(dates)), without_each_period(len(dates)), SETTINGS.joint.min_period_t
    statistics = Selector([residuals], Factors(flat, flat, flat)).ratios(kept)[:, 0] * np.sqrt(kept.sum(axis=1))
    period, weakest = dates[~kept[statistics.argmin()]], float(np.nan_to_num(statistics, neginf=0.0).min())
    detail = (
        f"It has {'an' if weakest >= least else 'too little'} edge outside its best period, {period[0]} to "
        f"{period[-1]}. Without those dates it is {spell(weakest)} standard errors (at least {least:g} passes)."
    )
    return StageResult(weakest >= least, detail, weakest, least)


def _too_short(measured: VariantMeasurement) -> StageResult | None:
    """Returns alone show no fills, so the periods in which it moved stand in for them."""
    if measured.fills >= SETTINGS.min_fills:
        return None
    moved = counted(measured.fills, "period")
    return StageResult(False, f"Too little to judge. It moved in {moved}, and it takes {SETTINGS.min_fills}.")


def _beats_benchmark(measured: VariantMeasurement, name: str) -> StageResult:
    own, held = measured.sharpe, measured.benchmark_sharpe
    passed = own is not None and held is not None and own > held + TIE
    detail = (
        f"It {'beats' if passed else 'does not beat'} its benchmark. Its Sharpe ratio is {spell(own)}, against "
        f"{spell(held)} for {name} on the same dates."
    )
    return StageResult(passed, detail, own, held)
