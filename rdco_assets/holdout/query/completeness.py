"""Decides whether a block has enough sound data for a submission. It shows no price."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from rdco_assets.core.words import listed
from rdco_assets.data.quality import price_faults
from rdco_assets.data.series import VIX
from rdco_assets.data.symbols import is_custom
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import Submitted
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.store.differences import replaced_symbols
from rdco_assets.holdout.store.landing import landed_dates, manifest, read_rows
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.snapshots import block_rows
from rdco_assets.holdout.store.stores import Stores

# A series has a block's bars if it has this share of them.
ENOUGH_BARS = 0.95
# A company can stop trading some time before or after an index drops it.
DELISTING_SLACK = timedelta(days=366)


@dataclass(frozen=True)
class _Headcount:
    """The members that should have the block's bars, and those among them that lack them or have bad ones."""

    members: int
    lacking: list[str]
    corrupt: list[str]


def missing_data(stores: Stores, state: HoldoutState, submission: Submitted, block: Block) -> str | None:
    """What keeps the submission from being computed on this block, if anything."""
    benchmark, lists = state.benchmark, read_lists(stores, state, block)
    symbols = lists.related(submission.universe or "", manifest(stores))
    dates = landed_dates(stores, {benchmark, VIX, *symbols, *submission.named_symbols, *submission.features})
    sessions = [day for day in dates.get(benchmark, []) if block.start <= day <= block.end]
    if len(sessions) < block.bars:
        return f"The benchmark {benchmark} lacks the bars of block {block.id}. Import them."
    if "vix" in submission.features and _lacks(dates.get(VIX, sessions[:1]), sessions):
        return f"It needs VIX, which lacks the dates of block {block.id}. Import them."
    for name in filter(is_custom, submission.features):
        if name not in dates or dates[name][-1] < block.start:
            return f"It needs the series {name}, which has no value published in block {block.id}. Import them."

    faulty = faulty_symbols(stores, block, submission.trusted)
    # What a surface adds to an index is counted apart, so that it cannot pass as one of a few missing members.
    counts = [_count_list(submission, lists, dates, sessions, faulty)]
    if universe := submission.universe:
        if universe not in lists.memberships or lists.memberships[universe]["date"][-1] < block.start:
            return f"The membership of {universe} ends before block {block.id}. Import a newer list."
        counts.append(_count_index(submission, universe, lists, {s: dates[s] for s in symbols}, sessions, faulty))
    return next(filter(None, (_shortfall(count, state, block, faulty) for count in counts)), None)


def _shortfall(count: _Headcount, state: HoldoutState, block: Block, faulty: Collection[str]) -> str | None:
    benchmark = state.benchmark
    allowed = state.policy.holdout.max_missing_members * count.members
    if benchmark in faulty or len(count.corrupt) > allowed:
        return (
            f"The bars of {listed([benchmark] if benchmark in faulty else count.corrupt)} have impossible prices, "
            "spikes or unadjusted splits. Import sound ones with --revise, or name them in `data.trusted`."
        )
    if len({*count.lacking, *count.corrupt}) > allowed:
        return (
            f"{listed(count.lacking)} must have the bars of block {block.id}, {block.start} to {block.end}. Import "
            "them. For any that stopped trading, import its delisting or name it in `data.delisted`."
        )
    return None


def _count_list(
    submission: Submitted, lists: Lists, dates: Mapping[str, list[date]], sessions: list[date], faulty: Collection[str]
) -> _Headcount:
    # A member whose bars end within TRAIN was delisted as far as its backtest knows.
    living = [s for s in submission.named_symbols if s not in dates or dates[s][-1] >= submission.train_end]
    lacking = [symbol for symbol in living if _lacks(dates.get(symbol, sessions[:1]), sessions)]
    if len(lacking) == len(living) and not submission.universe:
        lacking = living or list(submission.members)
    else:
        lacking = [s for s in lacking if not _is_delisted(s, submission, lists, submission.train_end, sessions[-1])]
    return _Headcount(len(living), lacking, [symbol for symbol in living if symbol in faulty])


def _count_index(
    submission: Submitted,
    universe: str,
    lists: Lists,
    dates: Mapping[str, list[date]],
    sessions: list[date],
    faulty: Collection[str],
) -> _Headcount:
    days = np.array(sessions, dtype="datetime64[D]")
    spans = {s: (own[0], own[-1]) for s, own in dates.items() if s not in faulty and s not in submission.quarantined}
    roster = lists.roster(universe, days, spans)
    has_bar = np.zeros(roster.members.shape, dtype=np.bool_)
    for column, symbol in enumerate(roster.symbols):
        own = set(dates[symbol])
        has_bar[:, column] = [day in own for day in sessions]
    unpriced = roster.unpriced(has_bar)
    lacking = [
        ticker
        for ticker, member, absent in zip(roster.tickers, roster.listed.T, unpriced.T, strict=True)
        if absent.sum() > (1 - ENOUGH_BARS) * member.sum()
        and not _is_delisted(ticker, submission, lists, days[member][0].item(), days[member][-1].item())
    ]
    return _Headcount(len(roster.tickers), lacking if roster.symbols else list(roster.tickers), [])


def _lacks(days: list[date], sessions: list[date]) -> bool:
    return len(set(sessions).intersection(days)) < ENOUGH_BARS * sum(day >= days[0] for day in sessions)


def _is_delisted(ticker: str, submission: Submitted, lists: Lists, first: date, last: date) -> bool:
    recorded = lists.renames.is_delisted(ticker, first - DELISTING_SLACK, last + DELISTING_SLACK)
    return recorded or ticker in submission.delisted


def faulty_symbols(stores: Stores, block: Block, trusted: Collection[str]) -> set[str]:
    """A fault counts only if it lies in the bars that the query would read.

    One after the block's end is hindsight: leaving its symbol out would spare a strategy the companies that later
    collapse. One that a revision brought cannot touch bars that are frozen. Frozen bars that were replaced since are
    faulty too, even if they are trusted.
    """
    faulty = {symbol for snapshot in block.snapshots for symbol in snapshot.faulty}
    if suspects := [series for series in manifest(stores).values() if series.fault and series.symbol not in faulty]:
        frozen = block_rows(stores, block, suspects)
        for symbol, rows in read_rows(stores, suspects).items():
            landed = rows.filter(pl.col("date") <= block.end)
            # Bars that the block still lacks will be frozen in a supplement, as they landed.
            if price_faults(landed if len(landed) > len(frozen[symbol]) else frozen[symbol]):
                faulty.add(symbol)
    return (faulty - set(trusted)) | replaced_symbols(stores, block)
