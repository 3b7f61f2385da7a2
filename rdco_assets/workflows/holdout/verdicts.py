"""The `holdout_blocks` and `holdout_verdicts` tables: copies of what the ledger says, for readers."""

import json
from dataclasses import dataclass

from rdco_assets.holdout.ledger.blocks import Query
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.storage.tables import HOLDOUT_BLOCKS, HOLDOUT_VERDICTS
from rdco_assets.storage.warehouse import Reader
from rdco_assets.workspace import Workspace


@dataclass(frozen=True)
class VerdictRow:
    """A row of `holdout_verdicts`, where the columns are described."""

    candidate_id: str
    trial_id: str
    label: str
    surface: str
    block: str | None
    verdict: str
    ir_low: float | None
    ir_high: float | None
    disposition: str | None
    adaptive: bool
    sharpe: float | None
    dsr: float | None

    @classmethod
    def of(cls, query: Query) -> "VerdictRow":
        submission, answer = query.submission, query.answer
        scores = json.loads(query.opened.scores) if query.opened else {}
        return cls(
            candidate_id=submission.candidate_id,
            trial_id=submission.trial_id,
            label=submission.candidate.label,
            surface=submission.surface,
            block=answer.block_id if answer else None,
            verdict=query.verdict,
            ir_low=answer.interval.low if answer else None,
            ir_high=answer.interval.high if answer else None,
            disposition=answer.disposition if answer else None,
            adaptive=submission.adaptive,
            sharpe=scores.get("sharpe"),
            dsr=scores.get("dsr"),
        )


def is_published(tables: Reader, holdout: HoldoutState) -> bool:
    """Whether both tables say what the ledger does."""
    verdicts = map(VerdictRow.of, holdout.queries.values())
    return tables.holds(HOLDOUT_BLOCKS, holdout.all_blocks.values()) and tables.holds(HOLDOUT_VERDICTS, verdicts)


def publish(workspace: Workspace, holdout: HoldoutState) -> None:
    """Write both tables, and the warehouse's snapshot, since this is the last step of a run."""
    with workspace.warehouse.read() as reader:
        stands = is_published(reader, holdout)
    if not stands:
        with workspace.warehouse.write() as tables:
            tables.replace(HOLDOUT_BLOCKS, holdout.all_blocks.values())
            tables.replace(HOLDOUT_VERDICTS, map(VerdictRow.of, holdout.queries.values()))
    workspace.warehouse.publish_snapshot()
