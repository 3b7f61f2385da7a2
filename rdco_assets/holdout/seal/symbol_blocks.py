"""Works out what a set of symbols would give as a block, and seals it. Only co-movement is told, never a return."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.units import BARS_PER_YEAR
from rdco_assets.core.words import counted, listed, suggestion
from rdco_assets.data.feed import Feed
from rdco_assets.data.quality import inspect
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.feeds.access_log import JOB, Access, log_granted
from rdco_assets.holdout.feeds.symbol_wall import same_companies
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.holdout.ledger.rows import BlockSealed, SymbolsReserved
from rdco_assets.holdout.ledger.state import HoldoutState
from rdco_assets.holdout.ledger.storage import Ledger
from rdco_assets.holdout.settings import AccessSettings
from rdco_assets.holdout.store.cross_checks import disputes
from rdco_assets.holdout.store.landing import manifest, read_rows
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.holdout.store.snapshots import freeze, thaw
from rdco_assets.holdout.store.stores import Stores
from rdco_assets.holdout.store.withdrawn import withdrawn_bars
from rdco_assets.validation.stats.co_movement import Likeness, discounted_bars, likenesses


@dataclass(frozen=True)
class SymbolRequest:
    """`listed_symbols` and `universes` are what the surfaces in `rdco.toml` use, served yet or not."""

    symbols: tuple[str, ...]
    train_end: date
    listed_symbols: Collection[str]
    universes: Collection[str]
    trusted: Collection[str]
    warmup_bars: int
    principal: str


def assess(stores: Stores, state: HoldoutState, request: SymbolRequest, access: AccessSettings) -> SymbolsReserved:
    """The row that would reserve the symbols. Reading their bars is logged, and changes nothing else."""
    symbols, settings = request.symbols, state.policy.holdout
    known = _known_symbols(stores, state, request)
    with stores.warehouse.write() as tables:
        read = Access(None, request.principal, "metric read", "co-movement, before a seal", symbols)
        log_granted(tables, read, state.epoch_row, access)
    feed = _feed(stores, state, [*symbols, *known], request.train_end)
    _check_bars(stores, feed, request)
    sessions = _scored_sessions(feed, request)
    if len(sessions) < settings.min_block_bars:
        raise RefusedError(
            f"Those symbols have {counted(len(sessions), 'bar')} in TRAIN after the warm-up, and a block needs "
            f"{settings.min_block_bars:,}. Import a longer history, or choose older symbols."
        )
    alike = _likenesses(feed, symbols)
    if unmeasured := sorted(set(symbols) - {likeness.symbol for likeness in alike}):
        raise RefusedError(f"{listed(unmeasured)} must have a year of returns on the benchmark's dates. Leave it out.")
    if pairs := _near_copies(state, alike):
        raise RefusedError(f"{pairs}, which research or another block already has. Leave near-copies out.")
    co_movement = _co_movement(alike)
    effective = discounted_bars(len(sessions), co_movement)
    if not (budget := min(settings.budget(effective), len(symbols))):
        raise RefusedError(
            f"At a co-movement of {co_movement:.2f}, their {len(sessions):,} bars are worth {effective:,}, and a query "
            f"needs {settings.bars_per_query}. Choose symbols that move less like those that research has."
        )
    return SymbolsReserved(
        block_id=f"S{len(state.symbol_blocks) + 1}",
        symbols=symbols,
        start=sessions[0],
        end=sessions[-1],
        bars=len(sessions),
        compared_with=tuple(sorted(known)),
        co_movement=co_movement,
        effective_bars=effective,
        budget=budget,
        principal=request.principal,
    )


def seal(block_id: str, stores: Stores, ledger: Ledger, access: AccessSettings) -> None:
    """Freeze a reserved block. Its bars may have been revised since, which can lower its budget but not raise it."""
    state = ledger.history.holdout
    row, reserved = state.reservations[block_id]
    symbols, landed = reserved.symbols, manifest(stores)
    alike = _likenesses(_feed(stores, state, [*symbols, *reserved.compared_with], reserved.end, symbols), symbols)
    co_movement = max(reserved.co_movement, _co_movement(alike))
    effective = discounted_bars(reserved.bars, co_movement)
    sealed = BlockSealed(
        block_id=block_id,
        start=reserved.start,
        sealed_through=reserved.end,
        bars=reserved.bars,
        budget=min(reserved.budget, state.policy.holdout.budget(effective)),
        bar=state.rule.text,
        snapshot=freeze(stores, [landed[symbol] for symbol in symbols], date.min, reserved.end),
        symbols=symbols,
        co_movement=co_movement,
        effective_bars=effective,
    )
    with ledger.transaction() as transaction:
        transaction.append(sealed)
        frozen = Access(block_id, JOB, "seal", f"froze all bars through {reserved.end}", symbols)
        log_granted(transaction.tables, frozen, row, access)


def worth_now(stores: Stores, state: HoldoutState, block: Block, symbols: Collection[str]) -> int:
    """A sealed block's discounted length with these symbols' stored bars. Refuses bars that a seal would not take."""
    _, reserved = state.reservations[block.id]
    others = (other.symbols for other in state.symbol_blocks.values())
    known = state.served_symbols.union(reserved.compared_with, *others).difference(block.symbols)
    feed = _feed(stores, state, [*symbols, *known], block.end, own=block.symbols)
    feed = replace(feed, bars={**thaw(stores, block.snapshots[0]), **feed.bars})
    alike, advice = _likenesses(feed, block.symbols), "Import the right bars with --revise, or ask another block."
    spans = [(rows["date"][0], rows["date"][-1]) for symbol in block.symbols if len(rows := feed.bars[symbol])]
    if len(alike) < len(block.symbols) or min(spans)[0] > block.start or max(last for _, last in spans) < block.end:
        raise RefusedError(f"The stored bars of {listed(symbols)} do not cover {block.start} to {block.end}. {advice}")
    if pairs := _near_copies(state, [likeness for likeness in alike if likeness.symbol in symbols]):
        raise RefusedError(f"{pairs}, which research or another block already has. {advice}")
    return discounted_bars(block.bars, _co_movement(alike))


def _near_copies(state: HoldoutState, alike: Sequence[Likeness]) -> str:
    twins = [likeness for likeness in alike if likeness.correlation >= state.policy.gates.clone_correlation]
    return listed(f"{twin.symbol} correlates {twin.correlation:.2f} with {twin.closest}" for twin in twins)


def _known_symbols(stores: Stores, state: HoldoutState, request: SymbolRequest) -> set[str]:
    """The symbols with bars that research or a block has. Refuses a request for any that are not fresh."""
    landed = {series.symbol for series in manifest(stores).values() if series.kind == "bars"}
    lists = read_lists(stores, state)
    if absent := [symbol for symbol in request.symbols if symbol not in landed]:
        advice = suggestion(absent[0], landed) or " Import them, or correct the name."
        raise RefusedError(f"No bars are imported for {listed(absent)}.{advice}")
    followed = {watch.started.universe for watch in state.watches.values() if watch.started.universe}
    blocks = state.symbol_blocks.values()
    uses: dict[str, Collection[str]] = {
        "has been served to research": {state.benchmark, *state.served_symbols},
        "has been served by the live feed": _members(lists, followed, landed),
        "is on a surface in rdco.toml": {*request.listed_symbols, *_members(lists, request.universes, landed)},
        "has been in a symbol block": {symbol for block in blocks for symbol in block.symbols},
        "has been viewed": {symbol for look in state.views.values() for symbol in look.symbols},
        "was here when ledger rows were lost, and may have been served": state.unaccounted,
    }
    for use, used in uses.items():
        if reused := same_companies(request.symbols, used, lists.renames):
            names = listed(symbol if symbol in used else f"{symbol} (as {other})" for symbol, other in reused.items())
            raise RefusedError(f"A block needs symbols that nothing has used, and {names} {use}. Leave it out.")
    return landed & set().union(*uses.values())


def _members(lists: Lists, universes: Collection[str], landed: Collection[str]) -> set[str]:
    return {symbol for name in universes for symbol in lists.related(name, landed)}


def _feed(stores: Stores, state: HoldoutState, symbols: Collection[str], end: date, own: tuple[str, ...] = ()) -> Feed:
    """It has the used bars that were since removed or replaced too, but for those of the `own` symbols."""
    required = {state.benchmark, *symbols}
    series = read_rows(stores, [series for series in manifest(stores).values() if series.symbol in required])
    return Feed.of(series | withdrawn_bars(stores, state, own), end, state.benchmark, 0.0, read_lists(stores, state))


def _check_bars(stores: Stores, feed: Feed, request: SymbolRequest) -> None:
    """Refuse a symbol that is too young, or that research would quarantine."""
    if short := [symbol for symbol in request.symbols if feed.history_bars([symbol]) <= BARS_PER_YEAR]:
        raise RefusedError(f"{listed(short)} must have over a year of bars in TRAIN, which ends on {feed.end}.")
    disputed = {check.symbol for check in disputes(stores) if check.binding and check.comparison.contradicts(feed.end)}
    for symbol in request.symbols:
        faults = [*inspect(symbol, feed.bars[symbol]).faults, *["its sources disagree"] * (symbol in disputed)]
        if faults and symbol not in request.trusted:
            raise RefusedError(
                f"{symbol} cannot be trusted: {'; '.join(faults)}. Import "
                "better ones with `rdco import --revise`, name it in `data.trusted`, or leave it out."
            )


def _scored_sessions(feed: Feed, request: SymbolRequest) -> list[date]:
    """The benchmark's dates from the symbols' first bar to their last, less the warm-up."""
    first, last = (pick(feed.bars[s]["date"][at] for s in request.symbols) for pick, at in ((min, 0), (max, -1)))
    return [day for day in feed.features["date"] if first <= day <= last][request.warmup_bars :]


def _likenesses(feed: Feed, symbols: Sequence[str]) -> list[Likeness]:
    returns = feed.surface([symbol for symbol, rows in feed.bars.items() if len(rows)], warmup=1).market.returns
    held_out = returns.columns.isin(symbols)
    return likenesses(returns.loc[:, held_out], returns.loc[:, ~held_out])


def _co_movement(alike: Sequence[Likeness]) -> float:
    """What cannot be measured counts as the same thing again."""
    return round(fmean(likeness.correlation for likeness in alike), 2) if alike else 1.0
