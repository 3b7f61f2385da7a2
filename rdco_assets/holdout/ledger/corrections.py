"""The ledger rows that correct a mistaken import."""

from rdco_assets.core.events import Event
from rdco_assets.holdout.ledger.rows import Snapshot


class SeriesWithdrawn(Event):
    """If its bars had been used, `object` is a copy of them, with which a new symbol block is compared."""

    symbol: str
    object: str | None


class SeriesRemoved(SeriesWithdrawn):
    kind = "series_removed"

    principal: str


class SeriesReplaced(SeriesWithdrawn):
    """`--revise` put another series in its place, within TRAIN."""

    kind = "series_replaced"


class RefreezeRequested(Event):
    """The owner's word that these series are right as stored, and wrong as frozen. `holdout_job` acts on it."""

    kind = "refreeze_requested"

    block_id: str
    symbols: tuple[str, ...]
    principal: str


class BlockRefrozen(Event):
    """`snapshots` take the place of all the block's earlier ones. Only a symbol block has `effective_bars`."""

    kind = "block_refrozen"

    block_id: str
    symbols: tuple[str, ...]
    snapshots: tuple[Snapshot, ...]
    budget: int
    effective_bars: int | None
