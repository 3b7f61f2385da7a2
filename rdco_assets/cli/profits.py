"""How an account and its mandates have done, as text."""

from collections.abc import Iterator, Mapping

from rdco_assets.cli.figures import figure_table
from rdco_assets.cli.terminal import say
from rdco_assets.execution.mandates import MandateGrant
from rdco_assets.monitor.attribution import BASIS, Attribution
from rdco_assets.monitor.paper_band import EDGE
from rdco_assets.monitor.performance import Performance
from rdco_assets.sizing.targets import scaled_text
from rdco_assets.sizing.words import dollars, signed_dollars, signed_percent
from rdco_assets.workflows.views.today import AccountOutlook

_METHODS = {"follow": "follows the weights that were judged", "managed": "is managed with sizes and stops"}


def show_returns(section: AccountOutlook, benchmark: str) -> None:
    (opened, *closes), total = section.performance.closes, section.performance.total
    if not closes:
        say("No session has been traded yet.")
        return
    periods = (
        (f"On {closes[-1].day}", closes[-1].pnl, closes[-1].session_return, section.benchmark.day),
        (f"Since {opened.day}", total.pnl, total.time_weighted_return, section.benchmark.total),
    )
    rows = [(title, signed_dollars(pnl), *map(signed_percent, returns)) for title, pnl, *returns in periods]
    figure_table(("", "profit", "return", benchmark), rows)
    book = section.account.book
    cash = f" The account is {book.cash / book.equity:z.0%} cash." if book.equity > 0 else ""
    say(f"Adoptions and deposits are no return. {benchmark} counts any dividends in its bars.{cash}", indent=2)
    if any(grant.is_synthetic for grant in section.mandates):
        say("These figures include synthetic prices, which say nothing of any real market.", indent=2)


def show_mandates(section: AccountOutlook, benchmark: str) -> None:
    holding = {holding.mandate for holding in section.account.book.holdings if holding.lots}
    shown = [grant for grant in section.mandates if not grant.retired_on or grant.mandate in holding]
    if shown:
        say("\nMandates, each with its own holdings and profit:")
    for grant in shown:
        say(grant.name, indent=2)
        for sentence in _mandate_sentences(section, grant, benchmark):
            say(sentence, indent=4)
    if any(grant.mandate in section.bands for grant in shown):
        say(EDGE, indent=2)


def show_profit_table(performance: Performance, names: Mapping[str, str]) -> None:
    def cells(row: Attribution) -> tuple[str, ...]:
        amounts = row.pnl, row.realised, row.unrealised, row.income, row.fees, row.value
        return names.get(row.mandate, row.mandate), *map(dollars, amounts)

    if len(performance.closes) > 1:
        say(f"\n{BASIS}")
        header = "mandate", "profit", "realised", "unrealised", "income", "fees", "value"
        figure_table(header, [cells(row) for row in (*performance.rows, performance.total)])


def _mandate_sentences(section: AccountOutlook, grant: MandateGrant, benchmark: str) -> Iterator[str]:
    book, row = section.account.book, section.performance.row(grant.mandate)
    yield f"It is {grant.standing}, in the {grant.sleeve} sleeve."
    if row and row.capital is not None:
        yield f"It {_METHODS[grant.sizing]}, on capital of {dollars(row.capital)}."
    if row and row.time_weighted_return is not None:
        market = section.benchmark.by_mandate.get(grant.mandate)
        yield (
            f"Profit from {row.first_day}: {signed_dollars(row.pnl)}, or "
            f"{signed_percent(row.time_weighted_return)}, against {signed_percent(market)} for {benchmark}."
        )
    if row and row.value and abs(row.unrealised_over_cost - row.unrealised) >= 1:
        yield f"Gain on its shares over what you paid: {signed_dollars(row.unrealised_over_cost)}."
    if band := section.bands.get(grant.mandate):
        yield band.sentence
    following = book.mandate(grant.mandate).following
    if following and following.bound and not (grant.retired_on or book.halted):
        yield scaled_text(following)
    if reason := section.kelly_reasons.get(grant.mandate):
        yield reason
