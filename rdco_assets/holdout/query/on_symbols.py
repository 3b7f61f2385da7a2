"""Whether a submission can be put to a symbol block, and its score there. No date past the wall is used."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from rdco_assets.core.errors import CannotRunError, StrategyError
from rdco_assets.core.trial import Candidate
from rdco_assets.core.words import counted, listed
from rdco_assets.data.surface import Surface
from rdco_assets.data.synthetic import reference_rows
from rdco_assets.discovery.neighbourhood import is_neighbour
from rdco_assets.holdout.feeds.symbol_wall import same_companies
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import QueryDebited, Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.trials import TrialBook
from rdco_assets.holdout.query.deciding import decide_day_by_day
from rdco_assets.holdout.query.reproduction import home_surface
from rdco_assets.holdout.store.landing import landed_dates, manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.snapshots import thaw
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.strategy.limits import Limits
from rdco_assets.strategy.plugin import Plugin, load
from rdco_assets.validation.verdict.blacklist import Residuals
from rdco_assets.validation.verdict.other_symbols import Transfer, reads_names, residuals_on
from rdco_assets.validation.verdict.rule import Scorecard


def symbol_obstacle(
    stores: Stores, state: HoldoutState, submission: Submitted, book: TrialBook, block: Block, plugin: Plugin
) -> str | None:
    """Decided from the ledger, from TRAIN, and from a run on invented prices that have the block's dates."""
    if plugin.thesis:
        return "A thesis is about its own symbols, so only a date block can answer it."
    if len(block.symbols) < (least := plugin.min_symbols):
        return f"It needs {least} symbols, and block {block.id} has {counted(len(block.symbols), 'symbol')}."
    if reason := _data_fault(stores, state, submission, block):
        return reason
    feed, home = home_surface(stores, state, submission, block.end)
    if reason := _asked_before(state, submission, book, block, home, plugin.limits):
        return reason
    random, dates = np.random.default_rng(0), landed_dates(stores, block.symbols)
    invented = {s: reference_rows([day for day in dates[s] if day <= block.end], 0.0, random) for s in block.symbols}
    try:
        if reads_names(plugin, submission.candidate, home):
            return "Its weights depend on the names of its symbols, so only a date block can answer it."
        stand_in = replace(feed, bars={**feed.bars, **invented})
        Transfer(plugin, submission.candidate, home, stand_in, block.symbols, block.start).weights()
    except StrategyError as error:
        return f"It cannot run on {counted(len(block.symbols), 'other symbol')}. {error}"
    return None


def score_on_symbols(
    stores: Stores, state: HoldoutState, submission: Submitted, plugin: Plugin, charge: QueryDebited
) -> tuple[Scorecard, int]:
    """The scorecard, and the discounted length that it rests on."""
    block = state.symbol_blocks[charge.block_id]
    feed, home = home_surface(stores, state, submission, block.end)
    frozen = {s: feed.lists.renames.first_listing(s, rows) for s, rows in thaw(stores, block.snapshots[0]).items()}
    features = feed.features.filter(feed.features["date"] <= block.end)
    away = replace(feed, end=block.end, bars={**feed.bars, **frozen}, features=features)
    transfer = Transfer(plugin, submission.candidate, home, away, block.symbols, block.start)
    try:
        weights = transfer.weights(partial(decide_day_by_day, plugin, submission.candidate))
    except CannotRunError:
        raise
    except StrategyError as error:
        return Scorecard(fault=str(error)), block.length  # It could quote a price, so it is kept with the scores.
    result = transfer.run(weights).without(charge.quarantined)
    unseen = max(1, round(block.length * len(result.track.returns) / block.bars))
    return result.score(submission.train, charge.cumulative_n, charge.settings, unseen), unseen


def _asked_before(
    state: HoldoutState, submission: Submitted, book: TrialBook, block: Block, home: Surface, limits: Limits
) -> str | None:
    """Here a rule is the same whatever surface it was found on, so another surface must not buy it another try."""
    for query in state.queries.values():
        other = query.submission
        if not query.debit or query.debit.block_id not in state.symbol_blocks:
            continue
        rule, asked = _found_on(submission.candidate, other.candidate.symbols), query.debit.block_id
        if query.verdict == "FAIL" and (
            is_neighbour(rule, other.candidate, other.grid)
            or _is_clone(state, book, rule, other.candidate, home, limits)
        ):
            return (
                f"It is a neighbour or a clone of {other.candidate.label}, which came from {other.surface} and failed "
                f"on the symbols of block {asked}. Only a date block can answer it."
            )
        if asked == block.id and rule.id == other.candidate_id:
            return f"Block {asked} has already answered this rule, as {other.candidate_id} from {other.surface}."
    return None


def _found_on(candidate: Candidate, symbols: tuple[str, ...]) -> Candidate:
    constituents = tuple(_found_on(cell, symbols) for cell in candidate.constituents)
    return replace(candidate, symbols=symbols, constituents=constituents)


def _is_clone(
    state: HoldoutState, book: TrialBook, candidate: Candidate, other: Candidate, home: Surface, limits: Limits
) -> bool:
    """Whether the two rules' residuals, or their constituents', are alike once both run on the same surface."""
    pairs = product(_residuals(book, candidate, home, limits), _residuals(book, other, home, limits))
    return any((mine.correlation(theirs) or 0.0) >= state.policy.gates.clone_correlation for mine, theirs in pairs)


def _residuals(book: TrialBook, candidate: Candidate, home: Surface, limits: Limits) -> Iterator[Residuals]:
    for rule in (candidate, *candidate.constituents):
        with suppress(StrategyError):
            yield residuals_on(load(book.strategies[rule.code_id].source, limits), rule, home)


def _data_fault(stores: Stores, state: HoldoutState, submission: Submitted, block: Block) -> str | None:
    if faulty := sorted(set(block.snapshots[0].faulty) - set(submission.trusted)):
        return f"The frozen bars of {listed(faulty)} have impossible prices or spikes. See `data.trusted`."
    if same := same_companies(block.symbols, state.served_symbols, read_lists(stores, state).renames):
        pairs = listed(f"{symbol} is {other}" for symbol, other in same.items())
        return f"By renames imported since the seal, {pairs}, which research has had. Block {block.id} is no holdout."
    if absent := sorted({state.benchmark, *submission.members} - manifest(stores).keys()):
        return f"The bars of {listed(absent)}, on which it was found, are missing. Import them."
    return None
