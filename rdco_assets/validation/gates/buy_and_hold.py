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
        f"It {'beats' if passed else 'does not beat'} both buy-and-holds. Its Sharpe ratio after costs and tax is "
        f"{spell_sharpe(sharpe, measured.fills)}, against {spell(surface)} for holding the surface's symbols and "
        f"{spell(index)} for the index."
    )
    return StageResult(passed, detail, sharpe, benchmarks.best_hold)


def check_thesis(measured: Measurement, benchmarks: Benchmarks) -> StageResult:
    """A thesis may tie the buy-and-hold of its own symbols, which its benchmarks allow for."""
    result, (own, index) = check(measured, benchmarks), benchmarks.hold_sharpes
    detail = (
        f"It {'keeps up with' if result.passed else 'falls short of'} buying and holding. Its Sharpe ratio after costs "
        f"and tax is {spell_sharpe(result.figure, measured.fills)}, and must be above the index's {spell(index)} and "
        f"not under the {spell(own)} of holding its symbols."
    )
    return replace(result, detail=detail)
