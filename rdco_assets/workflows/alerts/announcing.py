"""What is worth an alert: each holdout event, each new failure of a check, and each new trade, once."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from rdco_assets.core.errors import IntegrityError
from rdco_assets.core.ids import content_id
from rdco_assets.core.words import with_remedy
from rdco_assets.data.vendors.timing import Clock
from rdco_assets.holdout.ledger.headlines import headlines
from rdco_assets.holdout.ledger.history import History
from rdco_assets.workflows.alerts.outbox import CheckOutcome, open_outbox, post
from rdco_assets.workspace import Workspace

# The checks that late data fails.
DATA_CHECKS = ("fetch_succeeded", "fresh_data")


def announce_events(workspace: Workspace, history: History | None = None) -> None:
    """Send each holdout event that has not been sent. The ledger is read if the caller has not read it."""
    with suppress(IntegrityError):  # The ledger's own check reports this.
        history = history or workspace.stores.ledger.read()
    with open_outbox(workspace) as outbox:
        for row_hash, text in headlines(history.rows if history else ()).items():
            if (key := row_hash[:16]) not in outbox.announced_rows:
                outbox.announced_rows.add(key)
                post(outbox, workspace, "holdout", text)


def announce_checks(workspace: Workspace, outcomes: Sequence[CheckOutcome]) -> None:
    """Send each failure, unless the same check last failed in the same way. A pass sends nothing."""
    with open_outbox(workspace) as outbox:
        awaits_data = outbox.data_awaited_until is not None and Clock().now() < outbox.data_awaited_until
        for outcome in outcomes:
            if awaits_data and outcome.name in DATA_CHECKS and not outcome.passed:
                continue
            last = outbox.checks.get(outcome.name)
            if last and last.at >= outcome.at:
                continue  # Both the command and the sensor report a run, and the sensor can be late.
            outbox.checks[outcome.name] = outcome
            since = outbox.failing_since.pop(outcome.name, outcome.at)
            outbox.failing_since |= {} if outcome.passed else {outcome.name: since}
            if not outcome.passed and (not last or last.passed or last.description != outcome.description):
                post(outbox, workspace, f"check {outcome.name} failed", outcome.description)


def await_data_until(workspace: Workspace, last_try: datetime | None) -> None:
    """Send no failure of `DATA_CHECKS` before the daily round's last try, which runs them again."""
    with open_outbox(workspace) as outbox:
        outbox.data_awaited_until = last_try


def announce_once(workspace: Workspace, subject: str, lines: Mapping[str, str]) -> None:
    """Send, in one alert, the lines whose keys have not been sent before."""
    with open_outbox(workspace) as outbox:
        new = {key: line for name, line in lines.items() if (key := content_id(name)) not in outbox.announced_rows}
        if new:
            outbox.announced_rows |= set(new)
            post(outbox, workspace, subject, "\n".join(new.values()))


def announce_damage(workspace: Workspace, error: IntegrityError) -> None:
    """Damage stops a command before any asset check can run, so it is sent as that check's failure."""
    finding = with_remedy(error.finding, error.REMEDY)
    announce_checks(workspace, [CheckOutcome("ledger_integrity", False, finding, time.time())])
