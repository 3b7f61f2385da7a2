"""Works out the holdout's state from the ledger's rows alone: no table, run tag or setting can add to it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date

from rdco_assets.core.events import Event, FrozenCandidate
from rdco_assets.execution.decisions import Adopted
from rdco_assets.holdout.ledger import rows
from rdco_assets.holdout.ledger.anchor_records import AnchorRecorded
from rdco_assets.holdout.ledger.blocks import Block, Query, block_id
from rdco_assets.holdout.ledger.corrections import BlockRefrozen, RefreezeRequested, SeriesWithdrawn
from rdco_assets.holdout.ledger.kinds import Row
from rdco_assets.holdout.ledger.watches import Watch, WatchEnded, WatchStarted
from rdco_assets.holdout.settings import Policy
from rdco_assets.storage.chain import Entry


@dataclass(frozen=True)
class RegisteredRule:
    """The verdict rule in force, and the ledger row that put it in force."""

    text: str = ""
    row: int = 0
    at: str = ""


@dataclass
class HoldoutState:
    """The result of applying the ledger's rows in order. `policy` is in force; `written` is `rdco.toml`'s last.

    `blocks` are the date blocks, oldest first.
    """

    epoch: rows.EpochOpened | None = None
    epoch_row: int = 0
    benchmark: str = ""
    policy: Policy = field(default_factory=Policy)
    written: Policy = field(default_factory=Policy)
    rule: RegisteredRule = field(default_factory=RegisteredRule)
    pin: date | None = None
    as_of: date | None = None
    train_end: date | None = None
    served_through: date | None = None
    burned_through: date | None = None
    reseals: int = 0
    blocks: dict[str, Block] = field(default_factory=dict)
    symbol_blocks: dict[str, Block] = field(default_factory=dict)
    reservations: dict[str, tuple[int, rows.SymbolsReserved]] = field(default_factory=dict)
    served_symbols: set[str] = field(default_factory=set)
    unaccounted: set[str] = field(default_factory=set)
    queries: dict[str, Query] = field(default_factory=dict)
    abandoned: list[Query] = field(default_factory=list)
    failed: dict[str, rows.Submitted] = field(default_factory=dict)
    views: dict[int, rows.Viewed] = field(default_factory=dict)
    signed_off: dict[int, rows.SignedOff] = field(default_factory=dict)
    lists: list[rows.ListImported] = field(default_factory=list)
    anchor_records: dict[int, AnchorRecorded] = field(default_factory=dict)
    watches: dict[int, Watch] = field(default_factory=dict)
    withdrawn: dict[int, SeriesWithdrawn] = field(default_factory=dict)
    refreezes: dict[str, tuple[int, RefreezeRequested]] = field(default_factory=dict)
    lost_objects: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, history: Iterable[Row]) -> "HoldoutState":
        state = cls()
        for row in history:
            state._apply(row, row.event)
            state._retire_what_is_used_up()
        return state

    @property
    def sealed(self) -> Block | None:
        """The date block that answers queries now."""
        return next((block for block in self.blocks.values() if block.state == "SEALED"), None)

    @property
    def all_blocks(self) -> dict[str, Block]:
        return self.blocks | self.symbol_blocks

    @property
    def answering(self) -> list[Block]:
        """The blocks of either kind that have budget."""
        return [block for block in self.all_blocks.values() if block.state == "SEALED"]

    @property
    def growing_id(self) -> str:
        """The block that the next seal or reseal adds bars to."""
        accruing = [block.id for block in self.blocks.values() if block.state == "ACCRUING"]
        return accruing[0] if accruing else block_id(len(self.blocks) + 1)

    @property
    def newest_lists(self) -> dict[str, rows.ListImported]:
        newest = {version.name: version for version in self.lists}
        return {name: version for name, version in newest.items() if version.object not in self.lost_objects}

    @property
    def queue(self) -> list[Query]:
        """Unanswered submissions, oldest first, but for the interrupted."""
        return [query for query in self.queries.values() if not (query.answer or query.fault)]

    @property
    def interrupted(self) -> list[Query]:
        return [query for query in self.queries.values() if query.fault]

    @property
    def charged(self) -> list[Query]:
        """The queries that are paid for and have no verdict, whether they were killed or interrupted."""
        return [query for query in self.queries.values() if query.debit and not query.answer]

    def run_by(self, query: Query) -> list[FrozenCandidate]:
        """Its own candidate, and the watched ones that its debit names."""
        hedges = query.debit.hedges if query.debit else ()
        return [query.submission, *(self.watches[hedge.watch_row].started for hedge in hedges)]

    def watched_in(self, block: Block) -> list[WatchStarted]:
        """The candidates that a query on the block runs too. On a symbol block's dates, all they showed is in TRAIN."""
        watches = () if block.symbols else self.watches.values()
        return [watch.started for watch in watches if watch.within(block.start, block.end)]

    @property
    def passed(self) -> set[str]:
        """The ids of the candidates that have a PASS."""
        return {key for key, query in self.queries.items() if query.verdict == "PASS"}

    @property
    def watched(self) -> set[str]:
        """The ids of the candidates whose watch has not ended."""
        return {watch.started.candidate_id for watch in self.watches.values() if watch.through is None}

    @property
    def open_exceptions(self) -> dict[int, rows.Viewed]:
        return {row: view for row, view in self.views.items() if row not in self.signed_off}

    def records_of(self, thesis: str) -> dict[int, AnchorRecorded]:
        """A thesis's anchor records by ledger row. They belong to its name, and so outlive an edit to its code."""
        return {row: record for row, record in self.anchor_records.items() if record.thesis == thesis}

    def requested(self, written: Policy) -> Policy:
        """A written policy with the seal's rule and `--block-bars`, each standing until its setting is edited."""
        written = written.with_rule(self.epoch.rule) if self.epoch else written
        if self.epoch and written.holdout.min_block_bars == self.epoch.policy.holdout.min_block_bars:
            return written.with_block_bars(self.epoch.block_bars)
        return written

    def amendment_to(self, written: Policy) -> rows.PolicyAmended | None:
        """The row that would register `rdco.toml`'s policy, if it has been edited. Only what tightens acts at once."""
        if self.epoch is None or written == self.written:
            return None
        in_force = self.policy.tightened(requested := self.requested(written))
        tightened, deferred = tuple(self.policy.differences(in_force)), tuple(in_force.differences(requested))
        return rows.PolicyAmended(policy=written, bar=in_force.rule_text, tightened=tightened, deferred=deferred)

    def _apply(self, entry: Entry, event: Event | None) -> None:
        match event:
            case rows.ClockSet():
                self.pin, self.as_of = event.pin, event.as_of
            case rows.ListImported():
                self.lists.append(event)
            case rows.Served():
                self.served_through = event.through
                self._serve(event.symbols)
            case rows.EpochOpened():
                self.epoch, self.epoch_row, self.pin, self.as_of = event, entry.seq, event.pin, event.as_of
                self.benchmark, self.written = event.benchmark, event.policy
                self.blocks, self.refreezes, self.reseals, self.train_end = {}, {}, 0, None
                self._enforce(self.requested(event.policy), event.bar, entry)
            case rows.PolicyAmended():
                self.written = event.policy
                self._enforce(self.policy.tightened(self.requested(event.policy)), event.bar, entry)
            case rows.SymbolsReserved():
                self._reserve(entry, event)
            case rows.BlockSealed() if event.symbols:
                self._seal_symbols(event)
            case rows.BlockSealed():
                self._seal(entry, event)
            case rows.BlockSupplemented():
                block = self.blocks[event.block_id]
                self._put(replace(block, snapshots=(*block.snapshots, event.snapshot)))
            case rows.Resealed():
                self._reseal(event)
            case rows.Viewed():
                self._view(entry, event)
            case rows.SignedOff():
                self.signed_off[event.view_row] = event
            case rows.Recovered():
                self._recover(event)
            case AnchorRecorded():
                self.anchor_records[entry.seq] = event
            case WatchStarted():
                self.watches[entry.seq] = Watch(entry.seq, event)
                self._serve(event.members)
            case Adopted():
                self._serve([event.symbol])
            case WatchEnded():
                self.watches = {row: watch.after(event) for row, watch in self.watches.items()}
            case rows.Imported() | SeriesWithdrawn() | RefreezeRequested() | BlockRefrozen():
                self._correct(entry, event)
            case _:
                self._apply_to_query(entry, event)

    def _correct(self, entry: Entry, event: Event) -> None:
        match event:
            case rows.Imported():
                self._revise([series.symbol for series in event.series if series.revised])
            case SeriesWithdrawn():
                self.withdrawn[entry.seq] = event
                self._revise([event.symbol])
            case RefreezeRequested():
                self.refreezes[event.block_id] = entry.seq, event
            case BlockRefrozen():
                del self.refreezes[event.block_id]
                block = replace(self.all_blocks[event.block_id], snapshots=event.snapshots, budget=event.budget)
                revised = block.revised.difference(event.symbols)
                self._put(replace(block, effective_bars=event.effective_bars, revised=revised))

    def _revise(self, symbols: Collection[str]) -> None:
        for block in (block for block in self.all_blocks.values() if symbols and block.snapshots):
            self._put(replace(block, revised=block.revised.union(symbols)))

    def _apply_to_query(self, entry: Entry, event: Event | None) -> None:
        match event:
            case rows.Submitted():
                self.queries[event.candidate_id] = Query(event, entry.seq)
            case rows.SubmissionMoved():
                key = event.candidate_id
                self.queries[key] = replace(self.queries[key], moved_to=event.symbol_block)
            case rows.SubmissionDropped():
                del self.queries[event.candidate_id]
            case rows.QueryDebited():
                self.queries[event.candidate_id] = replace(self.queries[event.candidate_id], debit=event)
                block = self.all_blocks[event.block_id]
                self._put(replace(block, spent=block.spent + 1))
            case rows.QueryInterrupted():
                self.queries[event.candidate_id] = replace(self.queries[event.candidate_id], fault=event.reason)
            case rows.QueryResumed():
                self.queries[event.candidate_id] = replace(self.queries[event.candidate_id], fault=None)
            case rows.QueryAbandoned():
                self.abandoned.append(self.queries.pop(event.candidate_id))
            case rows.QueryAnswered():
                query = self.queries[event.candidate_id] = replace(self.queries[event.candidate_id], answer=event)
                if event.verdict == "FAIL":
                    self.failed[event.candidate_id] = query.submission
            case rows.ScoresOpened():
                self.queries[event.candidate_id] = replace(self.queries[event.candidate_id], opened=event)

    def _enforce(self, policy: Policy, text: str, entry: Entry) -> None:
        self.policy = policy
        if text != self.rule.text or entry.seq == self.epoch_row:
            self.rule = RegisteredRule(text, entry.seq, entry.at)
        for block in self.answering:
            self._put(replace(block, budget=max(block.spent, min(block.budget, policy.holdout.budget(block.length)))))

    def _serve(self, symbols: Collection[str]) -> None:
        """The wall refuses a block's symbols. If one is served even so, the block is burned."""
        self.served_symbols.update(symbols)
        for block in self.symbol_blocks.values():
            if not self.served_symbols.isdisjoint(block.symbols):
                self._burn(block)

    def _burn(self, block: Block) -> None:
        if block.state not in ("RETIRED", "TRAIN"):
            self._put(replace(block, state="RETIRED", burned=True))

    def _reserve(self, entry: Entry, event: rows.SymbolsReserved) -> None:
        self.reservations[event.block_id] = entry.seq, event
        block = Block(event.block_id, "ACCRUING", event.start, event.end, event.bars, symbols=event.symbols)
        self._put(replace(block, effective_bars=event.effective_bars))

    def _seal_symbols(self, event: rows.BlockSealed) -> None:
        """It retires no block and lets no looser policy in, since the owner chooses when it happens."""
        block = replace(self.symbol_blocks[event.block_id], state="SEALED", effective_bars=event.effective_bars)
        self._put(replace(block, budget=event.budget, snapshots=(event.snapshot,)))

    def _seal(self, entry: Entry, event: rows.BlockSealed) -> None:
        if predecessor := self.sealed:
            self._put(replace(predecessor, state="RETIRED"))
        if self.epoch and not self.blocks:
            self.train_end = self.epoch.first_block.train_end
        else:
            self._enforce(self.requested(self.written), event.bar, entry)
        block = self.blocks.get(event.block_id) or Block(
            event.block_id, "ACCRUING", event.start, event.sealed_through, event.bars
        )
        sealed = replace(block, state="SEALED", budget=event.budget, snapshots=(event.snapshot,))
        self._put(replace(sealed, lists_frozen=len(self.lists)))

    def _reseal(self, event: rows.Resealed) -> None:
        self.reseals, self.train_end = event.number, event.train_end
        self.as_of = max(self.as_of or event.on, event.on)
        block = self.blocks.get(event.block_id) or Block(event.block_id, "ACCRUING", event.start, event.on, 0)
        self._put(replace(block, end=event.on, bars=event.bars))
        for promoted in (*event.promoted, *event.released):
            self._put(replace(self.all_blocks[promoted], state="TRAIN", burned=False))

    def _view(self, entry: Entry, event: rows.Viewed) -> None:
        self.views[entry.seq] = event
        block = self.all_blocks[event.block_id]
        if event.consequence == "burned":
            self._burn(block)
        elif event.consequence == "quarantined":
            self._put(replace(block, spent=block.spent + 1, quarantined=(*block.quarantined, event.span)))

    def _recover(self, event: rows.Recovered) -> None:
        self.burned_through, self.refreezes = event.sealed_through, {}
        self.lost_objects |= set(event.lost_objects)
        self.unaccounted |= set(event.unaccounted)
        for block in self.symbol_blocks.values():
            self._burn(block)
        self.failed |= {submission.candidate_id: submission for submission in event.failed}
        self.queries = {key: query for key, query in self.queries.items() if query.answer or key not in self.failed}

    def _retire_what_is_used_up(self) -> None:
        for block in self.answering:
            burned = not block.symbols and self.burned_through is not None and block.start <= self.burned_through
            if burned or block.spent >= block.budget:
                self._put(replace(block, state="RETIRED", budget=max(block.budget, block.spent), burned=burned))

    def _put(self, block: Block) -> None:
        (self.symbol_blocks if block.symbols else self.blocks)[block.id] = block
