"""A block, and a query on one."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from rdco_assets.holdout.ledger.rows import QueryAnswered, QueryDebited, ScoresOpened, Snapshot, Span, Submitted

BlockState = Literal["ACCRUING", "SEALED", "RETIRED", "TRAIN"]


@dataclass(frozen=True)
class Block:
    """A run of dates that moves one way: ACCRUING, SEALED, RETIRED, TRAIN. Its budget is set when it is sealed.

    With `symbols`, it holds only those, and its dates lie in TRAIN.
    """

    id: str
    state: BlockState
    start: date
    end: date
    bars: int
    budget: int = 0
    spent: int = 0
    snapshots: tuple[Snapshot, ...] = ()
    quarantined: tuple[Span, ...] = ()
    # How many versions of lists had been imported when it was sealed.
    lists_frozen: int = 0
    # The series that were revised or removed after it was sealed.
    revised: frozenset[str] = frozenset()
    symbols: tuple[str, ...] = ()
    effective_bars: int | None = None
    # It was retired because it was seen, or may have been, and not by its queries or the calendar.
    burned: bool = False

    @property
    def length(self) -> int:
        """The bars that it is worth, which for symbols is fewer than it has."""
        return self.bars if self.effective_bars is None else self.effective_bars

    @property
    def content_hash(self) -> str | None:
        return self.snapshots[0].content_hash if self.snapshots else None


@dataclass(frozen=True)
class Query:
    """A submission, made in ledger row `row`, and how far it has come.

    `moved_to` is the symbol block that it was put to after it had begun to wait for a date block. `fault` is what
    interrupted it after its debit.
    """

    submission: Submitted
    row: int
    debit: QueryDebited | None = None
    answer: QueryAnswered | None = None
    opened: ScoresOpened | None = None
    moved_to: str | None = None
    fault: str | None = None

    @property
    def block_id(self) -> str | None:
        """The block that was charged for it."""
        return self.debit.block_id if self.debit else None

    @property
    def symbol_block(self) -> str | None:
        """The block that its owner chose. With none, the date block answers."""
        return self.moved_to or self.submission.symbol_block

    @property
    def verdict(self) -> Literal["PASS", "FAIL", "QUEUED"]:
        return self.answer.verdict if self.answer else "QUEUED"


def block_id(number: int) -> str:
    return f"B{number}"
