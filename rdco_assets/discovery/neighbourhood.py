"""Decides whether two candidates are neighbours in a parameter grid."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from rdco_assets.core.trial import Candidate, Param
from rdco_assets.core.units import HOLDING_BARS

Steps = Mapping[str, Sequence[Param]]


def is_neighbour(candidate: Candidate, centre: Candidate, grid: Steps) -> bool:
    """Whether it has the centre's strategy and surface, and is within one step in each parameter and in horizon.

    A number between two grid values counts too, so that a finer grid does not escape the test. An ensemble is a
    neighbour if any constituent is, and its `grid` is their `joint_grid`.
    """
    return any(
        _is_near(cell, other, _own_grid(other, grid) if centre.constituents else grid)
        for cell in candidate.cells
        for other in centre.cells
    )


def joint_grid(constituents: Sequence[tuple[Candidate, Steps]]) -> dict[str, tuple[Param, ...]]:
    """An ensemble's grid: each constituent's own, under names such as `weekly.lookback`."""
    return {f"{cell.horizon}.{name}": tuple(values) for cell, grid in constituents for name, values in grid.items()}


def _own_grid(constituent: Candidate, joint: Steps) -> Steps:
    return {name: joint.get(f"{constituent.horizon}.{name}", (value,)) for name, value in constituent.params.items()}


def _is_near(candidate: Candidate, centre: Candidate, grid: Steps) -> bool:
    return (
        (candidate.strategy == centre.strategy or candidate.code_id == centre.code_id)
        and candidate.symbols == centre.symbols
        and _within_a_step(HOLDING_BARS[candidate.horizon], HOLDING_BARS[centre.horizon], tuple(HOLDING_BARS.values()))
        and all(
            _within_a_step(candidate.params[name], value, tuple(grid[name]))
            for name, value in centre.params.items()
            if name in candidate.params
        )
    )


@lru_cache(maxsize=4096)
def _within_a_step(value: Param, centre: Param, steps: tuple[Param, ...]) -> bool:
    numbers = [step for step in steps if isinstance(step, int | float)]
    if isinstance(value, int | float) and isinstance(centre, int | float):
        below = max((step for step in numbers if step < centre), default=centre)
        above = min((step for step in numbers if step > centre), default=centre)
        return below <= value <= above
    return value in steps and abs(steps.index(value) - steps.index(centre)) <= 1
