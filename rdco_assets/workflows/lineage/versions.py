"""Each asset's data version. None is a plain hash of a value past the wall, which guesses could be tested against."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import date
from functools import cache, cached_property
from pathlib import Path

from pydantic_core import to_jsonable_python

from rdco_assets.core.errors import ConfigError, HoldoutAccessError, RefusedError
from rdco_assets.core.ids import array_id, content_id
from rdco_assets.data.feed import Feed
from rdco_assets.execution.decisions import BreaksResolved, Decision, Halted, Resumed
from rdco_assets.holdout.ledger.corrections import SeriesWithdrawn
from rdco_assets.holdout.ledger.rows import Imported, ListImported, Recovered
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.holdout.store.landing import Landed, manifest
from rdco_assets.storage.tables import TRIAL_RETURNS
from rdco_assets.storage.trading_tables import TRADING_TABLES
from rdco_assets.storage.warehouse import Reader
from rdco_assets.workflows.data.train import check_symbols, read_feed
from rdco_assets.workflows.lineage.dependencies import DEPENDENCIES, SIDE_TABLES, TABLE_OF
from rdco_assets.workflows.lineage.record import editing_record, read_record
from rdco_assets.workflows.research.strategy_files import file_name, present_file_id
from rdco_assets.workflows.state import WorkspaceState

EMPTY = "empty"
# Of a surface's settings, these decide which bars it has. The others decide what is tried on them.
_LAYOUT = {"symbols", "universe", "start", "cycle_starts", "rare_state", "comparison"}
_SWEEP_LAYOUT = {"warmup_bars", "min_scored_bars"}


@cache
def code_version() -> str:
    """A hash of rdco's own source, so that an upgrade puts what was computed out of date."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return content_id([hashlib.sha256(path.read_bytes()).hexdigest() for path in sources])


class Versions:
    """Each is worked out when it is first asked for, and then kept. After a write, make a new one."""

    def __init__(self, state: WorkspaceState) -> None:
        self._state, self._workspace, self._config = state, state.workspace, state.workspace.config
        self._known: dict[str, str] = {}

    def __getitem__(self, asset: str) -> str:
        if asset not in self._known:
            self.read([asset])
        return self._known[asset]

    def read(self, assets: Collection[str]) -> dict[str, str]:
        if new := [asset for asset in assets if asset not in self._known]:
            with self._workspace.warehouse.read() as reader:
                for asset in new:
                    parts = self._parts(asset)
                    self._known[asset] = self._of_tables(reader, asset) if parts is None else _id(parts)
        return {asset: self._known[asset] for asset in assets}

    def _of_tables(self, reader: Reader, asset: str) -> str:
        table, others = TABLE_OF[asset], SIDE_TABLES.get(asset, ())
        # A trial's returns are many, and are written with its row or not at all.
        sums = {own: "0" if own is TRIAL_RETURNS else "sum(hash(t))" for own in (table, *others)}
        found = [reader.tuples(f"SELECT count(*), {total} FROM {own} t")[0] for own, total in sums.items()]
        if not any(rows for rows, _ in found):
            return EMPTY
        version = content_id(found, self._overrides if asset == "broker_state" else 0)
        return self._workspace.stores.sign(version) if table in TRADING_TABLES else version  # They hold live prices.

    @cached_property
    def train_refusal(self) -> str | None:
        """Why there is no TRAIN to read."""
        try:
            self._state.require_train_end()
            check_symbols(self._workspace, self._state.holdout)
        except (ConfigError, RefusedError) as error:
            return str(error)
        return None

    def _parts(self, asset: str) -> object:
        """What its version is a hash of, or None if that is its table."""
        state, config, holdout = self._state, self._config, self._state.holdout
        match asset:
            case "strategy_files":
                files = {name: list(map(file_name, surface.strategies)) for name, surface in config.surfaces.items()}
                return files, [present_file_id(self._workspace.root / file) for own in files.values() for file in own]
            case "sweep_settings":
                return config.engine, config.sweep, {name: own.horizons for name, own in config.surfaces.items()}
            case "audit_settings":
                return config.audit
            case "gate_policy":
                anchors = [row for row, record in holdout.anchor_records.items() if record.on <= self._train_end]
                return holdout.policy.gates, state.book.n, sorted(holdout.failed), anchors
            case "trading_settings":
                sections = config.trading, config.sizing, config.drift, config.engine, config.data
                return *sections, list(holdout.anchor_records)
            case "landed_bars":
                kinds = Imported | ListImported | SeriesWithdrawn | Recovered
                changes = sum(isinstance(row.event, kinds) for row in state.history.rows)
                spans = [(own.symbol, own.first_date, own.last_date, own.row_count) for own in self._landed]
                return changes, spans, state.as_of
            case "holdout_blocks":
                blocks = holdout.all_blocks.values()
                return [(b.id, b.state, b.start, b.end, b.budget, b.spent, b.burned, len(b.snapshots)) for b in blocks]
            case "train":
                return self.train_refusal or self._train
            case "sweep_plan" | "live_feed":
                return self.read(DEPENDENCIES[asset])
        return None

    @property
    def _train_end(self) -> date:
        return self._state.holdout.train_end or date.min

    @cached_property
    def _landed(self) -> list[Landed]:
        return list(manifest(self._workspace.stores).values())

    @property
    def _overrides(self) -> int:
        """The owner's, which change an account and no table. The kill switch fires within a plan."""
        rows = (row for row in self._state.history.of(Decision) if isinstance(row, Halted | Resumed | BreaksResolved))
        return sum(row.principal.startswith("user:") for row in rows)

    @cached_property
    def _train(self) -> object:
        workspace, config, holdout, end = self._workspace, self._config, self._state.holdout, self._train_end
        blocks = [(block.symbols, block.state == "TRAIN") for block in holdout.symbol_blocks.values()]
        checks = disputes(workspace.stores)
        contradicted = {own.symbol for own in checks if own.binding and own.comparison.contradicts(end)}
        source = _id(
            sorted(contradicted),
            [own.object for own in self._landed],
            [version.object for version in holdout.newest_lists.values()],
            (end, config.listed_symbols, sorted(config.universes), config.data.cash_rate_percent, code_version()),
            blocks and (blocks, sorted(holdout.served_symbols)),
        )
        known_source, bars = read_record(workspace).train
        if known_source != source:
            try:
                feed = read_feed(workspace, holdout, end, config.listed_symbols, config.universes)
            except HoldoutAccessError as refusal:
                return str(refusal)
            bars = _id(_feed_version(feed, config.universes), sorted(contradicted & feed.bars.keys()))
            with editing_record(workspace) as record:
                record.train = source, bars
        return (
            bars,
            config.data.trusted,
            {name: surface.model_dump(include=_LAYOUT) for name, surface in config.surfaces.items()},
            config.sweep.model_dump(include=_SWEEP_LAYOUT),
            len(self._state.history.of(Recovered)),  # A recovery empties the tables that were computed from it.
        )


def _feed_version(feed: Feed, universes: Iterable[str]) -> str:
    frames = {"": feed.features, **feed.bars, **feed.custom}
    rosters = [feed.roster(name) for name in sorted(universes)]
    return _id(
        feed.end,
        {name: array_id(*(column.to_numpy() for column in rows)) for name, rows in frames.items() if len(rows)},
        [(own.tickers, hashlib.sha256(own.listed.tobytes() + own.columns.tobytes()).hexdigest()) for own in rosters],
    )


def _id(*parts: object) -> str:
    return content_id(to_jsonable_python(parts))
