"""The three stores that the holdout works with."""

from dataclasses import dataclass

from rdco_assets.core.errors import IntegrityError
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.store.vault import Vault
from rdco_assets.storage.chain import History
from rdco_assets.storage.warehouse import Warehouse


@dataclass(frozen=True)
class Stores:
    warehouse: Warehouse
    ledger: Ledger
    vault: Vault

    def history(self) -> History:
        """The ledger, once it and the key have been found sound."""
        self.vault.check_key()
        history = self.ledger.read()
        if not history.entries:
            self.check_never_used()
        return history

    def check_never_used(self) -> None:
        """Raise if an empty ledger stands beside a vault in use. The anchor is older than any vault file."""
        if self.ledger.anchor() is None and self.vault.names():
            raise IntegrityError("The vault holds data, but the ledger and its anchor are both missing.")

    def create(self) -> None:
        """Make the key, the warehouse and the anchor, where they have never existed."""
        self.history()
        self.vault.create()
        self.ledger.append()
