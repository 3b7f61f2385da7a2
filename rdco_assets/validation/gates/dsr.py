"""Gate 1: is the residual Sharpe ratio more than the best of N worthless trials would show?"""

import math
from dataclasses import dataclass

from rdco_assets.core.distributions import normal_quantile
from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import Measurement, ScoredTrial
from rdco_assets.validation.stats.sharpe import annual, deflated_sharpe, luck_threshold, min_track_record


@dataclass(frozen=True)
class DsrResult:
    """A row of `dsr_gate`, where the columns are described. `bar` is the stored name of the threshold."""

    trial_id: str
    n: int
    sharpe: float | None
    ir: float | None
    luck_ir: float | None
    needed_ir: float | None
    dsr: float | None
    bar: float
    cross_trial_dsr: float | None
    min_track_years: float | None
    fills: int
    passed: bool


def deflated(measurement: Measurement, n: int) -> float | None:
    """DSR with V = 1 / (T_eff - 1), the variance of a Sharpe ratio when there is no edge.

    The paper takes V across trials. That collapses when a ledger is padded with near-copies, and explodes when one
    family's edge makes another lose.
    """
    shape = measurement.moments
    return None if shape is None else deflated_sharpe(shape, max(n, 1), 1 / (shape.bars - 1))


def needed_ir(n: int, bars: float, threshold: float) -> float:
    """The annual IR at which normal returns just reach a DSR threshold, neglecting the SR^2 term of its variance."""
    return annual(luck_threshold(n, 1 / (bars - 1)) + normal_quantile(threshold) / math.sqrt(bars - 1))


def judge_dsr(scored: ScoredTrial, ledger_n: int, trial_variance: float | None, settings: GateSettings) -> DsrResult:
    """`trial_variance` is that of the per-bar residual Sharpe ratios of the surface's trials."""
    n, threshold = max(settings.min_trials, ledger_n), settings.dsr.of(scored.prior_strength)
    measurement = scored.measurement
    shape, dsr = measurement.moments, deflated(measurement, n)
    track_bars = min_track_record(shape) * measurement.bars / shape.bars if shape else math.inf
    return DsrResult(
        trial_id=measurement.trial_id,
        n=n,
        sharpe=measurement.sharpe,
        ir=measurement.ir,
        luck_ir=annual(luck_threshold(n, 1 / (shape.bars - 1))) if shape else None,
        needed_ir=needed_ir(n, shape.bars, threshold) if shape else None,
        dsr=dsr,
        bar=threshold,
        cross_trial_dsr=deflated_sharpe(shape, n, trial_variance) if shape and trial_variance else None,
        min_track_years=track_bars / BARS_PER_YEAR if math.isfinite(track_bars) else None,
        fills=measurement.fills,
        passed=dsr is not None and dsr >= threshold and measurement.fills >= settings.min_fills,
    )


def check(result: DsrResult, settings: GateSettings) -> StageResult:
    min_fills = settings.min_fills
    if result.dsr is None:
        detail = "Nothing to judge. Its returns beyond the market's never vary, so it has no Sharpe ratio to deflate."
    elif result.fills < min_fills:
        detail = (
            f"Too few trades to judge. It has {counted(result.fills, 'fill')}, and a Sharpe ratio needs {min_fills} to "
            "be believed."
        )
    else:
        conclusion = "Unlikely to be luck" if result.passed else "Could be luck" if (result.ir or 0) > 0 else "No edge"
        floor = f" (N is taken as at least {result.n:,})" if result.n == settings.min_trials else ""
        detail = (
            f"{conclusion}. Its edge over the market (IR) is {spell(result.ir)}, and the best of {result.n:,} random "
            f"rules would show {spell(result.luck_ir)}{floor}. It needs about {spell(result.needed_ir)}. The chance "
            f"that it beats luck (DSR) is {spell_probability(result.dsr)} (at least {result.bar:g} passes)."
        )
    return StageResult(result.passed, detail, result.dsr, result.bar)
