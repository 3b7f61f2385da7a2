"""Keeps a query off bars that are known to be wrong, and says which of them may still be frozen again."""

from collections.abc import Collection
from dataclasses import dataclass

from rdco_assets.core.events import FrozenCandidate
from rdco_assets.core.words import listed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.holdout.ledger.corrections import SeriesRemoved
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.differences import mended_symbols, replaced_symbols
from rdco_assets.holdout.store.landing import manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.stores import Stores


@dataclass(frozen=True)
class WrongBars:
    """A block's wrong series. The `answered` ones were read for a verdict, so they stay as they are frozen."""

    block: Block
    correctable: tuple[str, ...] = ()
    answered: tuple[str, ...] = ()

    @classmethod
    def of(cls, stores: Stores, state: HoldoutState, block: Block) -> "WrongBars":
        if not (wrong := replaced_symbols(stores, block) | mended_symbols(stores, block)):
            return cls(block)
        lists, answered = read_lists(stores, state, block), set[str]()
        for query in state.queries.values():
            if query.answer and query.answer.block_id == block.id:
                answered.update(block.symbols, *(series_read(state, lists, run, wrong) for run in state.run_by(query)))
        return cls(block, tuple(sorted(wrong - answered)), tuple(sorted(wrong & answered)))

    @property
    def correctable_text(self) -> str:
        return (
            f"{self._differ(self.correctable)} If the stored ones are right, freeze them with `rdco holdout refreeze "
            f"--block {self.block.id}`. If not, import the right ones with --revise."
        )

    @property
    def answered_text(self) -> str:
        return (
            f"{self._differ(self.answered)} A verdict rests on the frozen ones, so they stay. If those are right, "
            "import them again with --revise. If not, only another block can answer on these symbols."
        )

    def _differ(self, symbols: Collection[str]) -> str:
        return f"The frozen bars of {listed(symbols)} in block {self.block.id} differ from those imported since."


def open_blocks(state: HoldoutState) -> list[Block]:
    """The blocks that may still give a verdict: those with budget, and those with a query that is not finished."""
    charged = {query.block_id for query in state.charged}
    return [block for block in state.all_blocks.values() if block.state == "SEALED" or block.id in charged]


def series_read(state: HoldoutState, lists: Lists, frozen: FrozenCandidate, among: Collection[str]) -> set[str]:
    """Those of the symbols on which the candidate's returns depend."""
    read = {*needed_series(frozen), state.benchmark, BILL_RATE, *lists.related(frozen.universe or "", among)}
    return read.intersection(among)


def needed_series(frozen: FrozenCandidate) -> set[str]:
    """The series that it names, and cannot run without."""
    return {*frozen.named_symbols, *(VIX if name == "vix" else name for name in frozen.features)}


def wrong_data(stores: Stores, state: HoldoutState, submission: Submitted, block: Block) -> str | None:
    """Why the query would be judged on other series than the owner means, if it would."""
    return _withdrawn(stores, state, submission, block) or frozen_wrong(stores, state, submission, block)


def removed_symbols(stores: Stores, state: HoldoutState) -> set[str]:
    """Those that were removed, and have not been imported again."""
    removed = {row.symbol for row in state.withdrawn.values() if isinstance(row, SeriesRemoved)}
    return removed - manifest(stores).keys() if removed else removed


def withdrawn_since(state: HoldoutState, query: Query) -> list[str]:
    """The series that a submission was found on, and that were removed or replaced after it was made."""
    since = {row.symbol for seq, row in state.withdrawn.items() if seq > query.row}
    return sorted(since & {state.benchmark, *needed_series(query.submission)})


def _withdrawn(stores: Stores, state: HoldoutState, submission: Submitted, block: Block) -> str | None:
    if absent := sorted(needed_series(submission).union(block.symbols) & removed_symbols(stores, state)):
        return f"It needs {listed(absent)}, which `rdco remove` took out. Import the right bars."
    for other in state.watched_in(block):
        if absent := sorted(needed_series(other) & removed_symbols(stores, state)):
            return (
                f"It is scored beside {other.candidate.label}, whose P&L was watched, and which needs "
                f"{listed(absent)}. `rdco remove` took that out: import it again."
            )
    if (query := state.queries.get(submission.candidate_id)) and (changed := withdrawn_since(state, query)):
        return (
            f"It was found on bars of {listed(changed)} that have since been removed or replaced. Run `rdco run`, "
            "and submit it again if it still survives."
        )
    return None


def frozen_wrong(stores: Stores, state: HoldoutState, submission: Submitted, block: Block) -> str | None:
    """Which of the frozen bars that the query would read are known to be wrong, and the way on."""
    wrong = WrongBars.of(stores, state, block)
    if not (symbols := {*wrong.correctable, *wrong.answered}):
        return None
    lists = read_lists(stores, state, block)
    read = set(block.symbols) or series_read(state, lists, submission, symbols)
    answered = read.intersection(wrong.answered)
    # A few members that cannot be corrected count as missing, as faulty ones do.
    members = set() if block.symbols else read - {state.benchmark, BILL_RATE, VIX, *submission.features}
    if answered - members or len(answered) > state.policy.holdout.max_missing_members * len(submission.members):
        return wrong.answered_text
    read.update(*(series_read(state, lists, other, symbols) for other in state.watched_in(block)))
    return wrong.correctable_text if read.intersection(wrong.correctable) else None
