"""TRAIN as research gets it: the feed, less what is quarantined, laid out as the configured surfaces."""

from collections.abc import Collection, Mapping, Set
from dataclasses import astuple, dataclass, replace
from datetime import date

import polars as pl

from rdco_assets.core.errors import ConfigError, DataError, RefusedError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import listed, suggestion
from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import Fault, PriceRule, Quality, false_prices, format_1_false_prices, inspect
from rdco_assets.data.settings import SurfaceSettings
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.plan import surface_refusal
from rdco_assets.discovery.settings import SweepSettings
from rdco_assets.holdout.feeds.train import train_feed
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.storage.table import Table
from rdco_assets.storage.tables import BARS, COVERAGE, CUSTOM_FEATURES, DATA_QUALITY, FEATURES, MISSING_MEMBERS
from rdco_assets.workflows.state import WorkspaceState
from rdco_assets.workspace import Config, Workspace


@dataclass(frozen=True, eq=False)
class Train:
    """`surfaces` are those that may be swept; `refused` says why each of the others may not."""

    feed: Feed
    quality: list[Quality]
    surfaces: Mapping[str, Surface]
    refused: Mapping[str, str]

    @property
    def quarantined(self) -> list[str]:
        return [found.symbol for found in self.quality if found.faults]

    def require_surfaces(self) -> None:
        if not self.surfaces:
            reasons = " ".join(f"{name}: {reason}" for name, reason in self.refused.items())
            raise RefusedError(f"No surface can be swept. {reasons}")


def check_symbols(workspace: Workspace, holdout: HoldoutState) -> None:
    """Refuse a configuration that names a symbol with no bars or an index with no list, which is most likely a typo."""
    landed = [series.symbol for series in manifest(workspace.stores).values() if series.kind == "bars"]
    if not workspace.config.surfaces:
        raise ConfigError("rdco.toml has no surface. Add a `[surfaces.NAME]` section with `symbols` and `strategies`.")
    required = {f"surfaces.{name}": surface.listed_symbols for name, surface in workspace.config.surfaces.items()}
    for section, symbols in ({"data": (workspace.config.data.benchmark,)} | required).items():
        if absent := [symbol for symbol in symbols if symbol not in landed]:
            raise ConfigError(
                f"rdco.toml: `{section}` has {listed(absent)}, for which no bars are imported."
                + (suggestion(absent[0], set(landed) - set(symbols)) or " Import them, or correct the name.")
            )
    indexes = [version.name for version in holdout.newest_lists.values() if version.holds == "membership"]
    for name, surface in workspace.config.surfaces.items():
        if surface.universe and surface.universe not in indexes:
            raise ConfigError(
                f"rdco.toml: `surfaces.{name}` follows {surface.universe}, whose membership is not imported."
                + (suggestion(surface.universe, indexes) or " Import it, or correct the name.")
            )


def load_train(state: WorkspaceState, earlier_end: date = date.max) -> Train:
    """TRAIN, for a workflow's own use. What reaches a user or a strategy goes through `state.serve` first."""
    workspace, config, train_end = state.workspace, state.workspace.config, min(state.require_train_end(), earlier_end)
    check_symbols(workspace, state.holdout)
    feed = read_feed(workspace, state.holdout, train_end, config.listed_symbols, config.universes)
    quality = judge_quality(workspace, feed)
    faults = {found.symbol: found.faults for found in quality if found.faults}
    if feed.benchmark in faults:
        raise DataError(
            f"The benchmark {feed.benchmark} cannot be trusted: {'; '.join(faults[feed.benchmark])}. "
            "Import better bars with `rdco import --revise`, or if these are right, name it in `data.trusted`."
        )
    built = {name: _surface(feed, settings, faults, config.sweep) for name, settings in config.surfaces.items()}
    surfaces = {name: surface for name, surface in built.items() if isinstance(surface, Surface)}
    surfaces |= _counted_before(state, feed, surfaces, faults.keys())
    return Train(feed, quality, surfaces, {name: why for name, why in built.items() if isinstance(why, str)})


def read_feed(
    workspace: Workspace, holdout: HoldoutState, end: date, symbols: Collection[str], universes: Collection[str] = ()
) -> Feed:
    return train_feed(workspace.stores, holdout, end, symbols, workspace.config.data.cash_rate_percent, universes)


def judge_quality(workspace: Workspace, feed: Feed, judge_prices: PriceRule = false_prices) -> list[Quality]:
    """Each symbol's faults in a feed of TRAIN, with their dates, less those of symbols that the owner trusts."""
    quality = {symbol: inspect(symbol, rows, judge_prices, dated=True) for symbol, rows in feed.bars.items()}
    for check in disputes(workspace.stores):
        if check.symbol in quality and check.binding and check.comparison.contradicts(feed.end):
            fault = Fault(f"{check.source} and {check.against} contradict each other", min(check.far_apart))
            quality[check.symbol] = replace(quality[check.symbol], faults=(*quality[check.symbol].faults, fault.dated))
    return [
        replace(inspected, faults=()) if symbol in workspace.config.data.trusted else inspected
        for symbol, inspected in quality.items()
    ]


def _surface(feed: Feed, settings: SurfaceSettings, barred: Collection[str], sweep: SweepSettings) -> Surface | str:
    """The surface, or why it may not be swept."""
    members = [symbol for symbol in settings.symbols if symbol not in barred]
    if settings.universe:
        roster = feed.roster(settings.universe, barred)
        if not roster.symbols:
            return f"No member of {settings.universe} has sound bars in TRAIN. Import its history, and its members'."
        surface = feed.index_surface(roster, sweep.warmup_bars, members, settings.start)
        scored_bars = int(surface.market.members.iloc[surface.start :].any(axis=1).sum())
    else:
        if not members:
            return 'All of its symbols are quarantined. `rdco sql "FROM data_quality"` says why. Import sound bars.'
        history_bars = feed.history_bars(members)
        if refusal := surface_refusal(settings, max(0, history_bars - sweep.warmup_bars), sweep):
            return refusal
        if settings.start == "all-listed" and (unborn := [s for s in members if feed.bars[s].is_empty()]):
            return f'Its `start` is "all-listed", and TRAIN has no bars of {listed(unborn)}. Give a date instead.'
        surface = feed.surface(members, sweep.warmup_bars).starting(settings.start, sweep.warmup_bars)
        scored_bars = max(0, history_bars - surface.start)
    if refusal := surface_refusal(settings, scored_bars, sweep):
        return refusal
    return replace(surface, cycle_starts=settings.cycle_starts)


def _counted_before(
    state: WorkspaceState, feed: Feed, surfaces: Mapping[str, Surface], barred: Set[str]
) -> dict[str, Surface]:
    """The surfaces whose trials were counted under format 1's quarantine. They keep their ids, and are outdated."""
    config, book = state.workspace.config, state.book
    versions = {(t.candidate.code_id, t.data_version) for t in book.trials.values() if t.train_end == feed.end}

    def has_trials(surface: Surface) -> bool:
        return any(surface.data_version(book.strategies[code].features) == version for code, version in versions)

    untried = [name for name, surface in surfaces.items() if versions and not has_trials(surface)]
    quality = judge_quality(state.workspace, feed, format_1_false_prices) if untried else []
    once_barred = {found.symbol for found in quality if found.faults}
    return {
        name: replace(surfaces[name], counted_as=old, screening=surfaces[name].screened_version)
        for name in (untried if once_barred != barred else ())
        if isinstance(old := _surface(feed, config.surfaces[name], once_barred, config.sweep), Surface)
        and has_trials(old)
    }


def current_trials(config: Config, book: TrialBook, train: Train) -> dict[str, list[Trial]]:
    """By surface, the trials whose data and engine settings are today's. An edit to a strategy's file retires none."""
    engine = config.engine.model_dump()
    current = {}
    for name, surface in train.surfaces.items():
        versions = {key: surface.data_version(strategy.features) for key, strategy in book.strategies.items()}
        current[name] = [
            trial
            for trial in book.trials.values()
            if trial.data_version == versions[trial.candidate.code_id]
            and trial.train_end == train.feed.end
            and trial.candidate.symbols == config.surfaces[name].members
            and trial.candidate.engine == engine
        ]
    return current


def publish(state: WorkspaceState, train: Train, assets: Collection[str] = (BARS.name, FEATURES.name)) -> None:
    """Write `bars`, `features` or both, with the tables that say what is missing from them."""
    state.serve(train.feed)
    sound = [found.symbol for found in train.quality if not found.faults]
    covered = {name: surface.coverage for name, surface in train.surfaces.items() if surface.coverage}
    rows: dict[Table, list[tuple[object, ...]]] = {
        DATA_QUALITY: [_quality_row(found) for found in train.quality],
        COVERAGE: [(name, *astuple(y), y.missing_share) for name, own in covered.items() for y in own.years],
        MISSING_MEMBERS: [(name, *astuple(member)) for name, own in covered.items() for member in own.missing],
    }
    custom = [(name, *row) for name, own in train.feed.custom.items() for row in own.select("date", "close").rows()]
    with state.workspace.warehouse.write() as tables:
        if BARS.name in assets:
            tables.replace(
                BARS, pl.concat(train.feed.bars[s].with_columns(symbol=pl.lit(s, pl.Categorical)) for s in sound)
            )
            for table, values in rows.items():
                tables.replace(table, table.frame(values))
        if FEATURES.name in assets:
            tables.replace(FEATURES, train.feed.features)
            tables.replace(CUSTOM_FEATURES, CUSTOM_FEATURES.frame(custom))


def _quality_row(found: Quality) -> tuple[object, ...]:
    counts = found.bars, found.missing_sessions, found.off_calendar, found.stale_bars
    return found.symbol, *counts, "; ".join(found.faults) or None, found.halted_bars, found.misprinted_bars
