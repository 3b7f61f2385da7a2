"""Each asset's data version. None is a plain hash of a value past the wall, which guesses could be tested against."""

from collections.abc import Collection
from functools import cached_property

from rdco_assets.core.errors import ConfigError, RefusedError
from rdco_assets.core.ids import content_id
from rdco_assets.execution.decisions import BreaksResolved, Decision, Halted, Resumed
from rdco_assets.holdout.ledger.corrections import SeriesWithdrawn
from rdco_assets.holdout.ledger.rows import Imported, ListImported, Recovered
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.storage.tables import LUCK_DRAWS, TRIAL_RETURNS
from rdco_assets.storage.trading_tables import TRADING_TABLES
from rdco_assets.storage.warehouse import Reader
from rdco_assets.validation.gates.stages import THESIS_SURFACE
from rdco_assets.workflows.data.train import check_symbols
from rdco_assets.workflows.lineage.dependencies import DEPENDENCIES, SIDE_TABLES, TABLE_OF
from rdco_assets.workflows.lineage.hashes import value_id
from rdco_assets.workflows.lineage.train_version import surfaces_version, train_version
from rdco_assets.workflows.research.strategy_files import file_name, present_file_id
from rdco_assets.workflows.state import WorkspaceState

EMPTY = "empty"
# Of a surface's settings, these decide which bars it has. The others decide what is tried on them.
_LAYOUT = {"symbols", "universe", "start", "cycle_starts", "rare_state", "comparison"}
_SWEEP_LAYOUT = {"warmup_bars", "min_scored_bars"}
# A trial's returns are many, and are written with its row or not at all. A signature depends on the workspace's key.
_SUMS = {TRIAL_RETURNS: "0", LUCK_DRAWS: "sum(hash(trial_ids, maxima))"}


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
        if stored := self.read_all_but_tables(assets):
            with self._workspace.warehouse.read() as reader:
                self._known |= {asset: self._of_tables(reader, asset) for asset in stored}
        return {asset: self._known[asset] for asset in assets}

    def read_all_but_tables(self, assets: Collection[str]) -> list[str]:
        """Call it with the warehouse closed, so that a halt need not wait for TRAIN. Returns the assets left."""
        parts = {asset: self._parts(asset) for asset in assets if asset not in self._known}
        self._known |= {asset: value_id(own) for asset, own in parts.items() if own is not None}
        return [asset for asset, own in parts.items() if own is None]

    def _of_tables(self, reader: Reader, asset: str) -> str:
        table, others = TABLE_OF[asset], SIDE_TABLES.get(asset, ())
        sums = {own: _SUMS.get(own, "sum(hash(t))") for own in (table, *others)}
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
                return holdout.policy.gates, state.book.n, sorted(holdout.failed), self._theses()
            case "trading_settings":
                sections = config.trading, config.sizing, config.drift, config.engine, config.data
                return *sections, list(holdout.anchor_records)
            case "landed_bars":
                kinds = Imported | ListImported | SeriesWithdrawn | Recovered
                changes = sum(isinstance(row.event, kinds) for row in state.history.rows)
                landed = manifest(self._workspace.stores).values()
                spans = [(own.symbol, own.first_date, own.last_date, own.row_count) for own in landed]
                return changes, spans, state.as_of
            case "holdout_blocks":
                blocks = holdout.all_blocks.values()
                return [(b.id, b.state, b.start, b.end, b.budget, b.spent, b.burned, len(b.snapshots)) for b in blocks]
            case "train":
                if (head := state.history.head) not in state.train_parts:
                    state.train_parts[head] = self.train_refusal or self._train()
                return state.train_parts[head]
            case "sweep_plan" | "live_feed":
                return self.read(DEPENDENCIES[asset])
        return None

    @property
    def _overrides(self) -> int:
        """The owner's, which change an account and no table. The kill switch fires within a plan."""
        rows = (row for row in self._state.history.of(Decision) if isinstance(row, Halted | Resumed | BreaksResolved))
        return sum(row.principal.startswith("user:") for row in rows)

    def _train(self) -> object:
        config = self._config
        return (
            surfaces_version(self._state),
            config.data.trusted,
            {name: surface.model_dump(include=_LAYOUT) for name, surface in config.surfaces.items()},
            config.sweep.model_dump(include=_SWEEP_LAYOUT),
            len(self._state.history.of(Recovered)),  # A recovery empties the tables that were computed from it.
        )

    def _theses(self) -> object:
        """Their bars and anchor records in TRAIN. Their symbols need be on no surface."""
        state, end = self._state, self._state.holdout.train_end
        theses = (trial for trial in state.book.trials.values() if trial.surface == THESIS_SURFACE)
        symbols = {symbol for trial in theses for symbol in trial.candidate.symbols}
        if not (symbols and end):
            return None
        records = [row for row, record in state.holdout.anchor_records.items() if record.on <= end]
        return records, self.train_refusal or train_version(state, "theses", symbols)
