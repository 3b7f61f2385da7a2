"""Builds heat maps of a strategy's IR across its grid, to show whether nearby parameters do as well."""

from collections.abc import Sequence
from dataclasses import dataclass

from rdco_assets.core.trial import Candidate, Param, spell_params
from rdco_assets.report.content import SurfaceContent
from rdco_assets.validation.gates.funnel import strategy_outcomes
from rdco_assets.validation.gates.results import GateResult

# The most values shown along an axis: those nearest the best trial's.
MOST_VALUES = 12


@dataclass(frozen=True)
class Square:
    """`heat` is the IR as a share of what Gate 1 needs, from -1 to 1."""

    result: GateResult
    heat: float


@dataclass(frozen=True)
class HeatMap:
    """One slice of the grid for each horizon. Parameters on neither axis are `held` at the best trial's values."""

    strategy: str
    across: str
    down: str | None
    columns: Sequence[Param]
    rows: Sequence[Param]
    held: str
    slices: dict[str, list[list[Square | None]]]


def heat_maps(surface: SurfaceContent) -> list[HeatMap]:
    """One for each strategy that has a grid and an IR."""
    closest = (outcome.closest for outcome in strategy_outcomes(surface.results) if outcome.closest.ir is not None)
    return [found for best in closest if (found := _heat_map(surface, best))]


def _heat_map(surface: SurfaceContent, best: GateResult) -> HeatMap | None:
    """The slice through `best`, along the two parameters that have most values. None if no parameter varies."""
    centre = surface.candidates[best.trial_id]
    own = {key: candidate for key, candidate in surface.candidates.items() if candidate.code_id == centre.code_id}
    values = {name: _values(name, list(own.values()), centre) for name in centre.params}
    axes = sorted((name for name in values if len(values[name]) > 1), key=lambda name: -len(values[name]))[:2]
    if not axes:
        return None
    across, down = axes[0], axes[1] if len(axes) > 1 else None
    held = {name: value for name, value in centre.params.items() if name not in axes}
    squares = {
        (candidate.horizon, candidate.params.get(down or ""), candidate.params.get(across)): _square(surface, result)
        for result in surface.results
        if (candidate := own.get(result.trial_id)) and held.items() <= candidate.params.items()
    }
    rows = values[down] if down else [None]
    slices = {
        str(horizon): [[squares.get((horizon, row, column)) for column in values[across]] for row in rows]
        for horizon in dict.fromkeys(candidate.horizon for candidate in own.values())
    }
    return HeatMap(best.strategy, across, down, values[across], rows, spell_params(held), slices)


def _values(name: str, candidates: Sequence[Candidate], centre: Candidate) -> list[Param]:
    values = list(dict.fromkeys(candidate.params[name] for candidate in candidates if name in candidate.params))
    numbers = sorted(value for value in values if isinstance(value, int | float))
    ordered = [*numbers, *(value for value in values if not isinstance(value, int | float))]
    first = max(0, min(ordered.index(centre.params[name]) - MOST_VALUES // 2, len(ordered) - MOST_VALUES))
    return ordered[first : first + MOST_VALUES]


def _square(surface: SurfaceContent, result: GateResult) -> Square:
    needed = found.needed_ir if (found := surface.dsr.get(result.trial_id)) else None
    return Square(result, max(-1.0, min(result.ir / needed, 1.0)) if result.ir and needed else 0.0)
