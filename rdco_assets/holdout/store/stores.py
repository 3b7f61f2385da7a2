"""The three stores that the holdout works with."""

from dataclasses import dataclass

from rdco_assets.core.errors import IntegrityError
from rdco_assets.holdout.ledger.storage import Ledger, StoredLedger
from rdco_assets.holdout.store.vault import Vault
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

    def check_never_used(self) -> None:
        """Raise if an empty ledger stands beside a vault in use. The checkpoint is older than any vault file."""
        if self.ledger.checkpoint() is None and self.vault.names():
            raise IntegrityError("The vault holds data, but the ledger and its checkpoint are both missing.")

    def create(self, ledger: Ledger) -> None:
        """Make the key, the warehouse and the checkpoint, where they have never existed."""
        self.vault.create()
        ledger.append()
