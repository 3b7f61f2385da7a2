"""The trials that a strategy's grid makes on a surface, and what keeps a surface or a strategy out of the sweep."""

from collections.abc import Iterator
from datetime import date

from rdco_assets.core.errors import StrategyError
from rdco_assets.core.trial import Candidate, Trial
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.core.words import counted, listed
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.settings import SweepSettings
from rdco_assets.engine.settings import EngineSettings
from rdco_assets.strategy.plugin import Plugin


def surface_refusal(settings: SurfaceSettings, scored_bars: int, sweep: SweepSettings) -> str | None:
    """Why a surface may not be swept, if there is a reason."""
    if settings.rare_state:
        return (
            "It is marked `rare_state`: a search over a handful of episodes finds only luck. Empty its `strategies` "
            "in rdco.toml, and test the idea with `rdco thesis validate`."
        )
    if scored_bars < sweep.min_scored_bars:
        earlier = ", or give an earlier `start`" if settings.start else ""
        return (
            f"It has {counted(scored_bars, 'scored bar')} in TRAIN after the warm-up, and a sweep needs "
            f"{sweep.min_scored_bars}. Add a longer history with `rdco import FILE`{earlier}."
        )
    return None


def staggered_start(name: str, settings: SurfaceSettings, surface: Surface) -> str | None:
    """A warning, if a list of symbols is scored from its oldest by default, and the youngest came a year later."""
    if settings.start or settings.universe:
        return None
    first_bars = surface.first_bars
    oldest, youngest = min(first_bars, key=first_bars.__getitem__), max(first_bars, key=first_bars.__getitem__)
    if first_bars[youngest] - first_bars[oldest] <= BARS_PER_YEAR:
        return None
    dates = surface.tape.dates
    return (
        f"The surface {name} is scored from {dates[surface.start]}, a warm-up after {oldest} starts, but {youngest} "
        f"has no bars until {dates[first_bars[youngest]]}. To score only once all its symbols exist, set "
        f'`start = "all-listed"` under `[surfaces.{name}]` first: a later change makes every cell a new trial.'
    )


def symbol_shortage(plugin: Plugin, name: str, surface: Surface) -> str | None:
    """Says so if a surface has fewer symbols than a strategy needs."""
    if (count := len(surface.tape.symbols)) >= plugin.min_symbols:
        return None
    return (
        f"It needs {plugin.min_symbols} symbols or more, and the surface has {count} with sound bars. Under "
        f"`[surfaces.{name}]` in rdco.toml, add to `symbols`, or take it off `strategies`."
    )


def strategy_refusal(plugin: Plugin, surface: Surface, sweep: SweepSettings) -> str | None:
    """Why a strategy may not be registered on a surface, if there is a reason."""
    core = [symbol for symbol in surface.tape.symbols if symbol in sweep.core_symbols]
    if core and plugin.exit_class == "mechanical":
        return f"It exits mechanically, and {listed(core)} is in `core_symbols`. Take it off this surface."
    if plugin.metadata.sleeve == "conviction-core":
        return (
            "It is a conviction thesis, and theses are not swept. Take it off this surface's `strategies`, and use "
            "`rdco thesis validate`."
        )
    if missing := [name for name in plugin.required_features if name not in surface.market.inputs.features]:
        return f"It needs {listed(missing)}, which TRAIN lacks. Add that series with `rdco import FILE`."
    try:
        plugin.horizons_on(())
    except StrategyError as error:
        return str(error)
    return None


def grid_trials(
    plugin: Plugin, name: str, settings: SurfaceSettings, surface: Surface, engine: EngineSettings, train_end: date
) -> Iterator[Trial]:
    """Every cell at every horizon, with a cell's horizons next to each other."""
    data_version = surface.data_version(plugin.features)
    engine_values, horizons = engine.model_dump(), plugin.horizons_on(settings.horizons)
    for params in plugin.cells():
        for horizon in horizons:
            candidate = Candidate(plugin.name, plugin.code_id, params, settings.members, horizon, engine_values)
            yield Trial(candidate, name, train_end, data_version)
