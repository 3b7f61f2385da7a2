"""The three stores that the holdout works with."""

from dataclasses import dataclass

from rdco_assets.core.errors import IntegrityError
from rdco_assets.core.events import Event
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.ledger.marker import MARKER_NAME, Marker, read_marker
from rdco_assets.holdout.ledger.storage import Ledger, StoredLedger
from rdco_assets.holdout.store.vault import Vault
from rdco_assets.storage.tables import LEDGER
from rdco_assets.storage.warehouse import Warehouse


@dataclass(frozen=True)
class Stores:
    warehouse: Warehouse
    ledger: StoredLedger
    vault: Vault

    def open_ledger(self) -> Ledger:
        """Reads it, once it and the key have been found sound."""
        self.vault.check_key()
        if not (history := self.ledger.read()):
            self.check_never_used()
        return Ledger(self.ledger, history)

    def sign(self, text: str) -> str:
        return self.vault.sign(text)

    def check_never_used(self) -> None:
        """Raise if an empty ledger stands beside a vault in use. The checkpoint is older than any vault file."""
        if self.ledger.checkpoint() is None and self.vault.names():
            raise IntegrityError("The vault holds data, but the ledger and its checkpoint are both missing.")
        self.check_not_missing()

    def missing_ledger(self) -> Marker | None:
        """The marker, if nothing else is left of the ledger that it records, as after `git clone` or `git clean`."""
        marker, checkpoint = read_marker(self.ledger.marker_path), self.ledger.checkpoint()
        if marker is None or (checkpoint and (checkpoint.rows or not marker.first_row)) or self.vault.names():
            return None
        return None if self.warehouse.query(f"SELECT 1 FROM {LEDGER} LIMIT 1") else marker

    def check_not_missing(self) -> None:
        if marker := self.missing_ledger():
            raise IntegrityError(
                f"The ledger is missing. {MARKER_NAME} records {marker.description}, but git does not keep "
                "warehouse/ or .rdco/, which held it. `rdco restore FILE .` brings them back from a backup. For a "
                "search that owes nothing to the earlier one, `rdco ledger start-afresh` counts from zero."
            )

    def start_with(self, first_row: Event) -> None:
        """Make a key and a ledger in place of missing ones."""
        self.vault.create()
        Ledger(self.ledger, History()).append(first_row)

    def create(self, ledger: Ledger) -> None:
        """Make the key, the warehouse and the checkpoint, where they have never existed."""
        self.vault.create()
        ledger.append()
