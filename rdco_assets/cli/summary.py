"""What `run` and `status` print: the answer, the funnel, the blocks and the verdicts."""

from collections.abc import Sequence
from datetime import date

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.holdout.ledger.blocks import Block
from rdco_assets.validation.gates.funnel import by_surface, funnel, strategy_outcomes
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.research.planning import Plan, cost_text
from rdco_assets.workflows.views.account_text import grant_line
from rdco_assets.workflows.views.actions import next_command
from rdco_assets.workflows.views.holdout_text import block_standing, block_symbols_text, verdict_line
from rdco_assets.workflows.views.last_run import closest_text
from rdco_assets.workflows.views.status import Status
from rdco_assets.workspace import Config

MOST_SURVIVORS_SHOWN = 5


def show_plan(plan: Plan, config: Config) -> None:
    """What a run would cost."""
    say(cost_text(plan.n_before, plan.new_trials))
    if not plan.new_trials:
        return
    table(
        ("strategy", "surface", "new trials", "prior", "IR needed before", "and after, at most"),
        (
            (
                cost.strategy,
                config.surface_title(cost.surface),
                f"{cost.new_trials:,}",
                cost.prior_strength,
                spell(cost.ir_before),
                spell(cost.ir_after),
            )
            for cost in plan.costs
        ),
    )
    for caution in plan.cautions:
        say(f"Warning: {caution}")


def show_answer(status: Status, config: Config) -> None:
    """What survived, and then the best survivors, or else the trial that came closest."""
    say(status.answer)
    if status.survivors:
        show_survivors(status.survivors, config)
    elif closest := closest_text(status.standing, config):
        say(closest)


def show_funnels(status: Status, config: Config) -> None:
    """Each stops at the first stage that leaves nothing."""
    for name, results in by_surface(status.results).items():
        say(f"\nSurface {config.surface_title(name)}, on {train_text(status.train_end)}")
        if (settings := config.surfaces.get(name)) and settings.note:
            say(settings.note, indent=2)
        say("Left after each stage:", indent=2)
        for step in funnel(results):
            say(f"{step.left:>6,}  {step.title}", indent=2)
            if not step.left:
                break
        say("By strategy:" if any(result.passed for result in results) else "No survivor. Why:", indent=2)
        for outcome in strategy_outcomes(results):
            say(f"{outcome.strategy}: {outcome.summary}", indent=4)
    say()


def show_funnel_table(status: Status, config: Config) -> None:
    """Every surface's funnel side by side, down to the holdout and paper trading."""
    funnels = {name: {s.title: s.left for s in funnel(results)} for name, results in by_surface(status.results).items()}
    surface_of = {query.submission.candidate_id: query.submission.surface for query in status.queries}
    passes = [query.submission.surface for query in status.queries if query.verdict == "PASS"]
    deployed = [surface_of[m.frozen.candidate.id] for m in status.trading if m.frozen and m.origin == "deployed"]
    titles = [title for title in next(iter(funnels.values()), {}) if all(title in own for own in funnels.values())]
    later = {"Put to the holdout": list(surface_of.values()), "Passed it": passes, "Deployed on paper": deployed}
    table(
        ("", *(config.surface_title(name) for name in funnels)),
        [
            *((title, *(own[title] for own in funnels.values())) for title in titles),
            *((title, *map(surfaces.count, funnels)) for title, surfaces in later.items()),
        ],
    )


def show_survivors(survivors: Sequence[GateResult], config: Config) -> None:
    """The best of each surface, so that one surface's never hide another's."""
    hidden = 0
    for surface in dict.fromkeys(survivor.surface for survivor in survivors):
        own = [survivor for survivor in survivors if survivor.surface == surface]
        hidden += len(own[MOST_SURVIVORS_SHOWN:])
        table(
            (f"survivor on {config.surface_title(surface)}", "IR", own[0].dsr_title, "Sharpe", "tax drag"),
            (
                (
                    survivor.named,
                    spell(survivor.ir),
                    spell_probability(survivor.gated_dsr),
                    spell_sharpe(survivor.sharpe, survivor.fills or 0),
                    spell_percent(survivor.tax_drag),
                )
                for survivor in own[:MOST_SURVIVORS_SHOWN]
            ),
        )
    if hidden:
        say(f'and {hidden:,} more: `rdco sql "FROM survivors"`', indent=2)
    say(
        "IR is its edge over the market, DSR the chance that this beats luck, and tax drag the growth lost a year.",
        indent=2,
    )


def show_status(status: Status, config: Config) -> None:
    """What needs action, the answer, the holdout's verdicts, what trades, the workspace's dates, and the next step."""
    if status.urgent:
        say("Needs action:")
        for action in status.urgent:
            say(action.text, indent=2)
        say()
    show_answer(status, config)
    for query in status.queries:
        say(verdict_line(query, config))
    for grant in status.trading:
        say(grant_line(grant))
    say()
    pinned = " It is pinned; `rdco run --as-of latest` unpins it." * status.pinned
    if status.as_of:
        say(f"The pipeline date, which rdco takes as today, is {status.as_of}.{pinned}")
    if status.blocks:
        say(f"Trials run on {train_text(status.train_end)}.")
        say(
            "The holdout is kept from them, in blocks that each have a budget of queries. The next reseal, which adds "
            f"new bars to it, is on {status.next_reseal}."
        )
        show_blocks(status.blocks)
    say(count_line(status))
    show_notes(status)
    for text in status.left_out:
        say(f"Warning: {text}")
    first = f"First `{command}`, as above. Then: " if (command := next_command(status.urgent)) else ""
    say(f"Next: {first}{status.next_step}")


def show_blocks(blocks: Sequence[Block]) -> None:
    table(
        ("block", "state", "start", "end", "bars", "budget", "spent"),
        ((b.id, b.state, b.start, b.end, f"{b.bars:,}", b.budget, b.spent) for b in blocks),
    )
    for block in blocks:
        if block.burned:
            say(block_standing(block))
        if block.symbols and block.state != "TRAIN":
            say(block_symbols_text(block))


def show_notes(status: Status, failed_checks: Sequence[CheckOutcome] = ()) -> None:
    for note in status.notes:
        say(f"Note: {note}")
    for check in failed_checks:
        for finding in check.description.splitlines():
            say(f"Warning: {finding}")


def train_text(end: date | None) -> str:
    return f"TRAIN (the dates that research may see) through {end}"


def count_line(status: Status) -> str:
    return f"N, the lifetime count of trials, is {status.n:,}."
