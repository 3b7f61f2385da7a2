"""Does it beat buying and holding, both its own symbols and the index, after costs and tax?"""

from dataclasses import replace

from rdco_assets.core.figures import spell, spell_sharpe
from rdco_assets.validation.gates.stage_result import StageResult
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import Measurement


def check(measured: Measurement, benchmarks: Benchmarks) -> StageResult:
    sharpe, (surface, index) = measured.after_tax_sharpe, benchmarks.hold_sharpes
    passed = benchmarks.is_beaten_by(sharpe)
    detail = (
        f"Its Sharpe ratio after costs and tax, {spell_sharpe(sharpe, measured.fills)}, "
        f"{'beats' if passed else 'does not beat'} both buy-and-holds: the surface has {spell(surface)} and the index "
        f"{spell(index)}."
    )
    return StageResult(passed, detail, sharpe, benchmarks.best_hold)


def check_thesis(measured: Measurement, benchmarks: Benchmarks) -> StageResult:
    """A thesis may tie the buy-and-hold of its own symbols, which its benchmarks allow for."""
    result, (own, index) = check(measured, benchmarks), benchmarks.hold_sharpes
    detail = (
        f"Its Sharpe ratio after costs and tax, {spell_sharpe(result.figure, measured.fills)}, "
        f"{'meets' if result.passed else 'falls short of'} its threshold: above the index's {spell(index)}, and not "
        f"under the {spell(own)} of buying and holding its symbols."
    )
    return replace(result, detail=detail)
