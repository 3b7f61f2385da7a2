"""Every trial in brief, as the data of a page's table, heat maps and summaries."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from rdco_assets.core.trial import Candidate
from rdco_assets.core.units import Floats
from rdco_assets.report.charts import label_text
from rdco_assets.report.sheet_content import hold_curves
from rdco_assets.validation.diagnostics.answer import stop_headline
from rdco_assets.validation.gates.dsr import DsrResult, dsr_title
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.validation.gates.stages import SUPERSEDED, stage_name
from rdco_assets.validation.measure.benchmarks import Benchmarks
from rdco_assets.validation.measure.measurement import Measurement
from rdco_assets.validation.measure.months import Months
from rdco_assets.validation.measure.walk_forward_steps import month_starts

# The points of all trials' curves together, at two bytes each. With more trials, each curve has fewer.
MOST_POINTS = 800_000
# A point is the logarithm of wealth in these units, as `trials.js` expects.
POINTS_PER_LOG = 1000
_MEASURED = ("ir", "sharpe", "after_tax_sharpe", "tax_drag", "growth", "max_drawdown", "turnover", "exposure", "fills")


@dataclass(frozen=True, eq=False)
class TrialLine:
    """`measurement` is None unless it has figures that can be trusted."""

    result: GateResult
    candidate: Candidate
    synthetic: bool
    measurement: Measurement | None
    dsr: DsrResult | None
    verdict: str | None
    is_earlier_version: bool

    @property
    def grid(self) -> str:
        """Trials that share it differ only in their parameters and horizon."""
        result = self.result
        return "" if result.stage == SUPERSEDED else f"{self.candidate.code_id} {result.train_end} {result.surface}"


@dataclass(frozen=True, eq=False)
class SurfaceCurves:
    months: Months
    benchmarks: Benchmarks
    index_symbol: str


def trial_data(lines: Sequence[TrialLine], curves: Mapping[str, SurfaceCurves]) -> dict[str, object]:
    """As JSON: a row for each trial under `columns`. A column in `shared` has an index into `texts`, for its text."""
    points = sum(surface.months.growth.size for surface in curves.values())
    step = max(1, ceil(points / MOST_POINTS))
    packed = {
        key: curve
        for surface in curves.values()
        for key, curve in zip(surface.months.trial_ids, _packed(surface.months.growth, step), strict=True)
    }
    texts: dict[str, int] = {}
    shared, rows = [_texts(line) for line in lines], []
    for line, own in zip(lines, shared, strict=True):
        result, cell = line.result, line.candidate
        dsr = result.gated_dsr and int(result.gated_dsr * 1e6) / 1e6  # Rounding must not lift it to its threshold.
        figures = [
            line.dsr and line.dsr.needed_ir,
            dsr,
            result.pbo,
            *(getattr(line.measurement, n, None) for n in _MEASURED),
        ]
        rows.append(
            [
                *(result.trial_id, result.params, [repr(cell.params[name]) for name in sorted(cell.params)]),
                *(int(result.passed), int(line.synthetic), int(line.is_earlier_version), packed.get(result.trial_id)),
                *(texts.setdefault(text, len(texts)) for text in own.values()),
                *(None if figure is None else float(f"{figure:.6g}") for figure in figures),
            ]
        )
    names = list(shared[0]) if shared else []
    return {
        "columns": [
            "id",
            "params",
            "values",
            "passed",
            "synthetic",
            "earlier",
            "curve",
            *names,
            "needed",
            "dsr",
            "pbo",
            *_MEASURED,
        ],
        "shared": names,
        "dsrTitle": dsr_title(any(line.result.joint_dsr is not None for line in lines)),
        "texts": list(texts),
        "rows": rows,
        "surfaces": [[name, _surface_data(surface, step)] for name, surface in curves.items()],
    }


def _texts(line: TrialLine) -> dict[str, str]:
    result = line.result
    outcome = "Superseded" if result.stage == SUPERSEDED else f"Stopped at {stage_name(result.stage)}"
    outcome = "Not swept yet" if result.is_unswept else outcome
    return {
        "strategy": result.strategy,
        "horizon": result.horizon,
        "surface": result.surface,
        "grid": line.grid,
        "names": " ".join(sorted(line.candidate.params)),
        "outcome": "Survivor" if result.passed else outcome,
        "verdict": line.verdict or "",
        "headline": stop_headline(result),
        "reason": result.reason,
    }


def _surface_data(surface: SurfaceCurves, step: int) -> dict[str, object]:
    dates = surface.benchmarks.dates
    starts = month_starts(dates)
    ends = np.append(starts[1:], len(dates))[_kept(len(starts), step)] - 1
    return {
        "dates": np.datetime_as_string(dates[[0, *ends]], unit="D").tolist(),
        "holds": [
            [label_text(hold.name), hold.role, *_packed(np.multiply.reduceat(1 + hold.returns, starts)[None], step)]
            for hold in hold_curves(surface.benchmarks, surface.index_symbol, None)
        ],
    }


def _kept(months: int, step: int) -> slice:
    """Every `step`th month, ending with the last."""
    return slice((months - 1) % step, None, step)


def _packed(monthly_growth: Floats, step: int) -> list[str]:
    wealth = np.cumprod(monthly_growth, axis=1)[:, _kept(monthly_growth.shape[1], step)]
    points = (np.log(wealth.clip(1e-4, 1e14)) * POINTS_PER_LOG).round().astype("<i2")
    return [b64encode(row.tobytes()).decode() for row in points]
