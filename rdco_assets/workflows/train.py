"""TRAIN as research gets it: the feed, less what is quarantined, laid out as the configured surfaces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from rdco_assets.core.errors import ConfigError, DataError
from rdco_assets.core.trial import Trial
from rdco_assets.core.words import listed, suggestion
from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import Quality, inspect
from rdco_assets.data.surface import Surface
from rdco_assets.discovery.plan import surface_refusal
from rdco_assets.holdout.events import Served
from rdco_assets.holdout.landing import manifest
from rdco_assets.holdout.wall import train_feed
from rdco_assets.storage.tables import BARS, DATA_QUALITY, FEATURES
from rdco_assets.workflows.situation import Situation
from rdco_assets.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Train:
    """`surfaces` are those that may be swept; `refused` says why each of the others may not."""

    feed: Feed
    quality: list[Quality]
    surfaces: Mapping[str, Surface]
    refused: Mapping[str, str]


def check_symbols(workspace: Workspace) -> None:
    """Refuse a configuration that names a symbol with no bars, which is most likely a typo."""
    landed = [one.symbol for one in manifest(workspace.stores).values() if one.kind == "bars"]
    if not workspace.config.surfaces:
        raise ConfigError("rdco.toml has no surface. Add a `[surfaces.NAME]` section with `symbols` and `strategies`.")
    wanted = {f"surfaces.{name}": surface.symbols for name, surface in workspace.config.surfaces.items()}
    for section, symbols in ({"data": (workspace.config.data.benchmark,)} | wanted).items():
        if absent := [symbol for symbol in symbols if symbol not in landed]:
            raise ConfigError(
                f"rdco.toml: `{section}` has {listed(absent)}, for which no bars are imported."
                + (suggestion(absent[0], set(landed) - set(symbols)) or " Import them, or correct the name.")
            )


def load_train(situation: Situation) -> Train:
    """TRAIN, for a workflow's own use. What reaches a user or a strategy goes through `serve` first."""
    workspace, train_end = situation.workspace, situation.require_train_end()
    config = workspace.config
    check_symbols(workspace)
    symbols = {symbol for surface in config.surfaces.values() for symbol in surface.symbols}
    feed = train_feed(workspace.stores, train_end, situation.benchmark, symbols, config.data.cash_rate_percent)
    quality = [inspect(symbol, rows) for symbol, rows in feed.bars.items()]
    faults = {found.symbol: found.faults for found in quality if found.faults}
    if situation.benchmark in faults:
        raise DataError(
            f"The benchmark {situation.benchmark} cannot be trusted: {'; '.join(faults[situation.benchmark])}. "
            "Import better bars with `rdco import --revise`."
        )
    surfaces, refused = {}, {}
    for name, settings in config.surfaces.items():
        members = [symbol for symbol in settings.symbols if symbol not in faults]
        scored_bars = max(0, feed.history_bars(members) - config.sweep.warmup_bars)
        if not members:
            refused[name] = "All of its symbols are quarantined. The `data_quality` table says why."
        elif refusal := surface_refusal(settings, scored_bars, config.sweep):
            refused[name] = refusal
        else:
            surfaces[name] = replace(
                feed.surface(members, config.sweep.warmup_bars), cycle_starts=settings.cycle_starts
            )
    return Train(feed, quality, surfaces, refused)


def serve(situation: Situation, feed: Feed) -> Situation:
    """Record that a feed has been handed out, which bars its dates from ever being sealed."""
    known = {symbol for served in situation.history.of(Served) for symbol in served.symbols}
    new, through = tuple(sorted(set(feed.bars) - known)), situation.holdout.served_through
    if not new and through and through >= feed.end:
        return situation.record()
    return situation.record(Served(through=max(feed.end, through or feed.end), symbols=new))


def current_trials(situation: Situation, train: Train) -> dict[str, list[Trial]]:
    """By surface, the trials whose data and engine settings are today's. An edit to a strategy's file retires none."""
    config, book = situation.workspace.config, situation.book
    engine = config.engine.model_dump()
    current = {}
    for name, surface in train.surfaces.items():
        versions = {key: surface.data_version(one.features) for key, one in book.strategies.items()}
        current[name] = [
            trial
            for trial in book.trials.values()
            if trial.data_version == versions[trial.candidate.code_id]
            and trial.train_end == train.feed.end
            and trial.candidate.symbols == config.surfaces[name].symbols
            and trial.candidate.engine == engine
        ]
    return current


def publish(workspace: Workspace) -> None:
    """Write `bars`, `features` and `data_quality`."""
    with workspace.lock():
        situation = Situation.of(workspace)
        train = load_train(situation)
        serve(situation, train.feed)
        sound = [found.symbol for found in train.quality if not found.faults]
        bars = pl.concat(train.feed.bars[symbol].with_columns(symbol=pl.lit(symbol)) for symbol in sound)
        quality = [
            (q.symbol, q.bars, q.missing_sessions, q.off_calendar, "; ".join(q.faults) or None) for q in train.quality
        ]
        with workspace.warehouse.write() as tables:
            tables.replace(BARS, bars)
            tables.replace(FEATURES, train.feed.features)
            tables.replace(DATA_QUALITY, pl.DataFrame(quality, DATA_QUALITY.schema, orient="row"))
