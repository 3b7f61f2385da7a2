"""`rdco seal`: registers the policy, the calendar and the first block. `holdout_job` then seals it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from rdco_assets.core.errors import RefusedError
from rdco_assets.core.words import counted, listed
from rdco_assets.data.series import BILL_RATE
from rdco_assets.data.universe import Lists
from rdco_assets.holdout.ledger.rows import EpochOpened, FirstBlock, Span
from rdco_assets.holdout.seal.first_block import first_block
from rdco_assets.holdout.seal.reseal_calendar import projected_calendar
from rdco_assets.holdout.store.landing import Landed, manifest
from rdco_assets.holdout.store.lists import read_lists
from rdco_assets.validation.gates.rules import rule_of
from rdco_assets.validation.stats.search import Search
from rdco_assets.validation.verdict.rule import edge_floor
from rdco_assets.workflows.holdout.job import launch_if_due
from rdco_assets.workflows.jobs import Jobs
from rdco_assets.workflows.state import AsOf, WorkspaceState, locked_state, pin_for, principal
from rdco_assets.workspace import Config, Workspace

CALENDAR_YEARS = 10
MOST_SUNDAY_SHARE = 0.02
# About what the built-in grids cost on one surface.
TYPICAL_TRIALS = 300


@dataclass(frozen=True)
class SealProposal:
    """An epoch that is not registered yet, and what it would mean. The IRs are annual."""

    epoch: EpochOpened
    ledger_head: str
    train_start: date
    gate_ir: float
    holdout_ir: float
    next_block_on: date
    warnings: list[str]


def propose(workspace: Workspace, as_of: AsOf, block_bars: int | None, studied: Sequence[Span]) -> SealProposal:
    state = WorkspaceState.read(workspace)
    config, holdout = workspace.config, state.holdout
    if holdout.epoch and state.book.trials:
        raise RefusedError(
            f"The holdout was sealed as of {holdout.epoch.as_of}, and trials have been run since, so it cannot be "
            "redone. Later blocks come by the calendar: `rdco status` shows when."
        )
    if holdout.epoch and holdout.views:
        raise RefusedError("The holdout has been viewed, so sealing it again would not make it unseen. Run `rdco run`.")
    if holdout.symbol_blocks:
        raise RefusedError("A symbol block rests on this seal's TRAIN, so the seal cannot be redone. Run `rdco run`.")
    if block_bars is not None and block_bars < (least := max(252, config.holdout.bars_per_query)):
        raise RefusedError(f"A block of {block_bars} bars has no budget. Give --block-bars {least} or more.")
    pin, benchmark, landed = pin_for(as_of, holdout.pin), config.data.benchmark, manifest(workspace.stores)
    sessions = state.sessions_through(pin, benchmark)
    if not sessions:
        if benchmark in landed:
            raise RefusedError(
                f"The benchmark {benchmark} has no bars by that date: its first is {landed[benchmark].first_date}."
            )
        raise RefusedError(f"The benchmark {benchmark} has no bars yet. Import them with `rdco import FILE`.")
    # New York traded on Saturdays until 1952, so Sundays tell a market that never closes.
    if (sundays := sum(day.isoweekday() == 7 for day in sessions)) > MOST_SUNDAY_SHARE * len(sessions):
        raise RefusedError(
            f"The benchmark {benchmark} has {sundays:,} bars on Sundays, and every annual figure counts 252 bars to a "
            f"year. Set `data.benchmark` to an index that keeps New York's calendar; {benchmark} can be on a surface."
        )

    # TRAIN is made long enough for the surface with the longest history.
    starts = {
        name: min(landed[symbol].first_date for symbol in surface.symbols if symbol in landed)
        for name, surface in config.surfaces.items()
        if any(symbol in landed for symbol in surface.symbols)
    } | _index_starts(config, read_lists(workspace.stores, holdout), landed)
    usable = [day for day in sessions if day >= min(starts.values(), default=date.min)]
    policy = config.policy.with_block_bars(block_bars)
    needed = config.sweep.warmup_bars + config.sweep.min_scored_bars
    block = first_block(usable, needed, holdout.served_through, policy.holdout)
    calendar = projected_calendar(block.end, sessions, policy.holdout.reseal_bars, CALENDAR_YEARS)
    reseals_to_fill = math.ceil(policy.holdout.min_block_bars / policy.holdout.reseal_bars)
    epoch = EpochOpened(
        as_of=block.end,
        pin=pin,
        benchmark=benchmark,
        policy=config.policy,
        block_bars=block_bars,
        bar=policy.rule_text,
        first_block=block,
        calendar=tuple(calendar),
        studied=tuple(dict.fromkeys([*(holdout.epoch.studied if holdout.epoch else ()), *studied])),
        principal=principal(),
        rule=policy.gates.rule_name,
    )

    warnings = studied_warnings(epoch.studied, block)
    for name, start in starts.items():
        if (bars := sum(start <= day <= block.train_end for day in sessions)) < needed:
            warnings.append(
                f"The surface {name} has {counted(bars, 'bar')} in TRAIN and needs {needed:,}, so it will not be swept."
            )
    used = {benchmark, *config.listed_symbols}
    if absent := sorted(used - set(landed)):
        warnings.append(f"No bars are imported for {listed(absent)}. Import them before `rdco run`.")
    if faulty := [symbol for symbol, row in landed.items() if row.fault and symbol in used - set(config.data.trusted)]:
        warnings.append(
            f"{listed(faulty)} has impossible prices or false jumps. Import sound bars with --revise before you seal."
        )
    if BILL_RATE not in landed:
        warnings.append(
            f"No bill rates are imported, so cash earns {config.data.cash_rate_percent:g}% a year. "
            "Importing them after a sweep makes every cell a new trial."
        )
    if holdout.burned_through and block.start <= holdout.burned_through:
        warnings.append(
            "These dates were sealed before a recorded loss, so this block is burned and will answer nothing."
        )
    scored = sum(day <= block.train_end for day in usable) - config.sweep.warmup_bars
    return SealProposal(
        epoch=epoch,
        ledger_head=state.history.head,
        train_start=usable[0],
        gate_ir=rule_of(policy.gates).thresholds(Search(state.book.n + TYPICAL_TRIALS), "high").needed_ir(scored),
        holdout_ir=edge_floor(block.bars, policy.verdict),
        next_block_on=projected_calendar(block.end, sessions, policy.holdout.reseal_bars, reseals_to_fill)[-1],
        warnings=warnings,
    )


def studied_warnings(studied: Sequence[Span], block: FirstBlock) -> list[str]:
    return [
        f"You have already studied {max(first, block.start)} to {min(last, block.end)}, inside the first block, "
        "so a PASS on it is weaker evidence."
        for first, last in studied
        if first <= block.end and last >= block.start
    ]


def _index_starts(config: Config, lists: Lists, landed: Mapping[str, Landed]) -> dict[str, date]:
    """For each point-in-time surface, the day from which it has both a list and some member's bars."""
    starts = {}
    for name, surface in config.surfaces.items():
        if surface.universe and (symbols := lists.related(surface.universe, landed)):
            first_bar = min(landed[symbol].first_date for symbol in symbols)
            starts[name] = max(first_bar, lists.memberships[surface.universe]["date"][0])
    return starts


def seal(workspace: Workspace, jobs: Jobs, proposal: SealProposal) -> None:
    with locked_state(workspace, proposal.ledger_head) as state:
        state.ledger.append(proposal.epoch)
        launch_if_due(state, jobs)
