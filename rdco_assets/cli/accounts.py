"""An account and its plan, as text."""

from collections.abc import Sequence
from datetime import date

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.figures import spell_percent
from rdco_assets.core.words import counted, listed
from rdco_assets.data.calendar import sessions_after
from rdco_assets.execution.account import Account
from rdco_assets.execution.netting import Fill
from rdco_assets.monitor.sizing_preview import NAMES, PREVIEW_HEADER, SizingPreview
from rdco_assets.sizing.capital import capitals
from rdco_assets.sizing.targets import scaled_text
from rdco_assets.sizing.words import dollars, limit_title, share_count
from rdco_assets.strategy.thesis import TWO_QUARTERS, Standing
from rdco_assets.workflows.views.today import AccountOutlook, Outlook

_NAMES = {"simulator": "Simulator", "alpaca": "Alpaca paper"}
_FILL_KINDS = {"order": "", "cross": ", in a trade with another mandate", "delisting": ", as it was delisted"}


def show_today(outlook: Outlook) -> None:
    _show_freshness(outlook)
    for regime in outlook.regimes:
        use = "It scales the index and satellite sleeves" if regime.is_deployed else "A dashboard: it scales nothing"
        say(f"Regime: {regime.label} for {counted(regime.sessions, 'session')}, by {regime.strategy}. {use}.")
    if not outlook.accounts:
        say("Nothing is held. Start with `rdco adopt`, `rdco incubate ID` or, after a PASS, `rdco deploy ID`.")
    for section in outlook.accounts:
        say(f"\n{account_line(section.account)}")
        _show_mandates(section)
        _show_holdings(section.account)
        show_fills(section.fills)
        show_tickets(section.account, is_draft=section.is_draft)
        _show_limits(section.account)
        _show_problems(section.account)
    for mandate, standing in outlook.theses.items():
        _show_anchors(mandate, standing, outlook.anchor_day)


def show_dry_run(outlook: Outlook) -> None:
    _show_freshness(outlook)
    if not outlook.accounts:
        say("Nothing is deployed, incubated or adopted, so there is nothing to trade.")
    for section in outlook.accounts:
        say(account_line(section.account))
        show_tickets(section.account, is_draft=section.is_draft)
        ordered = {ticket.order.symbol for ticket in section.account.tickets}
        for line in (line for line in section.account.lines if line.symbol not in ordered):
            say(f"{line.symbol} for {line.mandate}: {line.why}", indent=2)
        _show_problems(section.account)
    say("This was a dry run: no order was recorded or sent.")


def show_preview(preview: SizingPreview, *, aside: bool = False) -> None:
    say(preview.title, aside=aside)
    table(PREVIEW_HEADER, preview.rows, aside=aside)
    for note in preview.notes:
        say(note, aside=aside)


def account_line(account: Account) -> str:
    book = account.book
    halted = " HALTED until `rdco resume`." if book.halted else ""
    name = _NAMES[account.broker]
    return f"{name} on {book.settled_on}: equity {dollars(book.equity)}, cash {dollars(book.cash)}.{halted}"


def show_fills(fills: Sequence[Fill]) -> None:
    for fill in fills:
        trade = f"{'bought' if fill.quantity > 0 else 'sold'} {share_count(abs(fill.quantity))} {fill.symbol}"
        say(f"On {fill.day}, {fill.mandate} {trade} at {dollars(fill.price)}{_FILL_KINDS[fill.kind]}.")


def show_tickets(account: Account, *, is_draft: bool) -> None:
    book = account.book
    [session] = sessions_after(book.planned_on or book.settled_on, 1)
    if not account.tickets:
        say(f"No orders for {session}." if book.planned_on == book.settled_on else "No plan has been made.")
        return
    say(f"Orders for {session}{', as `rdco daily` would leave them' * is_draft}:")
    for ticket in account.tickets:
        order, report = ticket.order, ticket.report
        state = f" ({report.detail or report.state})" if report else "" if is_draft else " (not sent)"
        say(f"{order.terms}{state}", indent=2)
        for line in (line for line in account.lines if line.symbol == order.symbol and line.wanted != line.held):
            say(f"{line.mandate}, {share_count(line.held)} to {share_count(line.wanted)} shares. {line.why}", indent=4)
    for warning in account.warnings:
        say(f"Warning: {warning}")


def _show_freshness(outlook: Outlook) -> None:
    if outlook.pinned:
        age = "pinned there"
    else:
        age = f"{counted(outlook.behind, 'session')} old: run `rdco fetch`" if outlook.behind else "up to date"
    late = listed(f"{symbol} ends on {last}" for symbol, last in outlook.late.items())
    say(f"Data: as of the close of {outlook.day}, {age}." + (f" Behind that: {late}." if late else ""))


def _show_mandates(section: AccountOutlook) -> None:
    profits, book = {row.mandate: row for row in section.profits}, section.account.book
    holding = {line.mandate for line in section.account.lines}
    shown = [grant for grant in section.mandates if not grant.retired_on or grant.mandate in holding]
    capital, rows = capitals(book), []
    for grant in shown:
        total = profits.get(grant.mandate)
        earned = "" if total is None or total.return_on_capital is None else spell_percent(total.return_on_capital)
        money = dollars(capital.get(grant.mandate)), dollars(total.pnl if total else 0.0)
        rows.append((grant.mandate, grant.sleeve, grant.standing, NAMES[grant.sizing], *money, earned, grant.label))
    if rows:
        table(("mandate", "sleeve", "standing", "sizing", "capital", "profit", "return", "what"), rows)
    for mandate in book.mandates:
        if mandate.following and mandate.following.bound and not (mandate.retired or book.halted):
            say(f"{mandate.id}: {scaled_text(mandate.following)}")
    for found in section.assessments:
        score = found.drift.score[-1]
        drift = "has drifted" if found.drift.tripped_at is not None else f"is {score:.0%} of the way to a drift alarm"
        say(f"{found.grant.mandate} {drift}. {found.kelly_reason}")


def _show_holdings(account: Account) -> None:
    notes = {(line.mandate, line.symbol): line.why for line in account.lines}
    rows = [
        (
            holding.symbol,
            holding.mandate,
            share_count(holding.quantity),
            dollars(holding.mark),
            dollars(holding.value),
            dollars(holding.value - sum(lot.quantity * lot.price for lot in holding.lots)),
            dollars(holding.stop.price if holding.stop else None),
            notes.get((holding.mandate, holding.symbol), ""),
        )
        for holding in account.book.holdings
        if holding.lots
    ]
    say("Holdings:" if rows else "No holdings.")
    if rows:
        table(("symbol", "mandate", "shares", "price", "value", "over cost", "stop", "plan"), rows)


def _show_limits(account: Account) -> None:
    if account.limits:
        say("Limits in use:")
        table(
            ("limit", "used", "cap", ""),
            (
                (limit_title(limit), dollars(limit.used), dollars(limit.cap), "full" if limit.used >= limit.cap else "")
                for limit in account.limits
            ),
        )


def _show_problems(account: Account) -> None:
    for problem in (*filter(None, [account.trouble]), *account.stale):
        say(f"Warning: {problem}")
    for mismatch in (mismatch for mismatch in account.breaks if mismatch.sentence != account.trouble):
        say(f"Break: {mismatch.sentence} Correct the account, or `rdco resolve`.")
    if account.foreign:
        say(f"Not rdco's, and never traded: {listed(account.foreign)}. `rdco adopt` takes shares in.")


def _show_anchors(mandate: str, standing: Standing, day: date) -> None:
    say(f"\nAnchors of {mandate}" + (f": the exit rule fired on {standing.exited_on}." if standing.exit_fired else ":"))
    rows = (
        (anchor.anchor.name, anchor.anchor.severity, anchor.state, anchor.on or "never recorded")
        for anchor in standing.anchors
    )
    table(("anchor", "severity", "state", "since"), rows)
    broken = (anchor for anchor in standing.anchors if anchor.state == "broken" and anchor.anchor.severity == "high")
    lapsed = [anchor.anchor.name for anchor in broken if anchor.on and anchor.on < (day - TWO_QUARTERS).date()]
    if lapsed and not standing.exit_fired:
        say(f"Too old to count toward an exit: {listed(lapsed)}. Record again what is still broken.")
