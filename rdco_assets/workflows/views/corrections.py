"""What `rdco status` says about removed series and about frozen bars that are known to be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import listed
from rdco_assets.data.series import BILL_RATE, VIX
from rdco_assets.holdout.seal.refreezing import terms
from rdco_assets.holdout.store.wrong_bars import WrongBars, needed_series, open_blocks, removed_symbols, withdrawn_since
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.state import WorkspaceState


@dataclass(frozen=True)
class Corrections:
    """`step` comes before any other. The `blocked` trials can be neither put to the date block nor deployed."""

    notes: list[str]
    step: str | None
    blocked: set[str]


def corrections(state: WorkspaceState, survivors: Sequence[GateResult]) -> Corrections:
    stores, holdout = state.workspace.stores, state.holdout
    notes, steps, blocked = [], [], set[str]()
    for wrong in (WrongBars.of(stores, holdout, block) for block in open_blocks(holdout)):
        block = wrong.block
        if wrong.answered:
            notes.append(wrong.answered_text)
            blocked |= set() if block.symbols else _readers(state, survivors, wrong.answered)
        if wrong.correctable and block.id not in holdout.refreezes:
            try:
                terms(stores, holdout, block, wrong.correctable)
            except RefusedError as refusal:
                notes.append(f"The frozen bars of block {block.id} differ from those imported since. {refusal}")
                continue
            notes.append(wrong.correctable_text)
            steps.append(
                f"If the stored bars of {listed(wrong.correctable)} are the right ones, `rdco holdout refreeze --block "
                f"{block.id}`."
            )
    notes += [
        f"{query.submission.candidate.label} passed on bars of {listed(changed)} that have since been removed or "
        "replaced. The verdict stands, and says nothing of other bars."
        for query in holdout.queries.values()
        if query.verdict == "PASS" and (changed := withdrawn_since(holdout, query))
    ]
    removed = removed_symbols(stores, holdout)
    blocked |= {q.submission.trial_id for q in holdout.queries.values() if removed & needed_series(q.submission)}
    if absent := sorted(removed.intersection(state.workspace.config.listed_symbols)):
        steps.insert(0, f"rdco.toml names {listed(absent)}, which was removed. Take it out, or `rdco import FILE`.")
    return Corrections(notes, next(iter(steps), None), blocked)


def _readers(state: WorkspaceState, survivors: Sequence[GateResult], symbols: Sequence[str]) -> set[str]:
    """The survivors that name one of the series."""
    book, readers = state.book, set[str]()
    for trial in (book.trials[survivor.trial_id] for survivor in survivors):
        features = (VIX if name == "vix" else name for name in book.strategy_of(trial).features)
        if not {state.benchmark, BILL_RATE, *trial.candidate.symbols, *features}.isdisjoint(symbols):
            readers.add(trial.id)
    return readers
