"""What each of the owner's decisions starts from: the account, settled up to the pipeline date."""

from collections.abc import Collection

from rdco_assets.core.errors import RefusedError
from rdco_assets.execution.broker import BrokerName
from rdco_assets.workflows.state import Situation, principal
from rdco_assets.workflows.trading.accounts import Change, Desk, load_desks
from rdco_assets.workflows.trading.brokers import new_desk
from rdco_assets.workflows.trading.live import Live
from rdco_assets.workflows.trading.settling import settle_desk


def open_account(
    situation: Situation,
    broker: BrokerName,
    purpose: str,
    symbols: Collection[str] = (),
    *,
    strict: bool = True,
    desk: Desk | None = None,
) -> tuple[Live, Change]:
    """The change is for the caller to add to and commit. With `strict`, a broker that cannot be used is a refusal.

    `desk` stands in for the stored one.
    """
    desks = load_desks(situation.workspace)
    live = Live.open(situation.record(), desks.values(), principal(), purpose, symbols)
    change = settle_desk(live, desk or desks.get(broker) or new_desk(live.situation, broker, live.day))
    if strict and change.desk.trouble:
        raise RefusedError(f"Nothing was changed. {change.desk.trouble}")
    change.desk = change.desk.but(outdated=True)
    return live, change
