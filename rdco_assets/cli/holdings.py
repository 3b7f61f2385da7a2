"""An account's holdings against their targets, and its limits, as text."""

from collections import defaultdict
from collections.abc import Mapping
from textwrap import shorten

from rdco_assets.cli.figures import figure_table
from rdco_assets.cli.terminal import say
from rdco_assets.core.figures import spell_percent
from rdco_assets.core.words import listed
from rdco_assets.execution.account import Account
from rdco_assets.monitor.weights import WEIGHTS, positions
from rdco_assets.sizing.words import dollars, limit_title, share_count

_TITLE_WIDTH = 56


def show_holdings(account: Account, names: Mapping[str, str]) -> None:
    held, ordered = positions(account), {ticket.order.symbol for ticket in account.tickets}
    say(f"\nHoldings. {WEIGHTS}" if held else "\nNo holdings.")
    rows, reasons = [], defaultdict(list)
    for position in held:
        weights = position.actual, position.target, position.signal
        rows.append(
            (
                names.get(position.mandate, position.mandate),
                position.symbol,
                share_count(round(position.quantity, 2) or position.quantity),
                dollars(position.price),
                dollars(position.value),
                *("" if weight is None else spell_percent(weight) for weight in weights),
                dollars(position.stop),
            )
        )
        if position.why and position.symbol not in ordered:
            reasons[position.why].append(position.symbol)
    if rows:
        header = "mandate", "symbol", "shares", "price", "value", "actual", "target", "signal", "stop"
        figure_table(header, rows, labels=2)
    for why, symbols in reasons.items():
        say(f"{listed(dict.fromkeys(symbols))}. {why}", indent=2)
    if account.foreign:
        say(f"Not rdco's, and never traded: {listed(account.foreign)}. `rdco adopt` takes shares in.")


def show_limits(account: Account) -> None:
    """Of the caps on names and on correlation clusters, only those that are full, or else the fullest."""
    fullest = {limit.kind: limit for limit in sorted(account.limits, key=lambda limit: limit.used)}
    rows = [
        (
            shorten(limit_title(limit), _TITLE_WIDTH, placeholder=" ..."),
            dollars(limit.used),
            dollars(limit.cap),
            "full" * (limit.used >= limit.cap),
        )
        for limit in account.limits
        if limit.used >= limit.cap or limit is fullest[limit.kind]
    ]
    if rows:
        say(f"\nLimits in use{', with only the fullest names and clusters' * (len(rows) < len(account.limits))}:")
        figure_table(("limit", "used", "cap", ""), rows)
