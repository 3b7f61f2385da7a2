"""An account and its plan, as text."""

from collections.abc import Sequence
from datetime import date

from rdco_assets.cli.terminal import say, table
from rdco_assets.core.words import counted, listed
from rdco_assets.data.calendar import sessions_after
from rdco_assets.execution.netting import Fill
from rdco_assets.sizing.words import dollars, limit_title, share_count
from rdco_assets.strategy.thesis import TWO_QUARTERS, Standing
from rdco_assets.workflows.trading.accounts import Desk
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
    for account in outlook.accounts:
        say(f"\n{account_line(account.desk)}")
        _show_mandates(account)
        _show_holdings(account.desk)
        show_fills(account.fills)
        show_tickets(account.desk, is_draft=account.is_draft)
        _show_limits(account.desk)
        _show_problems(account.desk)
    for mandate, standing in outlook.theses.items():
        _show_anchors(mandate, standing, outlook.anchor_day)


def show_dry_run(outlook: Outlook) -> None:
    _show_freshness(outlook)
    if not outlook.accounts:
        say("Nothing is deployed, incubated or adopted, so there is nothing to trade.")
    for account in outlook.accounts:
        say(account_line(account.desk))
        show_tickets(account.desk, is_draft=account.is_draft)
        ordered = {ticket.order.symbol for ticket in account.desk.tickets}
        for line in (line for line in account.desk.lines if line.symbol not in ordered):
            say(f"{line.symbol} for {line.mandate}: {line.why}", indent=2)
        _show_problems(account.desk)
    say("This was a dry run: no order was recorded or sent.")


def account_line(desk: Desk) -> str:
    book = desk.book
    halted = " HALTED until `rdco resume`." if book.halted else ""
    return (
        f"{_NAMES[desk.broker]} on {book.settled_on}: equity {dollars(book.equity)}, cash {dollars(book.cash)}.{halted}"
    )


def show_fills(fills: Sequence[Fill]) -> None:
    for one in fills:
        trade = f"{'bought' if one.quantity > 0 else 'sold'} {share_count(abs(one.quantity))} {one.symbol}"
        say(f"On {one.day}, {one.mandate} {trade} at {dollars(one.price)}{_FILL_KINDS[one.kind]}.")


def show_tickets(desk: Desk, *, is_draft: bool) -> None:
    [session] = sessions_after(desk.book.planned_on or desk.book.settled_on, 1)
    if not desk.tickets:
        say(f"No orders for {session}." if desk.book.planned_on == desk.book.settled_on else "No plan has been made.")
        return
    say(f"Orders for {session}{', as `rdco daily` would leave them' * is_draft}:")
    for ticket in desk.tickets:
        order, report = ticket.order, ticket.report
        state = f" ({report.detail or report.state})" if report else "" if is_draft else " (not sent)"
        say(f"{order.terms}{state}", indent=2)
        for line in (line for line in desk.lines if line.symbol == order.symbol and line.wanted != line.held):
            say(f"{line.mandate}, {share_count(line.held)} to {share_count(line.wanted)} shares. {line.why}", indent=4)
    for warning in desk.warnings:
        say(f"Warning: {warning}")


def _show_freshness(outlook: Outlook) -> None:
    if outlook.pinned:
        age = "pinned there"
    else:
        age = f"{counted(outlook.behind, 'session')} old: run `rdco fetch`" if outlook.behind else "up to date"
    late = listed(f"{symbol} ends on {last}" for symbol, last in outlook.late.items())
    say(f"Data: as of the close of {outlook.day}, {age}." + (f" Behind that: {late}." if late else ""))


def _show_mandates(account: AccountOutlook) -> None:
    profits = {row.mandate: row.pnl for row in account.profits}
    holding = {line.mandate for line in account.desk.lines}
    shown = [one for one in account.mandates if not one.retired_on or one.mandate in holding]
    if shown:
        rows = [
            (one.mandate, one.sleeve, one.standing, dollars(profits.get(one.mandate, 0.0)), one.label) for one in shown
        ]
        table(("mandate", "sleeve", "standing", "profit", "what"), rows)
    for found in account.assessments:
        score = found.drift.score[-1]
        drift = "has drifted" if found.drift.tripped_at is not None else f"is {score:.0%} of the way to a drift alarm"
        say(f"{found.appointment.mandate} {drift}. {found.kelly_reason}")


def _show_holdings(desk: Desk) -> None:
    notes = {(line.mandate, line.symbol): line.why for line in desk.lines}
    rows = [
        (
            one.symbol,
            one.mandate,
            share_count(one.quantity),
            dollars(one.mark),
            dollars(one.value),
            dollars(one.value - sum(lot.quantity * lot.price for lot in one.lots)),
            dollars(one.stop.price if one.stop else None),
            notes.get((one.mandate, one.symbol), ""),
        )
        for one in desk.book.holdings
        if one.lots
    ]
    say("Holdings:" if rows else "No holdings.")
    if rows:
        table(("symbol", "mandate", "shares", "price", "value", "over cost", "stop", "plan"), rows)


def _show_limits(desk: Desk) -> None:
    if desk.limits:
        say("Limits in use:")
        table(
            ("limit", "used", "cap", ""),
            (
                (limit_title(one), dollars(one.used), dollars(one.cap), "full" if one.used >= one.cap else "")
                for one in desk.limits
            ),
        )


def _show_problems(desk: Desk) -> None:
    for problem in (*filter(None, [desk.trouble]), *desk.stale):
        say(f"Warning: {problem}")
    for one in (one for one in desk.breaks if one.sentence != desk.trouble):
        say(f"Break: {one.sentence} Correct the account, or `rdco resolve`.")
    if desk.foreign:
        say(f"Not rdco's, and never traded: {listed(desk.foreign)}. `rdco adopt` takes shares in.")


def _show_anchors(mandate: str, standing: Standing, day: date) -> None:
    say(f"\nAnchors of {mandate}" + (f": the exit rule fired on {standing.exited_on}." if standing.exit_fired else ":"))
    rows = ((one.anchor.name, one.anchor.severity, one.state, one.on or "never recorded") for one in standing.anchors)
    table(("anchor", "severity", "state", "since"), rows)
    broken = (one for one in standing.anchors if one.state == "broken" and one.anchor.severity == "high")
    lapsed = [one.anchor.name for one in broken if one.on and one.on < (day - TWO_QUARTERS).date()]
    if lapsed and not standing.exit_fired:
        say(f"Too old to count toward an exit: {listed(lapsed)}. Record again what is still broken.")
