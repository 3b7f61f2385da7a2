"""The table of every kind of ledger row. docs/ledger.md gives the stored form of each."""

import json
from collections.abc import Mapping
from functools import cached_property

from rdco_assets.core.events import Event
from rdco_assets.execution import decisions
from rdco_assets.holdout.ledger import anchor_records, corrections, rows, trials, watches
from rdco_assets.storage.chain import Entry

_RESEARCH = (trials.StrategyRegistered, trials.TrialsPlanned, trials.TrialsDeclared, anchor_records.AnchorRecorded)
_WITHDRAWALS = (corrections.SeriesRemoved, corrections.SeriesReplaced)
_REFREEZES = (corrections.RefreezeRequested, corrections.BlockRefrozen)
_DATA = (rows.Imported, rows.ListImported, rows.ClockSet, rows.Served, rows.AuditRevealed, *_WITHDRAWALS)
_POLICY = (rows.EpochOpened, rows.PolicyAmended)
_BLOCKS = (rows.SymbolsReserved, rows.BlockSealed, rows.BlockSupplemented, rows.Resealed, *_REFREEZES)
_QUEUE = (rows.Submitted, rows.SubmissionMoved, rows.SubmissionDropped)
_QUERIES = (rows.QueryDebited, rows.QueryAnswered, rows.ScoresOpened)
_OPEN = (rows.QueryInterrupted, rows.QueryResumed, rows.QueryAbandoned)
_LOOKS = (rows.Viewed, rows.SignedOff, watches.WatchStarted, watches.WatchEnded)
_MANDATES = (decisions.Deployed, decisions.Incubated, decisions.Adopted, decisions.CapitalChanged, decisions.Retired)
_OVERRIDES = (decisions.Halted, decisions.Resumed, decisions.BreaksResolved)
_LOSSES = (rows.Recovered, rows.Restored)

KINDS: Mapping[str, type[Event]] = {
    model.kind: model
    for model in _DATA
    + _RESEARCH
    + _POLICY
    + _BLOCKS
    + _QUEUE
    + _QUERIES
    + _OPEN
    + _LOOKS
    + _MANDATES
    + _OVERRIDES
    + _LOSSES
}


class Row(Entry):
    """A stored entry, with its body read as the type that its kind names."""

    @cached_property
    def event(self) -> Event | None:
        """None for a kind that is not in the table."""
        return KINDS[self.kind].model_validate(json.loads(self.body)) if self.kind in KINDS else None
