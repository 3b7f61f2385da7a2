"""An ensemble beside its constituents, on TRAIN. None of it is gated."""

from dataclasses import dataclass

import numpy as np

from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.validation.diagnostics.evidence import BLOCK_BARS, Range, percentile_interval
from rdco_assets.validation.gates.surface import SurfaceGates
from rdco_assets.validation.measure.measurement import Measurement, ScoredTrial
from rdco_assets.validation.stats.bootstrap import resampled_sharpes
from rdco_assets.validation.stats.sharpe import annual_sharpe

COMPARISON_HEADER = ("Trial", "IR", "DSR", "After-tax Sharpe", "Drawdown", "Turnover", "Correlation")


@dataclass(frozen=True)
class Compared:
    """`correlation` is that of its residual returns with the ensemble's."""

    label: str
    measurement: Measurement
    dsr: float | None
    correlation: float | None

    @property
    def cells(self) -> tuple[str, ...]:
        """A row under `COMPARISON_HEADER`."""
        found = self.measurement
        return (
            f"{self.label} [{found.trial_id}]",
            spell_sharpe(found.ir, found.fills),
            spell_probability(self.dsr),
            spell_sharpe(found.after_tax_sharpe, found.fills),
            spell_percent(found.max_drawdown),
            spell(found.turnover, 1),
            spell(self.correlation),
        )


@dataclass(frozen=True)
class Comparison:
    """`gain` is the ensemble's IR less that of `best`, and `gain_interval` a two-sided 95% interval for it."""

    ensemble: Compared
    constituents: list[Compared]
    best: Compared
    gain: float
    gain_interval: Range

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [compared.cells for compared in (self.ensemble, *self.constituents)]

    @property
    def summary(self) -> str:
        low, high = self.gain_interval
        conclusion = "does better than" if low > 0 else "does worse than" if high < 0 else "cannot be told apart from"
        return (
            f"It {conclusion} its best constituent, {self.best.label}. Its edge (IR) is {spell(abs(self.gain))} "
            f"{'higher' if self.gain > 0 else 'lower'}, and at 95% the difference lies between {spell(low)} and "
            f"{spell(high)}. All were picked on these same dates."
        )


def compare_with_constituents(gates: SurfaceGates, scored: ScoredTrial) -> Comparison | None:
    """None if it is not an ensemble, or if it or a constituent has no returns that can be trusted."""
    parts = gates.constituents(scored)
    if not parts or not all(cell in gates.varying for cell in (scored, *parts)):
        return None
    own = gates.residuals(scored)

    def compared(scored: ScoredTrial, label: str) -> Compared:
        return Compared(label, scored.measurement, gates.dsr(scored).dsr, own.correlation(gates.residuals(scored)))

    lines = {part: compared(part, part.candidate.label) for part in parts}
    best = max(parts, key=lambda part: part.measurement.ir or 0.0)
    pair = np.column_stack([own.values, gates.residuals(best).values])
    resampled = resampled_sharpes(pair, BLOCK_BARS)
    return Comparison(
        compared(scored, "the ensemble"),
        list(lines.values()),
        lines[best],
        (annual_sharpe(pair[:, 0]) or 0.0) - (annual_sharpe(pair[:, 1]) or 0.0),
        percentile_interval(resampled[:, 0] - resampled[:, 1]),
    )
