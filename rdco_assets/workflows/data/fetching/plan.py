"""What to ask a source for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from rdco_assets.data.vendors.source import EARLIEST, Connection
from rdco_assets.holdout.ledger.history import History
from rdco_assets.holdout.store.landing import Landed
from rdco_assets.workflows.data.fetching.record import SourceRecord
from rdco_assets.workspace import Workspace

# A download starts this long before the stored rows end, so that the two are joined on returns.
OVERLAP = timedelta(days=21)
# A past member that a source lacks is left alone for this long.
ASK_AGAIN_AFTER = timedelta(days=90)


@dataclass(frozen=True)
class FetchRequest:
    """One fetch. With `named`, the user chose the source or the symbols."""

    workspace: Workspace
    connection: Connection
    progress: Callable[[str], None]
    is_sealed: bool
    revise: bool
    named: bool

    @property
    def today(self) -> date:
        return self.connection.clock.now().date()

    def read_history(self) -> History:
        """Downloads do not hold the lock, so a sweep or an import may have come since the fetch began."""
        return self.workspace.stores.ledger.read()


@dataclass(frozen=True)
class SymbolsToFetch:
    """The `optional` symbols are those that a vendor may well lack. A cross-check is compared, and adds no row."""

    symbols: tuple[str, ...]
    optional: Collection[str] = ()
    is_cross_check: bool = False


@dataclass(frozen=True)
class Plan:
    """`starts` has the first date to ask for, for each symbol that is neither up to date nor known to be lacking."""

    starts: Mapping[str, date]
    current: int
    lacking: int


def plan(
    request: FetchRequest, to_fetch: SymbolsToFetch, stored: Mapping[str, Landed], known: SourceRecord, newest: date
) -> Plan:
    """Before the seal, a source is asked once for all of a stored series. After it, that would change TRAIN."""
    starts, current, lacking = {}, 0, 0
    for symbol in to_fetch.symbols:
        landed, through = stored.get(symbol), known.through.get(symbol)
        lacked_on = known.lacking.get(symbol, date.min)
        if to_fetch.is_cross_check and not landed:
            continue
        if request.revise:
            starts[symbol] = EARLIEST
        elif symbol in to_fetch.optional and request.today - lacked_on < ASK_AGAIN_AFTER:
            lacking += 1
        elif not landed or (not through and (to_fetch.is_cross_check or not request.is_sealed)):
            starts[symbol] = EARLIEST
        else:
            reached = min(landed.last_date, through or date.max)
            if through and reached >= (min(newest, landed.last_date) if to_fetch.is_cross_check else newest):
                current += 1
            else:
                starts[symbol] = min(reached, newest) - OVERLAP
    return Plan(starts, current, lacking)
