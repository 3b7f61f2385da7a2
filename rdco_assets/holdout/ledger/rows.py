"""The ledger rows of the holdout. docs/ledger.md describes each."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from rdco_assets.core.events import Event, FrozenCandidate
from rdco_assets.core.trial import Param
from rdco_assets.data.listing import ListKind
from rdco_assets.holdout.ledger.trials import Counted
from rdco_assets.holdout.ledger.watches import Hedge
from rdco_assets.holdout.settings import Policy
from rdco_assets.validation.gates.settings import RuleName
from rdco_assets.validation.verdict.rule import Interval, TrainRecord
from rdco_assets.validation.verdict.settings import VerdictSettings

Verdict = Literal["PASS", "FAIL"]
Span = tuple[date, date]


class ImportedSeries(BaseModel):
    symbol: str
    source: str
    added: int
    revised: int


class Imported(Event):
    kind = "imported"

    series: tuple[ImportedSeries, ...]


class ListImported(Event):
    """A new version of an index's membership, or of the renames, and the vault file that holds all of it."""

    kind = "list_imported"

    name: str
    holds: ListKind
    sources: tuple[str, ...]
    first_date: date | None
    last_date: date | None
    row_count: int
    object: str


class ClockSet(Event):
    """The pipeline date that a run used, and the date that it is pinned to, if any."""

    kind = "clock_set"

    pin: date | None
    as_of: date


class Served(Event):
    """Research has been given every date through this one, so none of them may ever be sealed.

    `symbols` are those that it had not been given before.
    """

    kind = "served"

    through: date
    symbols: tuple[str, ...] = ()


class FirstBlock(BaseModel):
    start: date
    end: date
    bars: int
    budget: int
    train_end: date


class EpochOpened(Event):
    """The registration that `holdout_job` carries out. `policy` is `rdco.toml`'s, before `block_bars` and `rule`."""

    kind = "epoch_opened"

    as_of: date
    pin: date | None
    benchmark: str
    policy: Policy
    block_bars: int | None
    bar: str
    first_block: FirstBlock
    calendar: tuple[date, ...]
    studied: tuple[Span, ...]
    principal: str
    rule: RuleName = "independent"


class PolicyAmended(Event):
    """`policy` is `rdco.toml`'s. `bar` is the rule now in force, which has only the changes that tighten."""

    kind = "policy_amended"

    policy: Policy
    bar: str
    tightened: tuple[str, ...]
    deferred: tuple[str, ...]


class Snapshot(BaseModel):
    """Frozen bars in the vault. `faulty` are the symbols with impossible prices or spikes among them."""

    object: str
    content_hash: str
    file_hash: str
    faulty: tuple[str, ...]


class SymbolsReserved(Event):
    """Symbols that the wall refuses from now on, and the block that `holdout_job` is to make of them."""

    kind = "symbols_reserved"

    block_id: str
    symbols: tuple[str, ...]
    start: date
    end: date
    bars: int
    compared_with: tuple[str, ...]
    co_movement: float
    effective_bars: int
    budget: int
    principal: str


class BlockSealed(Event):
    """Only a symbol block has `symbols`, `co_movement` and `effective_bars`."""

    kind = "block_sealed"

    block_id: str
    start: date
    sealed_through: date
    bars: int
    budget: int
    bar: str
    snapshot: Snapshot
    symbols: tuple[str, ...] = ()
    co_movement: float | None = None
    effective_bars: int | None = None


class BlockSupplemented(Event):
    kind = "block_supplemented"

    block_id: str
    symbols: tuple[str, ...]
    snapshot: Snapshot


class Resealed(Event):
    """`promoted` are the date blocks that join TRAIN, and `released` the symbol blocks."""

    kind = "resealed"

    number: int
    on: date
    block_id: str
    start: date
    bars: int
    bars_added: int
    promoted: tuple[str, ...]
    train_end: date
    released: tuple[str, ...] = ()


class Submitted(FrozenCandidate):
    """A survivor, frozen with all that is needed to answer it, even years later."""

    kind = "submitted"

    candidate_id: str
    trial_id: str
    surface: str
    delisted: tuple[str, ...]
    trusted: tuple[str, ...]
    grid: dict[str, tuple[Param, ...]]
    train_end: date
    train: TrainRecord
    cash_rate_percent: float
    adaptive: bool
    principal: str
    symbol_block: str | None = None
    screening: str | None = Field(default=None, exclude_if=lambda screening: screening is None)


class SubmissionMoved(Event):
    """A queued submission is put to a symbol block or, for a `reason` and at no cost, back in its old place."""

    kind = "submission_moved"

    candidate_id: str
    symbol_block: str | None
    reason: str = ""
    principal: str


class SubmissionDropped(Event):
    """It left the queue unanswered, at no cost."""

    kind = "submission_dropped"

    candidate_id: str
    reason: str


class QueryDebited(Counted):
    """`hindsight` are the ledger rows of a thesis's anchor records that the query does not take at their own date."""

    kind = "query_debited"

    query_number: int
    block_id: str
    remaining_budget: int
    candidate_id: str
    params: dict[str, Param]
    adaptive: bool
    bar: str
    bar_row: int
    bar_registered_at: str
    settings: VerdictSettings
    quarantined: tuple[Span, ...]
    hedges: tuple[Hedge, ...] = ()
    hindsight: tuple[int, ...] = ()


class QueryInterrupted(Event):
    """A fault of the machine stopped a query that was charged. It stays open, and waits for its owner."""

    kind = "query_interrupted"

    candidate_id: str
    reason: str


class QueryResumed(Event):
    kind = "query_resumed"

    candidate_id: str
    principal: str


class QueryAbandoned(Event):
    """An open query ends with no verdict. Its unit stays spent."""

    kind = "query_abandoned"

    candidate_id: str
    block_id: str
    principal: str


class QueryAnswered(Event):
    kind = "query_answered"

    query_number: int
    block_id: str
    candidate_id: str
    verdict: Verdict
    interval: Interval
    disposition: Literal["DEPLOYABLE", "PERMANENTLY-RETIRED"]
    scores_object: str
    scores_hash: str
    not_for_ranking: bool = True


class ScoresOpened(Event):
    """A query's scores, once its block has joined TRAIN. SHA-256 of `salt + scores` is its `scores_hash`."""

    kind = "scores_opened"

    query_number: int
    candidate_id: str
    salt: str
    scores: str
    not_for_ranking: bool = True


class Viewed(Event):
    kind = "viewed"

    block_id: str
    symbols: tuple[str, ...]
    span: Span
    reason: str
    owner: str
    principal: str
    consequence: Literal["burned", "quarantined", "none"]


class SignedOff(Event):
    kind = "signed_off"

    view_row: int
    by: str
    note: str


class Recovered(Counted):
    """A loss. No block that starts on or before `sealed_through` answers again, and no symbol block.

    If rows were lost, `unaccounted` are the symbols that they may have served.
    """

    kind = "recovered"

    faults: tuple[str, ...]
    rows_dropped: int
    archive: str | None
    sealed_through: date | None
    lost_objects: tuple[str, ...]
    failed: tuple[Submitted, ...]
    unaccounted: tuple[str, ...] = ()
    principal: str


class Restored(Event):
    """The workspace was unpacked from a backup, so it knows nothing of what was done after the row before."""

    kind = "restored"

    backup: str
    principal: str


class StartedAfresh(Event):
    """The owner began a new count where a ledger was missing. The other fields are from that ledger's marker."""

    kind = "started_afresh"

    first_row: str | None
    sealed_at: str | None
    sealed_through: date | None
    principal: str


class AuditRevealed(Event):
    """Someone has seen the score of the audit's own last segment."""

    kind = "audit_revealed"

    symbol: str
    start: date
    end: date
    principal: str
