"""A second opinion in words, as the terminal, the page and a notebook all give it."""

from rdco_assets.core.figures import spell
from rdco_assets.core.words import counted, listed
from rdco_assets.validation.diagnostics.plausibility import MAX_PLAUSIBLE_IR, is_beyond_belief
from rdco_assets.validation.gates.stages import Stage
from rdco_assets.validation.outside.gates import Opinion, VariantReport

NOT_CHECKED = (
    "Not checked, since returns cannot show them: lookahead, costs, tax, the null test and the holdout. Nor are "
    "variants that the file lacks and you did not count. This is a second opinion, and nothing here can be deployed."
)
NO_BENCHMARK = (
    "There is no benchmark, so market exposure can pass for skill: each IR here is a plain Sharpe ratio. Name one with "
    "`--benchmark`."
)
NO_CASH = "Cash is taken to earn nothing, so interest can pass for an edge. Give its rate with `--cash`."


def headline(opinion: Opinion) -> str:
    variants, best = counted(len(opinion.reports), "variant"), opinion.reports[0]
    if survivors := opinion.survivors:
        caveat = "" if opinion.backtests.has_cash else ", but with no cash rate some of that may be interest"
        caveat = caveat if opinion.backtests.factors else ", but with no benchmark that may be only the market"
        return f"{len(survivors):,} of {variants} survived{caveat}."
    is_luck = best.stop == Stage.DSR and best.stages[Stage.DSR].figure is not None
    return f"None of {variants} survived{': the best could be luck' if is_luck else ''}."


def best_text(opinion: Opinion) -> str:
    best = opinion.reports[0]
    if best.stop is None:
        return f"The best is {best.name}. {best.stages[Stage.DSR].detail} It was picked on these dates, so expect less."
    return f"The closest is {best.name}. It stopped at {best.stop.spec.short_name}. {best.reason}"


def basis(opinion: Opinion) -> str:
    backtests, others = opinion.backtests, opinion.search.n - len(opinion.reports)
    more = f", and {others:,} more that were not kept," if others else ""
    against = f" against {listed(backtests.factors)}" if backtests.factors else ""
    return (
        f"{counted(len(backtests.names), 'variant')}{more} judged{against} on {len(backtests.dates):,} "
        f"{backtests.frequency} returns, {backtests.dates[0]} to {backtests.dates[-1]}, with a prior of "
        f"`{opinion.prior_strength}`. A year has {backtests.per_year:g} of them."
    )


def is_implausible(report: VariantReport) -> bool:
    return is_beyond_belief(report.dsr.ir, report.dsr.joint_dsr, survived=report.stop is None)


def warnings(opinion: Opinion) -> list[str]:
    found = []
    if flagged := [report for report in opinion.reports if is_implausible(report)]:
        others = f" The same goes for {counted(len(flagged) - 1, 'other variant')}." if flagged[1:] else ""
        found.append(
            f"{flagged[0].name} looks too good to be true: its IR is {spell(flagged[0].dsr.ir, 1)}, and over "
            f"{MAX_PLAUSIBLE_IR:g} is implausible.{others} Look for lookahead, missing costs, and stale or smoothed "
            "prices."
        )
    if not opinion.backtests.factors:
        found.append(NO_BENCHMARK)
    if opinion.survivors and not opinion.backtests.has_cash:
        found.append(NO_CASH)
    return found


def next_step(opinion: Opinion) -> str:
    if opinion.survivors:
        return "Test it on dates that you have not seen. In a workspace (`rdco init`), a strategy gets every check."
    return "More history or another idea can change this. More variants of the same idea are unlikely to."
