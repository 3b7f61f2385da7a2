"""The pages of the daily round: who trades, what each wants, and the orders."""

from collections.abc import Callable, Iterable

from rdco_assets.core.figures import spell_percent
from rdco_assets.core.words import counted, listed
from rdco_assets.execution import faults
from rdco_assets.execution.account import Account, TargetLine
from rdco_assets.execution.mandates import active_grants, with_name
from rdco_assets.sizing.words import dollars, share_count
from rdco_assets.storage.trading_tables import BROKER_STATE, LIVE_SIGNALS, ORDERS, TARGET_POSITIONS
from rdco_assets.workflows.views.account_text import NOTHING_TO_TRADE, account_line, grant_line, no_orders_line
from rdco_assets.workflows.views.actions import unfinished_round
from rdco_assets.workflows.views.asset_page import AssetPage
from rdco_assets.workflows.views.asset_pages.layout import PREVIEW, Details, page, text_table, yes_or_no
from rdco_assets.workflows.views.asset_pages.sources import Sources

MOST_MANDATES_TOLD = 4
MOST_ORDERS_TOLD = 5
_HOW_TO_START = "Start with `rdco deploy ID` on a PASS, or try any trial, unvalidated, with `rdco incubate ID`."


def trading_page(
    sources: Sources, sentences: Iterable[str], details: Callable[[], Details], **facts: str | int | None
) -> AssetPage:
    """With no account, it says how to open one."""
    return page(sentences if sources.accounts else [NOTHING_TO_TRADE, _HOW_TO_START], details, **facts)


def deployments(sources: Sources) -> AssetPage:
    grants = sorted(sources.state.grants, key=lambda grant: (bool(grant.retired_on), -grant.ledger_row))
    active = active_grants(grants)

    def details() -> Details:
        rows = ((g.name, g.broker, g.standing, str(g.since), dollars(g.capital)) for g in grants)
        yield PREVIEW, text_table(("mandate", "broker", "standing", "since", "capital"), rows)

    lines = _first([grant_line(grant) for grant in active], MOST_MANDATES_TOLD)
    sentences = [*lines, "See more with `rdco today`."] if active else ["Every mandate is retired.", _HOW_TO_START]
    return trading_page(sources, sentences, details, active=len(active), retired=len(grants) - len(active))


def live_signals(sources: Sources) -> AssetPage:
    active = {grant.mandate for grant in active_grants(sources.state.grants) if grant.code_id}
    query = f"""
        SELECT mandate, date, list(symbol ORDER BY weight DESC, symbol), list(weight ORDER BY weight DESC, symbol)
        FROM {LIVE_SIGNALS} GROUP BY 1, 2 QUALIFY date = max(date) OVER (PARTITION BY mandate) ORDER BY 1
    """
    newest = [row for row in sources.query(query) if row[0] in active]
    names = sources.mandate_names

    def details() -> Details:
        stored = sources.first_rows(LIVE_SIGNALS, "date, mandate, symbol, weight", "date DESC, mandate, weight DESC")
        rows = (
            (str(day), names.get(key, key), symbol or "only cash", spell_percent(weight) if symbol else "")
            for day, key, symbol, weight in stored
        )
        yield PREVIEW, text_table(("close of", "mandate", "symbol", "weight"), rows)

    sentences = []
    for key, day, symbols, weights in newest[:MOST_MANDATES_TOLD]:
        wanted = listed(f"{s} {spell_percent(weight)}" for s, weight in zip(symbols, weights, strict=True) if s)
        sentences.append(f"At the close of {day}, {names[key]} wanted {wanted or 'only cash'}.")
    if waiting := sorted(names[key] for key in active - {key for key, *_ in newest}):
        sentences.append(f"There is no signal yet for {listed(waiting)}: `rdco daily`.")
    step = "Weights are before sizing; `rdco today` shows them beside the holdings." if newest else ""
    sentences = [*sentences, step] if active else ["No active mandate follows a strategy.", _HOW_TO_START]
    return trading_page(sources, sentences, details, strategies=len(active))


def broker_state(sources: Sources) -> AssetPage:
    def details() -> Details:
        columns = "date, broker, symbol, at_broker, in_book, is_break"
        stored = sources.first_rows(BROKER_STATE, columns, "date DESC, is_break DESC, broker, symbol NULLS FIRST")
        rows = (
            (
                str(day),
                sources.at_broker(symbol or "cash", broker),
                *(_balance(symbol, a) for a in amounts),
                yes_or_no(bad),
            )
            for day, broker, symbol, *amounts, bad in stored
        )
        yield PREVIEW, text_table(("date", "holding", "at the broker", "in the book", "break"), rows)

    accounts = sources.accounts
    sentences = (sentence for own in accounts for sentence in (account_line(own), *_reconciliation(own)))
    equity = dollars(sum(own.book.equity for own in accounts)) if accounts else None
    return trading_page(sources, sentences, details, equity=equity, breaks=sum(len(own.breaks) for own in accounts))


def target_positions(sources: Sources) -> AssetPage:
    def details() -> Details:
        columns = "date, mandate, broker, symbol, held, wanted, why"
        stored = sources.first_rows(TARGET_POSITIONS, columns, "date DESC, held = wanted, mandate, symbol")
        rows = (
            (str(day), sources.mandate_name(key, broker), symbol, share_count(held), share_count(wanted), why)
            for day, key, broker, symbol, held, wanted, why in stored
        )
        yield PREVIEW, text_table(("close of", "mandate", "symbol", "shares held", "wanted", "why"), rows)

    sentences = []
    for account in sources.accounts:
        if account.book.planned_on:
            changing = [line.symbol for line in account.lines if line.wanted != line.held]
            change = f"changes {listed(dict.fromkeys(changing))}" if changing else "changes nothing"
            held = counted(sum(line.wanted > 0 for line in account.lines), "position")
            plan = sources.at_broker(f"The plan for {account.next_session}", account.broker)
            sentences.append(f"{plan} {change}, and leaves {held}.")
        sentences += [*faults.halt(account), *(with_name(line, sources.state.grants) for line in account.stale)]
    step = _unplanned(sources) or "See why each has its size with `rdco daily --dry-run`."
    changes = sum(line.wanted != line.held for account in sources.accounts for line in account.lines)
    return trading_page(sources, [*sentences, step], details, changes=changes)


def orders(sources: Sources) -> AssetPage:
    accounts = sources.accounts

    def details() -> Details:
        for account in accounts:
            today = (
                (
                    ticket.order.terms,
                    ticket.status,
                    " ".join(dict.fromkeys(_reasons(sources, account.lines_behind(ticket)))),
                )
                for ticket in account.tickets
            )
            title = sources.at_broker(f"Orders for {account.next_session}", account.broker)
            yield title, text_table(("order", "status", "why"), today)
        columns = "date, broker, side, quantity, symbol, limit_price, state, filled_quantity, filled_price"
        rows = (
            (
                str(day),
                sources.at_broker(f"{side.capitalize()} {share_count(quantity)} {symbol}", broker),
                dollars(limit),
                "not sent" if state == "recorded" else state,
                f"{share_count(filled)} at {dollars(price)}" if filled else "",
            )
            for day, broker, side, quantity, symbol, limit, state, filled, price in sources.first_rows(
                ORDERS, columns, "date DESC, symbol"
            )
        )
        yield PREVIEW, text_table(("decided", "order", "limit", "state", "filled"), rows)

    sentences = []
    for account in accounts:
        terms = [f"{ticket.order.terms} ({ticket.status})." for ticket in account.tickets]
        told = " ".join(
            [f"{counted(len(terms), 'order')} for {account.next_session}:", *_first(terms, MOST_ORDERS_TOLD)]
        )
        prefix = f"{account.broker}: " * (len(accounts) > 1)
        sentences.append(prefix + (told if terms else no_orders_line(account)))
        sentences += [*faults.halt(account), *faults.trouble(account), *faults.passed_caps(account)]
    tickets = [ticket for account in accounts for ticket in account.tickets]
    step = _unplanned(sources) or "See the whole account with `rdco today`."
    session = str(max(account.next_session for account in accounts)) if accounts else None
    return trading_page(sources, [*sentences, step], details, orders=len(tickets), session=session)


def _first(sentences: list[str], most: int) -> list[str]:
    return sentences if len(sentences) <= most else [*sentences[:most], f"And {len(sentences) - most:,} more."]


def _reasons(sources: Sources, lines: Iterable[TargetLine]) -> list[str]:
    return [f"{sources.mandate_names.get(line.mandate, line.mandate)}. {line.why}" for line in lines]


def _balance(symbol: str | None, amount: float | None) -> str:
    return "not rdco's" if amount is None else f"{share_count(amount)} shares" if symbol else dollars(amount)


def _reconciliation(account: Account) -> list[str]:
    if problems := [*faults.trouble(account), *faults.breaks(account)]:
        return problems
    if account.reconciled_on is None:
        return ["It has not been reconciled yet: `rdco daily`."]
    return [f"The book agreed with the broker on {account.reconciled_on}."]


def _unplanned(sources: Sources) -> str:
    return " ".join(filter(None, (unfinished_round(sources.state, account, account) for account in sources.accounts)))
