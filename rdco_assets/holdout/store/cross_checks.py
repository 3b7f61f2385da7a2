"""How each download compared with the bars that were already stored. Only dates are kept, never a price."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.data.join import Comparison
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.storage.tables import CROSS_CHECKS
from rdco_assets.storage.warehouse import Writer


@dataclass(frozen=True)
class CrossCheck:
    """A row of `cross_checks`. It is `binding` if research had not been served the symbol yet."""

    symbol: str
    source: str
    against: str
    compared: list[date]
    far_apart: list[date]
    binding: bool

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.compared, self.far_apart)


def disputes(stores: Stores) -> list[CrossCheck]:
    """The checks that found returns far apart."""
    with stores.warehouse.read() as tables:
        return tables.rows(CROSS_CHECKS, CrossCheck, "len(far_apart) > 0 ORDER BY symbol, source")


def record_checks(tables: Writer, checks: Sequence[CrossCheck], revised: Collection[str]) -> None:
    """Keep one row for each symbol and source. A revision settles every dispute about its symbol."""
    tables.delete(CROSS_CHECKS, "symbol", list(revised))
    symbols = list({check.symbol for check in checks} - set(revised))
    earlier = tables.rows(CROSS_CHECKS, CrossCheck, "symbol IN (SELECT unnest(?::VARCHAR[]))", symbols)
    rows = {(check.symbol, check.source): check for check in earlier}
    for check in (check for check in checks if check.symbol not in revised):
        old, again = rows.get((check.symbol, check.source), check), set(check.compared)
        compared = sorted({*old.compared, *again})
        far_apart = sorted({*(day for day in old.far_apart if day not in again), *check.far_apart})
        binding = check.binding or (old.binding and far_apart == old.far_apart)
        rows[check.symbol, check.source] = CrossCheck(
            check.symbol, check.source, check.against, compared, far_apart, binding
        )
    tables.delete(CROSS_CHECKS, "symbol", symbols)
    tables.insert(CROSS_CHECKS, rows.values())
