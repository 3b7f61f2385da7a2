"""What several pages read, read once, and the names that they give to trials and mandates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rdco_assets.core.words import marked
from rdco_assets.execution.account import Account
from rdco_assets.execution.mandates import short_names
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.storage.table import Table
from rdco_assets.storage.tables import GATE_RESULTS
from rdco_assets.validation.gates.dsr import dsr_title
from rdco_assets.workflows.state import WorkspaceState, load_accounts
from rdco_assets.workflows.views.asset_pages.layout import PREVIEW_ROWS
from rdco_assets.workflows.views.asset_pages.progress import Progress
from rdco_assets.workspace import Config

GATED_DSR = "coalesce(joint_dsr, dsr)"


@dataclass(frozen=True, eq=False)
class Sources:
    state: WorkspaceState

    @property
    def config(self) -> Config:
        return self.state.workspace.config

    @cached_property
    def holdout(self) -> HoldoutState:
        return self.state.holdout

    @cached_property
    def progress(self) -> Progress:
        return Progress.read(self.state)

    @cached_property
    def accounts(self) -> list[Account]:
        return list(load_accounts(self.state.workspace).values())

    @cached_property
    def mandate_names(self) -> dict[str, str]:
        """By id, short enough for a table."""
        grants = {grant.mandate: grant for grant in self.state.grants}
        names = short_names(list(grants.values()))
        return {key: marked(name, grants[key].is_synthetic) for key, name in names.items()}

    @cached_property
    def dsr_title(self) -> str:
        """The heading of `GATED_DSR`."""
        return dsr_title(self.query(f"SELECT count(joint_dsr) FROM {GATE_RESULTS}") != [(0,)])

    def query(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        return self.state.workspace.warehouse.query(sql, *params)

    def first_rows(self, table: Table, columns: str, order: str) -> list[tuple[Any, ...]]:
        """As many as a preview shows."""
        return self.query(f"SELECT {columns} FROM {table} ORDER BY {order}, rowid LIMIT {PREVIEW_ROWS}")

    def trial_name(self, trial_id: str) -> str:
        """What it is, its id and its surface."""
        if (trial := self.state.book.trials.get(trial_id)) is None:
            return f"A trial that the ledger lacks [{trial_id}]"
        where = self.config.surface_title(trial.surface, trial.candidate.symbols)
        return f"{trial.candidate.label} [{trial_id}] on {where}"

    def symbol_title(self, symbol: str) -> str:
        return marked(symbol, symbol in self.config.invented_symbols)

    def at_broker(self, name: str, broker: str) -> str:
        """The broker is named only where there is more than one."""
        return f"{name} at {broker}" if len(self.accounts) > 1 else name

    def mandate_name(self, mandate: str, broker: str) -> str:
        return self.at_broker(self.mandate_names.get(mandate, mandate), broker)
