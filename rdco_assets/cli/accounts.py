"""`rdco today`, the dry run and a sizing preview, as text."""

from collections.abc import Sequence
from datetime import date

from rdco_assets.cli.holdings import show_holdings, show_limits
from rdco_assets.cli.orders import show_fills, show_tickets
from rdco_assets.cli.profits import show_mandates, show_profit_table, show_returns
from rdco_assets.cli.terminal import say, table
from rdco_assets.core.words import counted, listed
from rdco_assets.data.calendar import sessions_after
from rdco_assets.execution.mandates import short_names
from rdco_assets.monitor.sizing_preview import PREVIEW_HEADER, SizingPreview
from rdco_assets.report.book_content import Action
from rdco_assets.strategy.thesis import TWO_QUARTERS, Standing
from rdco_assets.workflows.views.account_text import account_line
from rdco_assets.workflows.views.actions import next_command
from rdco_assets.workflows.views.today import AccountOutlook, Outlook


def show_today(outlook: Outlook) -> None:
    if not outlook.accounts:
        say("Nothing is held.")
        _show_market(outlook)
        say("Next: `rdco adopt` for shares that you hold, `rdco incubate ID` or, after a PASS, `rdco deploy ID`.")
        return
    _show_actions(outlook.actions)
    for section in outlook.accounts:
        say(f"\n{account_line(section.account)}")
        show_returns(section, outlook.benchmark)
    for section in outlook.accounts:
        if len(outlook.accounts) > 1:
            say(f"\n== {section.account.broker} ==")
        _show_account(section, outlook.benchmark)
    for mandate, standing in outlook.theses.items():
        _show_anchors(mandate, standing, outlook.anchor_day)
    say()
    _show_market(outlook)
    say(_next_step(outlook))


def show_dry_run(outlook: Outlook) -> None:
    _show_freshness(outlook)
    if not outlook.accounts:
        say("Nothing is deployed, incubated or adopted, so there is nothing to trade.")
    for section in outlook.accounts:
        names = short_names(section.mandates)
        say(account_line(section.account))
        show_tickets(section.account, names, is_draft=section.is_draft)
        ordered = {ticket.order.symbol for ticket in section.account.tickets}
        for line in (line for line in section.account.lines if line.symbol not in ordered):
            say(f"{line.symbol} for {names.get(line.mandate, line.mandate)}: {line.why}", indent=2)
    if any(action.is_urgent for action in outlook.actions):
        _show_actions([action for action in outlook.actions if action.is_urgent])
    say("This was a dry run: no order was recorded or sent.")


def show_preview(preview: SizingPreview, *, aside: bool = False) -> None:
    say(preview.title, aside=aside)
    table(PREVIEW_HEADER, preview.rows, aside=aside)
    for note in preview.notes:
        say(note, aside=aside)


def _show_actions(actions: Sequence[Action]) -> None:
    urgent = sum(action.is_urgent for action in actions)
    say(
        f"{counted(urgent, 'thing needs', 'things need')} your attention:"
        if urgent
        else "Nothing needs your attention."
    )
    for action in actions:
        say(f"{'!' if action.is_urgent else '-'} {action.text}", indent=2)


def _show_account(section: AccountOutlook, benchmark: str) -> None:
    account, names = section.account, short_names(section.mandates)
    show_mandates(section, benchmark)
    show_profit_table(section.performance, names)
    show_holdings(account, names)
    say()
    show_fills(section.fills, names)
    show_tickets(account, names, is_draft=section.is_draft)
    show_limits(account)


def _next_step(outlook: Outlook) -> str:
    if command := next_command(outlook.actions):
        return f"Next: `{command}`."
    [session] = sessions_after(outlook.day, 1)
    step = f"`rdco daily{f' --as-of {session}' * outlook.pinned}` after the close of {session}"
    is_halted = any(section.account.book.halted for section in outlook.accounts)
    return f"Next: {step}{', or `rdco resume` to end the halt' * is_halted}."


def _show_market(outlook: Outlook) -> None:
    for regime in outlook.regimes:
        use = "It scales the index and satellite sleeves" if regime.is_deployed else "A dashboard: it scales nothing"
        say(f"Regime: {regime.label} for {counted(regime.sessions, 'session')}, by {regime.strategy}. {use}.")
    _show_freshness(outlook)


def _show_freshness(outlook: Outlook) -> None:
    if outlook.pinned:
        age = "pinned there"
    else:
        age = f"{counted(outlook.behind, 'session')} old: run `rdco fetch`" if outlook.behind else "up to date"
    late = listed(f"{symbol} ends on {last}" for symbol, last in outlook.late.items())
    say(f"Data: as of the close of {outlook.day}, {age}." + (f" Behind that: {late}." if late else ""))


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
