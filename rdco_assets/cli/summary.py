"""The funnel, the blocks and the verdicts, as text."""

from collections.abc import Sequence

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.figures import spell, spell_percent, spell_probability, spell_sharpe
from rdco_assets.core.words import counted, listed
from rdco_assets.holdout.ledger.blocks import Block, Query
from rdco_assets.validation.gates.funnel import by_surface, funnel, strategy_outcomes
from rdco_assets.validation.gates.results import GateResult
from rdco_assets.workflows.alerts.outbox import CheckOutcome
from rdco_assets.workflows.research.planning import Plan
from rdco_assets.workflows.views.status import Status
from rdco_assets.workspace import Config

MOST_SURVIVORS_SHOWN = 5


def show_plan(plan: Plan) -> None:
    """What a run would cost."""
    if not plan.new_trials:
        say("No new trials: the stored ones are judged again.")
        return
    n_after = plan.n_before + plan.new_trials
    say(f"This run adds {counted(plan.new_trials, 'trial')}, taking N from {plan.n_before:,} to {n_after:,}.")
    table(
        ("strategy", "surface", "new trials", "prior", "IR needed before", "and after"),
        (
            (
                cost.strategy,
                cost.surface,
                cost.new_trials,
                cost.prior_strength,
                spell(cost.ir_before),
                spell(cost.ir_after),
            )
            for cost in plan.costs
        ),
    )
    for caution in plan.cautions:
        say(f"Warning: {caution}")


def show_funnels(status: Status, config: Config) -> None:
    for name, results in by_surface(status.results).items():
        settings = config.surfaces.get(name)
        say()
        say(
            f"Surface {name}{' (synthetic)' if settings and settings.synthetic else ''}, TRAIN through "
            f"{status.train_end}"
        )
        if settings and settings.note:
            say(settings.note, indent=2)
        for step in funnel(results):
            say(f"{step.left:>6,}  {step.title}", indent=2)
        survivors = [result for result in results if result.passed]
        say("By strategy:" if survivors else "No survivor. Why:", indent=2)
        for outcome in strategy_outcomes(results):
            say(f"{outcome.strategy}: {outcome.summary}", indent=4)
        if survivors:
            show_survivors(survivors)
    say()


def show_funnel_table(status: Status) -> None:
    """Every surface's funnel side by side, down to the holdout and paper trading."""
    funnels = {name: {s.title: s.left for s in funnel(results)} for name, results in by_surface(status.results).items()}
    surface_of = {query.submission.candidate_id: query.submission.surface for query in status.queries}
    passes = [query.submission.surface for query in status.queries if query.verdict == "PASS"]
    deployed = [surface_of[m.frozen.candidate.id] for m in status.trading if m.frozen and m.origin == "deployed"]
    titles = [title for title in next(iter(funnels.values()), {}) if all(title in own for own in funnels.values())]
    later = {"Put to the holdout": list(surface_of.values()), "Passed it": passes, "Deployed on paper": deployed}
    table(
        ("", *funnels),
        [
            *((title, *(own[title] for own in funnels.values())) for title in titles),
            *((title, *map(surfaces.count, funnels)) for title, surfaces in later.items()),
        ],
    )


def show_survivors(survivors: Sequence[GateResult]) -> None:
    shown = survivors[:MOST_SURVIVORS_SHOWN]
    table(
        ("survivor", "DSR", "IR", "Sharpe", "tax drag", "surface", "cell"),
        (
            (s.trial_id, spell_probability(s.dsr), spell(s.ir), sharpe, spell_percent(s.tax_drag), s.surface, s.label)
            for s in shown
            for sharpe in [spell_sharpe(s.sharpe, s.fills or 0)]
        ),
    )
    if len(survivors) > len(shown):
        say(f'and {len(survivors) - len(shown)} more: `rdco sql "FROM survivors"`', indent=2)


def show_blocks(blocks: Sequence[Block]) -> None:
    table(
        ("block", "state", "start", "end", "bars", "budget", "spent"),
        ((b.id, b.state, b.start, b.end, f"{b.bars:,}", b.budget, b.spent) for b in blocks),
    )
    for block in blocks:
        if block.symbols and block.state != "TRAIN":
            say(f"{block.id} holds {listed(block.symbols, most=50)}. Its bars are worth {block.length:,}.")


def show_notes(status: Status, failed_checks: Sequence[CheckOutcome] = ()) -> None:
    for note in status.notes:
        say(f"Note: {note}")
    for check in failed_checks:
        for finding in check.description.splitlines():
            say(f"Warning: {finding}")


def verdict_line(query: Query) -> str:
    submission, answer = query.submission, query.answer
    who = f"{submission.candidate.label} on {submission.surface} ({submission.trial_id})"
    if answer is None and query.debit:
        return f"QUEUED: {who}. Block {query.block_id} was charged for it, and has not finished its answer."
    if answer is None:
        return f"QUEUED: {who}. It is frozen, and is answered in turn once a sealed block has budget."
    line = f"{answer.verdict}: {who}. Block {answer.block_id} gives {answer.interval} at 95%, one-sided."
    if debit := query.debit:
        shaped = ", and an earlier verdict shaped it" * debit.adaptive
        line += f" It was query {debit.query_number} of this workspace, at N = {debit.cumulative_n:,}{shaped}."
    return line


def count_line(status: Status) -> str:
    return f"{counted(len(status.survivors), 'survivor')}. N, the lifetime count of trials, is {status.n:,}."
