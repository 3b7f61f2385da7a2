"""The table of every kind of ledger row. docs/ledger.md gives the stored form of each."""

import json
from collections.abc import Mapping
from functools import cached_property

from rdco_assets.core.events import Event
from rdco_assets.core.text import sound_strings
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
_LOSSES = (rows.Recovered, rows.Restored, rows.StartedAfresh)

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
        if self.kind not in KINDS:
            return None
        fields = json.loads(self.body)
        # Format 1 stored bytes that the locale could not decode as they came.
        return KINDS[self.kind].model_validate(sound_strings(fields) if "\\ud" in self.body else fields)

    @property
    def day(self) -> str:
        """The date on which it was written, in UTC."""
        return self.at[:10]

    @property
    def fault(self) -> str | None:
        """Why its body cannot be read, if it cannot."""
        try:
            _ = self.event
        except (ValueError, RecursionError) as error:
            return " ".join(str(error).split())[:200]
        return None
