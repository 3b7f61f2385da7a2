"""Lays out TRAIN and the holdout's blocks on the calendar, for whichever library draws them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from rdco_assets.core.words import counted
from rdco_assets.report.palette import COLOURS

STATE_COLOURS = {
    "TRAIN": "#5b6475",
    "BURNED": COLOURS[1],
    "RETIRED": COLOURS[4],
    "SEALED": COLOURS[0],
    "ACCRUING": COLOURS[5],
}
# Unless a block starts earlier, only this much of TRAIN is drawn, so that the blocks have room.
TRAIN_SHOWN = timedelta(days=4 * 365)


@dataclass(frozen=True)
class BlockLine:
    """`symbols` are a symbol block's, and `length` the bars that it is worth."""

    id: str
    state: str
    start: date
    end: date
    bars: int
    budget: int
    spent: int
    symbols: Sequence[str]
    length: int
    burned: bool


@dataclass(frozen=True)
class Span:
    """One row of a timeline."""

    name: str
    start: date
    end: date
    colour: str
    text: str


def block_spans(train_start: date | None, train_end: date | None, blocks: Sequence[BlockLine]) -> Iterator[Span]:
    if train_end:
        start = min([train_end - TRAIN_SHOWN, *(block.start for block in blocks)])
        first = train_start or start
        yield Span("TRAIN", max(start, first), train_end, STATE_COLOURS["TRAIN"], f"open, from {first}")
    for block in blocks:
        colour = STATE_COLOURS["BURNED" if block.burned else block.state]
        yield Span(block.id, block.start, block.end, colour, _block_status(block))


def _block_status(block: BlockLine) -> str:
    if block.burned:
        return "burned"
    if block.state == "ACCRUING":
        return f"accruing: {block.bars:,} bars"
    state = "now in TRAIN" if block.state == "TRAIN" else block.state.lower()
    state += f" ({counted(len(block.symbols), 'symbol')})" if block.symbols else ""
    return f"{state}: {block.spent} of {block.budget} spent"
