"""Gate 1: is the residual Sharpe ratio more than the best of so many worthless trials would show?"""

import math
from dataclasses import dataclass

from rdco_assets.core.distributions import normal_cdf, normal_quantile
from rdco_assets.core.figures import spell, spell_probability
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.core.words import counted
from rdco_assets.validation.gates.settings import GateSettings
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.stats.search import CONFIDENCE, Search
from rdco_assets.validation.stats.sharpe import (
    Moments,
    annual,
    deflated_sharpe,
    expected_maximum,
    min_track_record,
    sharpe_statistic,
)

# The joint rule deflates for this many independent trials at least, whatever `min_trials` says. A t statistic under
# `LOWEST_CRITICAL_Z` therefore never passes it.
LEAST_INDEPENDENT_TRIALS = 50
LOWEST_CRITICAL_Z = 3.08


@dataclass(frozen=True)
class Thresholds:
    """What a rule asks of a trial: a DSR at `n`, a t statistic `z`, or both. `luck_z` is what luck would give."""

    n: int
    luck_z: float
    dsr: float | None = None
    z: float | None = None

    def needed_dsr(self, shape: Moments | None) -> float:
        """The DSR at which returns of this shape just pass. It is a rising function of z."""
        if self.z is None:
            return self.dsr or 0.0
        luck = expected_maximum(self.n)
        if shape:
            luck = sharpe_statistic(shape) - sharpe_statistic(shape, luck / math.sqrt(shape.bars - 1))
        return max(self.dsr or 0.0, normal_cdf(self.z - luck))

    def needed_ir(self, bars: float, per_year: float = BARS_PER_YEAR) -> float:
        """The annual IR at which normal returns just pass, neglecting the SR^2 term of its variance."""
        for_dsr = 0.0 if self.dsr is None else expected_maximum(self.n) + normal_quantile(self.dsr)
        return _ir(max(for_dsr, self.z or 0.0), bars, per_year)


@dataclass(frozen=True)
class DsrResult:
    """A row of `dsr_gate`, where the columns are described. `bar` is the stored name of the DSR's threshold."""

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
    z: float | None
    needed_z: float | None
    joint_dsr: float | None
    independent_trials: float
    # Any threshold of `gates.dsr` that counts. It is shown, and not stored.
    least_dsr: float | None = None


def deflated(measurement: Measurement, n: int) -> float | None:
    """DSR with V = 1 / (T_eff - 1), the variance of a Sharpe ratio when there is no edge.

    The paper takes V across trials. That collapses when a ledger is padded with near-copies, and explodes when one
    family's edge makes another lose.
    """
    shape = measurement.moments
    return None if shape is None else deflated_sharpe(shape, max(n, 1), 1 / (shape.bars - 1))


def critical_z(search: Search, settings: GateSettings) -> float:
    """c1: the t statistic that the best of a worthless search exceeds one time in twenty."""
    return max(search.critical_z, normal_quantile(CONFIDENCE ** (1 / _least_trials(settings))))


def joint_dsr(z: float, search: Search, settings: GateSettings) -> float:
    """The chance that no trial of a worthless search reaches z. It is `CONFIDENCE` at the critical value."""
    return min(search.chance_under(z), normal_cdf(z) ** _least_trials(settings))


def dsr_title(is_joint: bool) -> str:
    """Tables show the one of the two that the rule in force goes by."""
    return "Joint DSR" if is_joint else "DSR"


def judge_dsr(
    measurement: Measurement, needs: Thresholds, search: Search, trial_variance: float | None, settings: GateSettings
) -> DsrResult:
    """`trial_variance` is that of the per-bar residual Sharpe ratios of the surface's trials."""
    shape, dsr, per_year = measurement.moments, deflated(measurement, needs.n), measurement.per_year
    z = sharpe_statistic(shape) if shape else None
    track_bars = min_track_record(shape) * measurement.bars / shape.bars if shape else math.inf
    is_enough = dsr is not None and z is not None and dsr >= (needs.dsr or 0.0) and z >= (needs.z or -math.inf)
    return DsrResult(
        trial_id=measurement.trial_id,
        n=needs.n,
        sharpe=measurement.sharpe,
        ir=measurement.ir,
        luck_ir=_ir(needs.luck_z, shape.bars, per_year) if shape else None,
        needed_ir=needs.needed_ir(shape.bars, per_year) if shape else None,
        dsr=dsr,
        bar=needs.needed_dsr(shape),
        cross_trial_dsr=deflated_sharpe(shape, needs.n, trial_variance) if shape and trial_variance else None,
        min_track_years=track_bars / per_year if math.isfinite(track_bars) else None,
        fills=measurement.fills,
        passed=is_enough and measurement.fills >= settings.min_fills,
        z=z,
        needed_z=needs.z,
        joint_dsr=None if z is None or needs.z is None else joint_dsr(z, search, settings),
        independent_trials=search.independent_trials,
        least_dsr=needs.dsr,
    )


def check_independent(result: DsrResult, settings: GateSettings) -> StageResult:
    floor = f" (N is taken as at least {result.n:,})" if result.n == settings.min_trials else ""
    evidence = (
        f"the best of {result.n:,} random rules would show {spell(result.luck_ir)}{floor}. It needs about "
        f"{spell(result.needed_ir)}. The chance that it beats luck (DSR) is {spell_probability(result.dsr)} (at least "
        f"{result.bar:g} passes)."
    )
    return StageResult(result.passed, _detail(result, settings, evidence), result.dsr, result.bar)


def check_joint(result: DsrResult, settings: GateSettings) -> StageResult:
    worth, least = round(result.independent_trials), _least_trials(settings)
    floor = f" ({least:,} are assumed at least)" if worth < least else ""
    evidence = (
        f"a worthless search like this one would find {spell(result.luck_ir)}: all that was tried is worth "
        f"{counted(worth, 'independent trial')}{floor}. It needs about {spell(result.needed_ir)}. Its edge is "
        f"{spell(result.z)} standard errors (at least {spell(result.needed_z)} passes)."
    )
    if result.least_dsr:
        evidence += f" Its DSR is {spell_probability(result.dsr)}, and `gates.dsr` asks {result.least_dsr}."
    return StageResult(result.passed, _detail(result, settings, evidence), result.dsr, result.bar)


def _detail(result: DsrResult, settings: GateSettings, evidence: str) -> str:
    if result.dsr is None:
        return "Nothing to judge. Its returns beyond the market's never vary, so it has no Sharpe ratio to deflate."
    if result.fills < settings.min_fills:
        return (
            f"Too few trades to judge. It has {counted(result.fills, 'fill')}, and a Sharpe ratio needs "
            f"{settings.min_fills} to be believed."
        )
    conclusion = "Unlikely to be luck" if result.passed else "Could be luck" if (result.ir or 0) > 0 else "No edge"
    return f"{conclusion}. Its edge over the market (IR) is {spell(result.ir)}, and {evidence}"


def _least_trials(settings: GateSettings) -> int:
    return max(settings.min_trials, LEAST_INDEPENDENT_TRIALS)


def _ir(z: float, bars: float, per_year: float) -> float:
    return annual(z / math.sqrt(bars - 1), per_year)
